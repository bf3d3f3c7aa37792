//! The TVPD-HORS paper's Table I, and its comparison with NIST's signatures.

use super::claims::{Finding, SAME};
use super::plot::{self, Series};
use super::{Estimate, Page, beside, count, ratio, size_beside};
use crate::bench::hors::group_name;
use crate::hors::paper::{Set, TABLE_I};

const SCHEMES: [&str; 4] = ["HORS SHA-256", "HORS BLAKE2", "TVPD-HORS", "TVPD-HORS SHA-256"];

/// Quoted, for each set of [`TABLE_I`] in turn: µs for the key generation and the verification of
/// HORS over SHA-256, the same over BLAKE2, and the key generation of TVPD-HORS.
const QUOTED: [[f64; 5]; TABLE_I.len()] = [
    [12.08, 3.11, 8.51, 1.85, 1.99],
    [13.14, 6.32, 7.92, 3.69, 1.96],
    [24.99, 3.15, 15.17, 1.81, 10.45],
    [48.08, 3.13, 29.55, 1.85, 30.84],
    [24.03, 6.19, 15.28, 3.65, 16.23],
    [98.37, 3.17, 58.02, 1.91, 87.96],
    [98.37, 3.17, 58.02, 1.91, 76.5],
    [46.89, 6.01, 29.02, 3.68, 45.81],
    [46.89, 6.01, 29.02, 3.68, 40.09],
    [94.35, 6.01, 71.52, 4.65, 72.48],
    [47.26, 11.83, 36.22, 9.12, 37.66],
];

/// A set of the table that the run measured.
struct Line {
    set: &'static Set,
    group: String,
    quoted: [f64; 5],
}

impl Line {
    fn median(&self, page: &Page<'_>, scheme: usize, operation: &str) -> Option<Estimate> {
        page.median(&self.group, &format!("{}, {operation}", SCHEMES[scheme]))
    }

    fn quoted(&self, scheme: usize, operation: &str) -> Option<f64> {
        match (scheme, operation) {
            (0..=2, "keygen") => Some(self.quoted[2 * scheme]),
            (0..=1, "verify") => Some(self.quoted[2 * scheme + 1]),
            (2, "verify") => Some(self.set.printed_verify),
            _ => None,
        }
    }

    fn key_bytes(&self, page: &Page<'_>, scheme: usize) -> Option<u64> {
        page.find(&self.group, &format!("{}, verify", SCHEMES[scheme]))?
            .parameter("public_key_bytes")
    }

    /// The size of the key that the paper prints, in KiB.
    fn quoted_key(&self, scheme: usize) -> Option<String> {
        let [t, _, l] = self.set.tkl;
        let hash_bytes = match (scheme, l) {
            (2, _) => return Some(format!("{} KiB", self.set.printed_kib)),
            (1, ..=64) => 16,
            (1, 65..=72) => 20,
            _ => 32,
        };
        Some(format!("{} KiB", t * hash_bytes / 1024))
    }

    /// The paper calls the levels up to 64 bits time-valid.
    fn is_time_valid(&self) -> bool {
        self.set.tkl[2] <= 64
    }
}

pub(super) fn section(page: &mut Page<'_>) {
    page.text(
        "\"Fast and Post-Quantum Authentication for Real-time Next Generation Networks with Bloom \
         Filter\", measured on an i9-11900K with SHA-256 from LibTomCrypt. fgauth uses the \
         processor's SHA instructions where there are any, which helps plain HORS most. Nothing \
         here needs radio hardware.",
    );
    let line = |(set, quoted)| Line { set, group: group_name(set), quoted };
    let mut lines: Vec<_> = TABLE_I.iter().zip(QUOTED).map(line).collect();
    lines.retain(|line| !page.cases(&line.group).is_empty());
    if !lines.is_empty() {
        table_i(page, &lines);
        claims(page, &lines);
    }
    post_quantum(page);
    page.energy("post-quantum", &["keygen", "sign", "verify"]);
}

fn table_i(page: &mut Page<'_>, lines: &[Line]) {
    let header = [&["t-k-l-p"][..], &SCHEMES].concat();
    let names: Vec<_> = lines.iter().map(|line| line.group.clone()).collect();
    for (operation, title) in [("verify", "verification"), ("keygen", "key generation")] {
        page.heading(&format!("Table I: {title}"));
        page.text(
            "µs for one one-time key. TVPD-HORS uses the paper's hash unless another is named.",
        );
        let row = |line: &Line| {
            let cell = |at| beside(line.median(page, at, operation), line.quoted(at, operation));
            [line.group.clone()].into_iter().chain([0, 1, 2, 3].map(cell)).collect()
        };
        page.table(&header, lines.iter().map(row).collect());
        let ours = [0, 1, 2].map(|at| {
            Series::new(SCHEMES[at], at, lines.iter().map(|line| line.median(page, at, operation)))
        });
        let quoted = [0, 1, 2].map(|at| {
            let name = format!("{}, quoted", SCHEMES[at]);
            Series::new(
                &name,
                at,
                lines.iter().map(|line| line.quoted(at, operation).map(Into::into)),
            )
            .quoted()
        });
        let series: Vec<_> = ours.into_iter().chain(quoted).collect();
        page.plot(operation, &format!("Table I: {title}."), plot::dots(&names, "µs", &series));
    }
    page.heading("Table I: signing and sizes");
    page.text(
        "Signing includes the search for a counter that gives k different positions. \"Verify \
         masked\" also checks the pad and lifts the mask, as the command does. Keys are in bytes.",
    );
    let row = |line: &Line| {
        let cases = [(0, "sign"), (2, "sign"), (0, "verify masked"), (2, "verify masked")];
        let medians = cases.map(|(at, operation)| super::cell(line.median(page, at, operation)));
        let keys = [0, 1, 2].map(|at| size_beside(line.key_bytes(page, at), line.quoted_key(at)));
        [&[line.group.clone()][..], &medians, &keys].concat()
    };
    let header = [
        "t-k-l-p",
        "Sign, HORS",
        "Sign, TVPD",
        "Verify masked, HORS",
        "Verify masked, TVPD",
        "Key, SHA-256",
        "Key, BLAKE2",
        "Key, TVPD",
    ];
    page.table(&header, lines.iter().map(row).collect());
}

