//! Whole commands, against the targets that fgauth sets itself.

use super::claims::{Finding, SAME, Verdict, at_least, under};
use super::{Estimate, Page, times};
use crate::bench::{Measurement, figure};

pub(super) fn section(page: &mut Page<'_>) {
    page.text(
        "Each figure is for a process from start to exit, on files in the page cache. Those of \
         `serve` are for a running server, over loopback with TLS and the ledger synced.",
    );
    let row = |each: &Measurement| {
        let (least, most) = each.range();
        let (median, range) =
            (figure(each.median()), format!("{} to {}", figure(least), figure(most)));
        vec![each.group.clone(), each.case.clone(), median, range, each.unit.clone()]
    };
    let all = page.run.measurements.iter().filter(|each| each.suite == page.suite);
    page.table(&["Trial", "Case", "Median", "Range", "Unit"], all.map(row).collect());
    engines(page);
    threads(page);
    audit(page);
    flat(page);
    limits(page);
}

/// Each engine's multiples of the baseline. They come from the times, which every release stores.
fn engines(page: &mut Page<'_>) {
    const LOADS: [(&str, &str); 2] =
        [("verify", "Keys in steady use"), ("new-keys", "A new key in each frame")];
    const TARGETS: [(&str, &str, [f64; 2]); 3] = [
        ("ifma", "AVX-512 IFMA", [18.0, 3.5]),
        ("avx512", "AVX-512F without IFMA", [9.0, 2.5]),
        ("portable", "AVX2", [8.0, 2.0]),
    ];
    let (mut rows, mut facts) = (Vec::new(), Vec::new());
    for (engine, processor, targets) in TARGETS {
        let case = format!("{engine}, one thread");
        let gains = LOADS.map(|(group, _)| page.ratio(group, "fourqlib, one thread", &case));
        if gains != [None; 2] {
            rows.push(vec![engine.into(), processor.into(), times(gains[0]), times(gains[1])]);
        }
        for (((_, load), gain), least) in LOADS.iter().zip(gains).zip(targets) {
            facts.push((format!("{load}: {engine} over fourqlib"), gain, least));
        }
    }
    if !rows.is_empty() {
        page.text("`sib1 verify` on one thread, as a multiple of `--engine fourqlib`:");
        page.table(&["Engine", "Meant for", LOADS[0].1, LOADS[1].1], rows);
    }
    for (target, gain, least) in facts {
        let found = gain.map(|gain| Finding::within(gain, "×", at_least(least)));
        page.fact(&target, &format!("{least}× or more"), found);
    }
}

/// Two cores may share so much that even two processes fall short of twice the work.
fn threads(page: &mut Page<'_>) {
    const THREADS: &str = "auto, two threads";
    let over = |engine| page.ratio("verify", &format!("{engine}, one thread"), THREADS);
    let gain = ["ifma", "avx512", "portable"].into_iter().find_map(over);
    let share = page.ratio("verify", "auto, two processes", THREADS);
    let found = gain.map(|gain| {
        let mut found = Finding::within(gain, "×", at_least(1.8));
        if let Some(share) = share {
            found.text += &format!(", or {:.0}%", 100.0 * share.value);
            found.verdict = found.verdict.or(Verdict::within(share, at_least(0.95)));
        }
        found
    });
    page.fact("Two threads over one", "1.8×, or 95% of two processes", found);
}

fn audit(page: &mut Page<'_>) {
    let gain = page.ratio("attach", "tshark -V", "audit, with SIM keys");
    let found = gain.map(|gain| Finding::within(gain, "×", at_least(10.0)));
    page.fact("Auditing 10,000 attaches, over tshark's full dissection", "10× or more", found);
}

fn flat(page: &mut Page<'_>) {
    let flat = [
        (
            "One extraction after a million records, over ten",
            "extract-one",
            "after a million records",
            "after ten records",
        ),
        (
            "Peak memory for ten times the attaches",
            "attach-memory",
            "100,000 attaches",
            "10,000 attaches",
        ),
        ("Peak memory for 5 GB, over 500 MB", "memory", "5 GB stream", "500 MB stream"),
        ("Peak memory for ten times the diag log", "diag-memory", "ten times as much", "a log"),
        (
            "A monitor's peak memory after ten hours' stream, over one",
            "monitor-memory",
            "after ten hours' stream",
            "after one hour's stream",
        ),
    ];
    for (target, group, large, small) in flat {
        let found =
            page.ratio(group, large, small).map(|rise| Finding::within(rise, "×", under(SAME)));
        page.fact(target, &format!("{SAME}× or less"), found);
    }
}

fn limits(page: &mut Page<'_>) {
    const CROWD: &str = "A thousand at once";
    for each in page.run.measurements.iter().filter(|each| each.suite == "process") {
        let (what, wanted, range) = match (each.group.as_str(), each.case.as_str()) {
            ("start-up", "auto") => ("Start-up", "under 20 ms", under(20.0)),
            ("no-sib1", _) => ("Reading with no SIB1", "1 GB/s or more", at_least(1.0)),
            ("extract-network", _) => ("Extraction", "20000 keys/s or more", at_least(20e3)),
            ("diag", _) => ("Reading a diag log", "200 MB/s or more", at_least(200.0)),
            ("memory" | "monitor-memory", _) => ("Peak memory", "under 100 MB", under(100.0)),
            ("serve-rate", _) => ("Serving", "5000 keys/s or more", at_least(5e3)),
            ("serve-renewal", _) => {
                ("One renewal", "under 5 ms (the authors quote 0.41 ms)", under(5.0))
            }
            ("serve-crowd", "stations served") => (CROWD, "all 1000", at_least(1e3)),
            ("serve-crowd", "the server's peak memory") => (CROWD, "under 200 MB", under(200.0)),
            ("serve-archive", _) => ("Longest stall", "under 1000 ms", under(1e3)),
            ("relay-delay", _) => ("Added delay", "under 100 µs", under(100.0)),
            ("monitor-revocation", _) => ("Revocation", "under 2000 ms", under(2e3)),
            _ => continue,
        };
        let found = Finding::within(Estimate::of(each), &format!(" {}", each.unit), range);
        page.fact(&format!("{what}: {}", each.case), wanted, Some(found));
    }
}
