//! The E2IBS paper's Tables II and III, the engines, and the sweep over (t, k).

use super::claims::{Finding, Verdict, at_least, under};
use super::plot::{self, Series};
use super::{Estimate, MISSING, Page, beside, cell, count, ratio, size_beside};
use crate::bench::{Measurement, figure};

/// Quoted from Table II: µs to sign, to verify, and from end to end.
const TABLE_II: [(&str, Option<[f64; 3]>); 8] = [
    ("ECDSA P-256", Some([521.14, 172.78, 693.92])),
    ("Ed25519", None),
    ("BLS", Some([1658.78, 4957.02, 6615.80])),
    ("SCRA-BGLS", Some([79.75, 50265.27, 50345.02])),
    ("SchnorrQ", Some([6.29, 10.36, 16.65])),
    ("ARIS", Some([8.02, 6.99, 15.01])),
    ("Schnorr-HIBS", Some([5.93, 30.23, 36.16])),
    ("E2IBS", Some([6.04, 15.45, 21.48])),
];

/// Quoted from the same rows: the bytes of a signature and of a public key.
const SIZES: [(&str, [&str; 2]); 7] = [
    ("ECDSA P-256", ["64", "32"]),
    ("BLS", ["48", "96"]),
    ("SCRA-BGLS", ["29", "85"]),
    ("SchnorrQ", ["64", "32"]),
    ("ARIS", ["64", "32 t"]),
    ("Schnorr-HIBS", ["64", "32"]),
    ("E2IBS", ["64", "32"]),
];

pub(super) fn section(page: &mut Page<'_>) {
    page.text(
        "Dong, Behnia, Yavuz and Hussain, \"Securing 5G Bootstrapping: A Two-Layer IBS \
         Authentication Protocol\", measured on an i9-14900K. Its Table III comes from \
         OpenAirInterface on two USRP B210 radios. Without radio hardware, a phone's whole \
         processing of SIB1 and the time from signing to verifying cannot be redone.",
    );
    schemes(page);
    page.energy("schemes", &["sign", "verify"]);
    if page.part("sign", "Extract and Sign", "With t = 1024 and k = 18.") {
        listed(page, "sign");
    }
    let warm = "A warm verifier has tables for the keys, which it earns over some thousands of \
                signatures. fourqlib is the paper's method, and keeps nothing about a key.";
    if page.part("verify", "Verify, by engine", warm) {
        listed(page, "verify");
    }
    sweep(page);
    sib1(page);
}

fn listed(page: &mut Page<'_>, group: &str) {
    let row = |each: &Measurement| vec![each.case.clone(), figure(each.median())];
    page.table(&["Operation", "µs"], page.cases(group).into_iter().map(row).collect());
}

/// One line of Table II.
struct Line<'a> {
    name: String,
    sign: Option<&'a Measurement>,
    verify: Option<Estimate>,
    /// With the certificate, if the scheme needs one.
    whole: Option<Estimate>,
    quoted: Option<[f64; 3]>,
}

impl Line<'_> {
    fn sign(&self) -> Option<Estimate> {
        self.sign.map(Estimate::of)
    }

    fn with_sign(&self, verify: Option<Estimate>) -> Option<Estimate> {
        Some(self.sign()? + verify?)
    }

    fn size(&self, name: &str) -> Option<u64> {
        self.sign?.parameter(name)
    }

    fn quoted(&self, column: usize) -> Option<f64> {
        self.quoted.map(|quoted| quoted[column])
    }

    fn fits(&self) -> Option<bool> {
        Some(self.size("on_air_bytes")? <= self.size("sib1_room_bytes")?)
    }

    fn row(&self) -> Vec<String> {
        let sizes = SIZES.iter().find(|(name, _)| *name == self.name).map(|(_, sizes)| sizes);
        vec![
            self.name.clone(),
            beside(self.sign(), self.quoted(0)),
            beside(self.verify, self.quoted(1)),
            beside(self.with_sign(self.verify), self.quoted(2)),
            cell(self.with_sign(self.whole)),
            size_beside(self.size("signature_bytes"), sizes.map(|it| it[0])),
            size_beside(self.size("public_key_bytes"), sizes.map(|it| it[1])),
            count(self.size("on_air_bytes")),
            self.fits().map_or(MISSING, |fits| if fits { "yes" } else { "no" }).into(),
        ]
    }
}