fn geometric_mean(values: impl Iterator<Item = Option<Estimate>>) -> Option<Estimate> {
    let logs: Vec<_> = values.flatten().map(|value| value.map(f64::ln)).collect();
    let sum = logs.iter().copied().reduce(|a, b| a + b)?;
    Some(sum.map(|sum| (sum / logs.len() as f64).exp()))
}

/// Each ratio is the geometric mean over its sets, in the paper's table as in ours.
fn claims(page: &mut Page<'_>, lines: &[Line]) {
    let comparisons =
        [("verifies", "verify", 0), ("verifies", "verify", 1), ("makes keys", "keygen", 0)];
    for (does, operation, peer) in comparisons {
        for (time_valid, level) in [(true, "32 to 64 bits"), (false, "72 to 128 bits")] {
            let listed = |line: &&Line| line.set.parts.contains(['a', 'b'][peer]);
            let sets = || lines.iter().filter(listed).filter(|it| it.is_time_valid() == time_valid);
            let mean = |of: &dyn Fn(&Line, usize) -> Option<Estimate>| {
                geometric_mean(sets().map(|line| ratio(of(line, peer), of(line, 2))))
            };
            let measured = mean(&|line, at| line.median(page, at, operation));
            if let Some(quoted) = mean(&|line, at| line.quoted(at, operation).map(Into::into)) {
                let claim = format!("TVPD-HORS {does} faster than {} at {level}", SCHEMES[peer]);
                page.speedup(&claim, quoted.value, measured);
            }
        }
    }
    let sign = |line: &Line| ratio(line.median(page, 2, "sign"), line.median(page, 0, "sign"));
    let same = |ratio| Finding::within(ratio, "×", 1.0 / SAME..SAME);
    page.fact("Both sign in the same time", "1×", geometric_mean(lines.iter().map(sign)).map(same));
    let is_smaller = |line: &Line| Some(line.key_bytes(page, 2)? < line.key_bytes(page, 0)?);
    let smaller: Vec<_> =
        lines.iter().filter(|it| it.set.tkl[2] < 128).filter_map(is_smaller).collect();
    let (yes, all) = (smaller.iter().filter(|&&smaller| smaller).count(), smaller.len());
    let found = (all > 0).then(|| Finding::exact(format!("in {yes} of {all} sets"), yes == all));
    page.fact("Below 128 bits its key is smaller than uncut SHA-256 hashes", "in all sets", found);
}

fn post_quantum(page: &mut Page<'_>) {
    const GROUP: &str = "post-quantum";
    let text = "Times are µs and sizes are bytes. HORS is fgauth's default set, and TVPD-HORS is \
                256-64-128-30. A key of those two signs once, and a key of the others any number \
                of times.";
    if !page.part(GROUP, "Beside ML-DSA, Falcon and SPHINCS+", text) {
        return;
    }
    // Quoted: how many times faster TVPD-HORS verifies. The paper names no variant of SPHINCS+.
    let schemes = [
        ("HORS", None),
        ("TVPD-HORS", None),
        ("ML-DSA-44", Some(15.0)),
        ("Falcon-512", Some(8.0)),
        ("SPHINCS+-SHA2-128f", Some(103.0)),
        ("SPHINCS+-SHA2-128s", Some(103.0)),
    ];
    let (names, operations) =
        (schemes.map(|(name, _)| name.to_owned()), ["keygen", "sign", "verify"]);
    let median = |name: &str, operation| page.median(GROUP, &format!("{name}, {operation}"));
    let row = |name: &String| {
        let verify = page.find(GROUP, &format!("{name}, verify"));
        let sizes = ["public_key_bytes", "signature_bytes"]
            .map(|size| count(verify.and_then(|verify| verify.parameter(size))));
        [&[name.clone()][..], &operations.map(|it| super::cell(median(name, it))), &sizes].concat()
    };
    let rows = names.iter().map(row).collect();
    let series = [0, 1, 2].map(|at| {
        Series::new(operations[at], at, names.iter().map(|it| median(it, operations[at])))
    });
    page.table(&["Scheme", "Keygen", "Sign", "Verify", "Public key", "Signature"], rows);
    page.plot(GROUP, "One-time signatures beside NIST's.", plot::dots(&names, "µs", &series));
    for (name, quoted) in schemes.into_iter().filter_map(|(name, quoted)| Some((name, quoted?))) {
        let measured = page.ratio(GROUP, &format!("{name}, verify"), "TVPD-HORS, verify");
        page.speedup(&format!("TVPD-HORS verifies faster than {name}"), quoted, measured);
    }
}
