//! Whole commands, against the targets that fgauth sets itself.

use super::claims::SAME;
use super::{Page, times};
use crate::bench::{Measurement, figure};

pub(super) fn section(page: &mut Page<'_>) {
    page.text(
        "Each figure is for a process from start to exit, on files in the page cache. Those of \
         `serve` are for a running server, over loopback with TLS and the ledger synced.",
    );
    let row = |each: &Measurement| {
        let least = each.samples.iter().copied().fold(f64::MAX, f64::min);
        let most = each.samples.iter().copied().fold(0.0, f64::max);
        let (median, range) =
            (figure(each.median()), format!("{} to {}", figure(least), figure(most)));
        vec![each.group.clone(), each.case.clone(), median, range, each.unit.clone()]
    };
    let all = page.run.measurements.iter().filter(|each| each.suite == page.suite);
    page.table(&["Trial", "Case", "Median", "Range", "Unit"], all.map(row).collect());
    speedups(page);
    limits(page);
}

fn speedups(page: &mut Page<'_>) {
    const BASELINE: &str = "fourqlib, one thread";
    let (portable, ifma) = ("portable, one thread", "ifma, one thread");
    let auto = if page.find("verify", ifma).is_some() { ifma } else { portable };
    let targets = [
        ("The portable engine over fourqlib", "verify", BASELINE, portable, 5.0),
        ("The IFMA engine over fourqlib", "verify", BASELINE, ifma, 12.0),
        ("Two threads over one", "verify", auto, "auto, two threads", 1.7),
        ("With a new key in every frame, over fourqlib", "new-keys", BASELINE, auto, 1.0),
    ];
    for (target, group, slow, fast, least) in targets {
        let found = page.ratio(group, slow, fast).map(|gain| (times(Some(gain)), gain >= least));
        page.fact(target, &format!("{least}× or more"), found);
    }
    let flat = [
        (
            "One extraction after a million records, over ten",
            "extract-one",
            "after a million records",
            "after ten records",
        ),
        ("Peak memory for 5 GB, over 500 MB", "memory", "5 GB stream", "500 MB stream"),
    ];
    for (target, group, large, small) in flat {
        let found = page.ratio(group, large, small).map(|rise| (times(Some(rise)), rise <= SAME));
        page.fact(target, &format!("{SAME}× or less"), found);
    }
}

fn limits(page: &mut Page<'_>) {
    const CROWD: &str = "A thousand at once";
    for each in page.run.measurements.iter().filter(|each| each.suite == "process") {
        let median = each.median();
        let (what, wanted, met) = match (each.group.as_str(), each.case.as_str()) {
            ("start-up", "auto") => ("Start-up", "under 20 ms", median < 20.0),
            ("no-sib1", _) => ("Reading with no SIB1", "1 GB/s or more", median >= 1.0),
            ("extract-network", _) => ("Extraction", "20000 keys/s or more", median >= 20e3),
            ("memory", _) => ("Peak memory", "under 100 MB", median < 100.0),
            ("serve-rate", _) => ("Serving", "5000 keys/s or more", median >= 5e3),
            ("serve-renewal", _) => {
                ("One renewal", "under 5 ms (the authors quote 0.41 ms)", median < 5.0)
            }
            ("serve-crowd", "stations served") => (CROWD, "all 1000", median >= 1e3),
            ("serve-crowd", "the server's peak memory") => (CROWD, "under 200 MB", median < 200.0),
            ("serve-archive", _) => ("Longest stall", "under 1000 ms", median < 1e3),
            ("relay-delay", _) => ("Added delay", "under 100 µs", median < 100.0),
            _ => continue,
        };
        page.fact(&format!("{what}: {}", each.case), wanted, Some((each.median_text(), met)));
    }
}