fn schemes(page: &mut Page<'_>) {
    let text = "Times are µs and sizes are bytes. The paper's end-to-end column is sign plus \
                verify. Ours also checks one certificate where the scheme needs one, and the bytes \
                on air include it. E2IBS is the paper's method. \"First\" is fgauth's verifier on a \
                key that it has not seen. \"Warm\" has tables for the key, which no other scheme \
                here is given, so no claim rests on it.";
    if !page.part("schemes", "Table II: signature schemes", text) {
        return;
    }
    let line = |name: String, scheme: &str, verify: &str, quoted| {
        let median = |operation| page.median("schemes", &format!("{scheme}, {operation}"));
        let whole = median("verify with certificate").or(median(verify));
        let sign = page.find("schemes", &format!("{scheme}, sign"));
        Line { name, sign, verify: median(verify), whole, quoted }
    };
    let cold = TABLE_II.map(|(scheme, quoted)| line(scheme.into(), scheme, "verify", quoted));
    let ours = ["first", "warm"]
        .map(|state| line(format!("E2IBS, {state}"), "E2IBS", &format!("verify {state}"), None));
    let all = || cold.iter().chain(&ours);
    let header = [
        "Scheme",
        "Sign",
        "Verify",
        "Sign + verify",
        "End to end",
        "Signature",
        "Key",
        "On air",
        "Fits SIB1",
    ];
    page.table(&header, all().map(Line::row).collect());
    let series = [
        Series::new("sign", 0, all().map(Line::sign)),
        Series::new("verify", 1, all().map(|line| line.verify)),
        Series::new("end to end", 2, all().map(|line| line.with_sign(line.whole))),
        Series::new("sign, quoted", 0, all().map(|line| line.quoted(0).map(Into::into))).quoted(),
        Series::new("verify, quoted", 1, all().map(|line| line.quoted(1).map(Into::into))).quoted(),
    ];
    let names: Vec<_> = all().map(|line| line.name.clone()).collect();
    let caption = "Table II. The warm verifier is the only one that has seen its key before.";
    page.plot("schemes", caption, plot::dots(&names, "µs", &series));
    claims(page, &cold);
}

fn claims(page: &mut Page<'_>, lines: &[Line<'_>; 8]) {
    let [peers @ .., e2ibs] = lines;
    let [ecdsa, _, _, scra, _, aris, hibs] = peers;
    page.speedup("It verifies faster than Schnorr-HIBS", 2.0, ratio(hibs.verify, e2ibs.verify));
    page.speedup("It verifies faster than ECDSA", 11.0, ratio(ecdsa.verify, e2ibs.verify));
    page.speedup("It signs faster than ECDSA", 86.0, ratio(ecdsa.sign(), e2ibs.sign()));
    page.speedup("It signs faster than SCRA-BGLS", 13.0, ratio(scra.sign(), e2ibs.sign()));
    page.fact(
        "ARIS with a certificate verifies more slowly",
        "slower",
        ratio(aris.whole, e2ibs.whole).map(|it| Finding::within(it, "× the time", at_least(1.0))),
    );
    let least = |of: &dyn Fn(&Line<'_>) -> Option<Estimate>, unit: &str| {
        let ours = of(e2ibs)?;
        let others = || peers.iter().filter_map(|line| Some((of(line)?, &line.name)));
        let (best, name) = others().min_by(|a, b| a.0.value.total_cmp(&b.0.value))?;
        let verdicts = others().map(|(other, _)| Verdict::within(ours - other, under(0.0)));
        Some(Finding {
            text: format!("{} {unit}; {name} {}", ours.figure(), best.figure()),
            figure: Some(ours),
            verdict: verdicts.reduce(Verdict::and)?,
        })
    };
    let delay = least(&|line| line.with_sign(line.whole), "µs");
    page.fact("It has the lowest end-to-end delay", "21.48 µs", delay);
    let bytes =
        least(&|line| line.size("on_air_bytes").map(|bytes| (bytes as f64).into()), "bytes");
    page.fact("It puts the fewest bytes on air", "111 bytes", bytes);
    let room = format!("{} bytes are free", count(e2ibs.size("sib1_room_bytes")));
    page.fact("It fits in SIB1", "fits", e2ibs.fits().map(|fits| Finding::exact(room, fits)));
}

