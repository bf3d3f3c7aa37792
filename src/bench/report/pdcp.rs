//! The user-plane paper's Figures 1 and 2, and the designs of its section 5.

use super::claims::{Finding, SAME, Verdict, at_least, under};
use super::plot::{self, Series};
use super::{Estimate, MISSING, Page, cell};
use crate::bench::{Measurement, figure};

/// The packet size at which claims are judged, or else the nearest that was measured.
const TYPICAL: u64 = 1500;
/// Quoted from section 4.4: a commercial network's latency in µs, and its throughput in MB/s.
const NETWORK: (f64, f64) = (36_000.0, 18.0);

/// The name of a case without its packet size.
fn design(each: &Measurement) -> &str {
    each.case.rsplit_once(", ").map_or(&each.case, |(design, _)| design)
}

fn sizes(page: &Page<'_>, group: &str) -> Vec<u64> {
    let mut sizes: Vec<_> =
        page.cases(group).iter().filter_map(|each| each.parameter("packet_bytes")).collect();
    sizes.sort_unstable();
    sizes.dedup();
    sizes
}

fn at<'a>(page: &Page<'a>, group: &str, design: &str, size: u64) -> Option<&'a Measurement> {
    page.find(group, &format!("{design}, {size} B"))
}

fn typical<'a>(page: &Page<'a>, group: &str, design: &str) -> Option<&'a Measurement> {
    let size = sizes(page, group).into_iter().min_by_key(|size| size.abs_diff(TYPICAL))?;
    at(page, group, design, size)
}

/// MB/s.
fn throughput(each: &Measurement) -> Option<Estimate> {
    Some(Estimate::from(each.parameter("packet_bytes")? as f64) / Estimate::of(each))
}

pub(super) fn section(page: &mut Page<'_>) {
    page.text(
        "Heijligenberg et al., \"BigMac: Performance Overhead of User Plane Integrity Protection in \
         5G networks\". It times reference code, as our plain engine is, and gives its results as \
         plots with no figures to quote. Its Figures 3 and 4, the ping and download of a phone on \
         a live cell, cannot be redone without radio hardware. Tables give µs for one packet, and \
         claims are judged at the size nearest to 1500 bytes.",
    );
    let engines = "auto is what the commands use, portable has no vector code of ours, and plain \
                   follows the specification step by step.";
    let parts = [
        ("integrity", "Figures 1 and 2: integrity", engines),
        ("ciphering", "Ciphering", engines),
        ("parallel", "Section 5.1: MAC and cipher at once", "Two threads need a second core free."),
        ("precomputed", "Section 5.2: keystream made ahead", "The wait after the payload arrives."),
        ("aes", "Section 5.3: AES instructions", "Beside AES in software."),
        ("non-standard", "Section 5.4: other algorithms", "These are not standard for PDCP."),
    ];
    for (group, heading, text) in parts {
        if page.part(group, heading, text) {
            table(page, group);
            match group {
                "integrity" => figures(page, group, "NIA"),
                "ciphering" => figures(page, group, "NEA"),
                _ => {}
            }
        }
    }
    claims(page);
}

fn table(page: &mut Page<'_>, group: &str) {
    let sizes = sizes(page, group);
    let Some(&usual) = sizes.iter().min_by_key(|size| size.abs_diff(TYPICAL)) else { return };
    let mut header = vec!["Design".to_owned()];
    header.extend(sizes.iter().map(|size| format!("{size} B")));
    header.extend([
        format!("MB/s at {usual} B"),
        "Core at 100 Mbit/s".into(),
        "at 1 Gbit/s".into(),
    ]);
    let row = |each: &Measurement| {
        let time = |&size| cell(at(page, group, design(each), size).map(Estimate::of));
        let share = |rate| each.core_share(rate).map(|share| format!("{}%", figure(100.0 * share)));
        let mut row = vec![design(each).to_owned()];
        row.extend(sizes.iter().map(time).chain([cell(throughput(each))]));
        row.extend([100e6, 1e9].map(|rate| share(rate).unwrap_or(MISSING.into())));
        row
    };
    let cases = page.cases(group).into_iter();
    let rows =
        cases.filter(|each| each.parameter("packet_bytes") == Some(usual)).map(row).collect();
    page.table(&header.iter().map(String::as_str).collect::<Vec<_>>(), rows);
}

