//! The post-quantum SUCI paper's Figure 2 and Table IV.

use super::claims::Finding;
use super::plot::{self, Series};
use super::{Estimate, Page, beside, cell, ratio, size_beside, times};
use crate::suci::Scheme;

/// Quoted: µs to make a key on an Intel N95, then for the shared key at the phone and at the core
/// on "a computer"; and the bytes of the public key, the ciphertext and the scheme's output.
const QUOTED: [(&str, [f64; 3], [u64; 3]); 3] = [
    ("a", [42.66, 32.93, 32.0], [32, 32, 111]),
    ("b", [35.8, 90.64, 93.42], [33, 33, 112]),
    ("mlkem512", [6.038, 13.47, 19.16], [800, 768, 847]),
];

/// The bare steps, each with its case for a curve and for a KEM.
const STEPS: [(&str, [&str; 2]); 3] = [
    ("makes a key", ["bare curve keygen", "bare KEM keygen"]),
    ("gets the phone's secret", ["bare key agreement, point decoded before", "bare encapsulation"]),
    ("gets the core's secret", ["bare key agreement", "bare decapsulation"]),
];

fn median(page: &Page<'_>, scheme: &str, case: &str) -> Option<Estimate> {
    page.median("schemes", &format!("{scheme}, {case}"))
}

/// A hybrid scheme does both halves of a step.
fn bare(page: &Page<'_>, scheme: &str, step: usize) -> Option<Estimate> {
    STEPS[step].1.iter().filter_map(|case| median(page, scheme, case)).reduce(|a, b| a + b)
}

fn size(page: &Page<'_>, scheme: &str, name: &str) -> Option<u64> {
    page.find("schemes", &format!("{scheme}, conceal"))?.parameter(name)
}

pub(super) fn section(page: &mut Page<'_>) {
    page.text(
        "Khan, Purification and Chang, \"Post-Quantum Key Exchange and ID Encryption Analyses for \
         5G Mobile Networking\". It times Kyber-512, which became ML-KEM-512, against X25519 \
         (scheme a) and P-256 (scheme b), all from Python. It needs no radio, but its energy \
         figures come from a power meter at the plug, and cannot be redone in software.",
    );
    let text = "µs for the bare steps that the paper times, and for whole operations from text to \
                text. The quoted key generation is on an Intel N95, and the rest on an unnamed \
                computer.";
    if !page.part("schemes", "Figure 2: time", text) {
        return;
    }
    let names = [Scheme::Null].into_iter().chain(Scheme::KEYED).map(|each| each.name().to_owned());
    let names: Vec<_> = names.collect();
    let quoted = |scheme: &str| QUOTED.iter().find(|(name, ..)| *name == scheme);
    let row = |scheme: &String| {
        let step = |step| beside(bare(page, scheme, step), quoted(scheme).map(|it| it.1[step]));
        let whole = ["keygen", "conceal", "deconceal"].map(|case| median(page, scheme, case));
        let overhead = times(ratio(whole[2], bare(page, scheme, 2)));
        [&[scheme.clone()][..], &[0, 1, 2].map(step), &whole.map(cell), &[overhead]].concat()
    };
    let header = [
        "Scheme",
        "Bare key",
        "Bare, phone",
        "Bare, core",
        "Keygen",
        "Conceal",
        "Deconceal",
        "Deconceal / bare",
    ];
    page.table(&header, names.iter().map(row).collect());
    let keyed = &names[1..];
    let whole = |case| keyed.iter().map(|name| median(page, name, case)).collect::<Vec<_>>();
    let series = [
        Series::new("conceal", 0, whole("conceal")),
        Series::new("deconceal", 1, whole("deconceal")),
        Series::new("bare, core", 2, keyed.iter().map(|name| bare(page, name, 2))),
        Series::new(
            "bare, core, quoted",
            2,
            keyed.iter().map(|name| Some(quoted(name)?.1[2].into())),
        )
        .quoted(),
    ];
    page.plot("schemes", "The time for one SUCI.", plot::dots(keyed, "µs", &series));
    page.energy("schemes", &["keygen", "conceal", "deconceal"]);

    page.heading("Table IV: bytes");
    page.text(
        "The output is for a ten-digit MSIN, with the standard's tag of 8 bytes. The paper counts \
         15 bytes for the identity and 64 for the tag.",
    );
    let row = |scheme: &String| {
        let sizes = ["public_key_bytes", "ephemeral_bytes", "output_bytes"];
        let cell = |at: usize| {
            size_beside(size(page, scheme, sizes[at]), quoted(scheme).map(|it| it.2[at]))
        };
        vec![scheme.clone(), cell(0), cell(1), cell(2)]
    };
    let header = ["Scheme", "Public key", "Ephemeral key or ciphertext", "Output"];
    page.table(&header, names.iter().map(row).collect());
    claims(page);
}

fn claims(page: &mut Page<'_>) {
    let [curves @ .., (kem, kem_quoted, _)] = QUOTED;
    for (step, (does, _)) in STEPS.iter().enumerate() {
        for ((curve, quoted, _), name) in curves.into_iter().zip(["X25519", "P-256"]) {
            page.speedup(
                &format!("ML-KEM-512 {does} faster than {name}"),
                quoted[step] / kem_quoted[step],
                ratio(bare(page, curve, step), bare(page, kem, step)),
            );
        }
    }
    let outputs = size(page, kem, "output_bytes").zip(size(page, "a", "output_bytes"));
    let larger =
        outputs.map(|(kem, a)| Finding::exact(format!("{kem} bytes against {a}"), kem > a));
    page.fact("Its output is larger than X25519's", "847 bytes against 111", larger);
}