fn sweep(page: &mut Page<'_>) {
    let text = "µs by the paper's method. A larger t allows a smaller k, and makes the parameters \
                larger. The last column loads them afresh, as a new process does.";
    if !page.part("sweep", "The choice of t and k", text) {
        return;
    }
    let shape = |each: &Measurement| {
        Some((each.parameter("t")?, each.parameter("k")?, each.parameter("parameters_bytes")?))
    };
    let mut shapes: Vec<_> = page.cases("sweep").into_iter().filter_map(shape).collect();
    shapes.dedup();
    let names: Vec<_> = shapes.iter().map(|(t, k, _)| format!("t={t} k={k}")).collect();
    let operations = ["extract", "verify", "parameters and verify"];
    let median = |name: &str, operation| page.median("sweep", &format!("{name}, {operation}"));
    let row = |(name, shape): (&String, &(u64, u64, u64))| {
        let medians = operations.map(|operation| cell(median(name, operation)));
        [name.clone(), shape.2.to_string()].into_iter().chain(medians).collect()
    };
    let rows = names.iter().zip(&shapes).map(row).collect();
    let series = [0, 1, 2].map(|index| {
        let operation = operations[index];
        Series::new(operation, index, names.iter().map(|name| median(name, operation)))
    });
    page.table(&["Shape", "Parameters, bytes", "Extract", "Verify", "Load and verify"], rows);
    page.plot("sweep", "The cost of each shape.", plot::dots(&names, "µs", &series));
}

fn sib1(page: &mut Page<'_>) {
    let text = "µs to encode a SIB1, and to decode it, with the signature made or checked where \
                there is a block. The quoted figures include the rest of a radio stack, and their \
                signature is made beforehand on another thread. So compare what is added.";
    if !page.part("sib1", "Table III: the cost in SIB1", text) {
        return;
    }
    // Quoted: the time without and with the block, and their difference.
    let steps = [
        ("Generate", "generate", "the block", [None; 3]),
        (
            "Generate, with a precomputed nonce",
            "generate",
            "the block and a precomputed nonce",
            [23.99, 24.72, 0.73].map(Some),
        ),
        ("Process", "process", "the block", [6178.12, 11337.08, 5158.96].map(Some)),
    ];
    let found = steps.map(|(name, step, with, quoted)| {
        let without = page.median("sib1", &format!("{step}, without the block"));
        let with = page.median("sib1", &format!("{step}, with {with}"));
        let added = with.zip(without).map(|(with, without)| with - without);
        let cells = [without, with, added].into_iter().zip(quoted).map(|(a, b)| beside(a, b));
        ([name.to_owned()].into_iter().chain(cells).collect::<Vec<_>>(), added)
    });
    let added = |step: usize, most: f64| {
        found[step].1.map(|added| Finding::within(added, " µs", under(most)))
    };
    page.fact("Signing adds little to a SIB1 (under 1% of its 20 ms)", "0.73 µs", added(0, 200.0));
    page.fact("Verifying adds no more than 5 ms", "5159 µs", added(2, 5159.0));
    page.table(&["Step", "Without", "With the block", "Added"], found.map(|(row, _)| row).into());
}