fn figures(page: &mut Page<'_>, group: &str, family: &str) {
    type Value = fn(&Measurement) -> Option<Estimate>;
    let views: [(&str, &str, Value); 2] =
        [("time", "µs", |each| Some(Estimate::of(each))), ("throughput", "MB/s", throughput)];
    for (view, unit, value) in views {
        let line = |engine, id: usize| {
            let name = format!("{family}{id} {engine}");
            let point = |size| Some((size as f64, value(at(page, group, &name, size)?)?));
            Series::new(&name, id - 1, sizes(page, group).into_iter().filter_map(point))
        };
        let (tuned, plain) = (
            [1, 2, 3].map(|id| line("auto", id)),
            [1, 2, 3].map(|id| line("plain", id).reference()),
        );
        let series: Vec<_> = tuned.into_iter().chain(plain).collect();
        let caption = format!("{family}: {view} by packet size. Every point is measured.");
        page.plot(&format!("{group}-{view}"), &caption, plot::lines(["bytes", unit], &series));
    }
    if let Some(size) = sizes(page, group).into_iter().min_by_key(|size| size.abs_diff(TYPICAL)) {
        page.energy(group, &[&format!("{size} B")]);
    }
}

fn claims(page: &mut Page<'_>) {
    for (engine, code) in [("plain", "In reference code"), ("auto", "In tuned code")] {
        let macs = [1, 2, 3].map(|id| typical(page, "integrity", &format!("NIA{id} {engine}")));
        let [Some(one), Some(two), Some(three)] = macs else { continue };
        let [a, b, c] = [one, two, three].map(Estimate::of);
        let [fastest, slowest] = [f64::min, f64::max].map(|pick| a.with(b, pick).with(c, pick));
        let claim = |text: &str| format!("{code}, {text}");
        let found = Some(Finding::within(slowest / fastest, "× apart", at_least(2.0)));
        page.fact(&claim("the three MACs differ greatly (over 2×)"), "greatly", found);
        let found = Finding::within(slowest, " µs", under(NETWORK.0 / 10.0));
        let found = Some(Finding { text: format!("at most {}", found.text), ..found });
        page.fact(&claim("a MAC takes far less than a network's latency"), "36 ms", found);
        let rates = [one, two, three].map(|mac| throughput(mac).unwrap_or(0.0.into()));
        let keeps_up = |rate| Verdict::within(rate, at_least(NETWORK.1));
        let limits = Verdict::within(rates[0], under(NETWORK.1));
        let found = Some(Finding {
            text: format!("{} MB/s", rates.map(Estimate::figure).join(", ")),
            figure: Some(rates[0]),
            verdict: limits.and(keeps_up(rates[1])).and(keeps_up(rates[2])),
        });
        page.fact(&claim("SNOW 3G alone may limit a network's throughput"), "18 MB/s", found);
    }
    let mut gains = |claim: &str, group, slow: &str, fast: &str| {
        let pair = typical(page, group, slow).zip(typical(page, group, fast));
        let gain = pair.map(|(slow, fast)| Estimate::of(slow) / Estimate::of(fast));
        page.fact(claim, "a gain", gain.map(|gain| Finding::within(gain, "×", at_least(SAME))));
    };
    for id in 1..=3 {
        let [slow, fast] =
            ["one after the other", "two threads"].map(|how| format!("NEA{id}+NIA{id} {how}"));
        gains(&format!("NEA{id} and NIA{id} gain from two threads"), "parallel", &slow, &fast);
    }
    for id in [1, 3] {
        let [slow, fast] =
            ["all after arrival", "keystream made ahead"].map(|how| format!("NIA{id} {how}"));
        gains(&format!("NIA{id} gains from keystream made ahead"), "precomputed", &slow, &fast);
    }
    gains("NIA2 gains from AES instructions", "aes", "NIA2 software, tables", "NIA2 hardware");
    for aead in ["AES-128-GCM", "ChaCha20-Poly1305", "SNOW-V-GCM"] {
        let claim = format!("{aead} is faster than NEA2 with NIA2");
        gains(&claim, "non-standard", "NEA2 and NIA2 (standard)", aead);
    }
}
