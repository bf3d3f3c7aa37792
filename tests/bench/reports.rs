//! `bench report`. The files in `samples/` never change.

use crate::BRIEF;
use crate::common::{Sandbox, shared};

fn with_sample() -> Sandbox {
    let sandbox = Sandbox::new();
    let packed = include_bytes!("samples/v1.h5.gz");
    let mut file = Vec::new();
    std::io::copy(&mut flate2::read::GzDecoder::new(&packed[..]), &mut file).unwrap();
    sandbox.write("v1.h5", file);
    sandbox
}

#[test]
fn version_1_results_give_every_papers_tables_plots_and_claims() {
    let sandbox = with_sample();
    let run = sandbox.ok("bench report v1.h5 -o report --json");
    let claims = run.records("bench-claim");
    for suite in ["e2ibs", "suci", "hors", "pdcp"] {
        assert!(claims.iter().any(|claim| claim["suite"] == suite), "{suite}");
    }
    let (markdown, html) = (sandbox.text("report/report.md"), sandbox.text("report/report.html"));
    // Ours, with the paper's beside it, and the sizes that no machine changes.
    let e2ibs = markdown.lines().find(|line| line.starts_with("| E2IBS |")).unwrap();
    assert!(
        e2ibs.contains(r" \[15.45\] |")
            && e2ibs.ends_with(r"| 48 \[64\] | 32 \[32\] | 111 | yes |"),
        "{e2ibs}"
    );
    let plots = run.records("bench-report")[0]["plots"].as_array().unwrap().clone();
    assert!(plots.len() >= 6 && html.matches("<svg").count() == plots.len());
    for plot in plots.iter().map(|plot| plot.as_str().unwrap()) {
        assert!(markdown.contains(&plot["report/".len()..]) && sandbox.text(plot).contains("<svg"));
    }
    sandbox.run("bench report v1.h5 -o report").exits(2).says("already exists");

    // A hollow dot is always a quoted figure, and the paper on PDCP has none to quote.
    let has_hollow = |plot: &str| {
        let svg = sandbox.text(&format!("report/{plot}.svg"));
        svg.lines().any(|line| line.starts_with("<circle") && line.contains(r#"fill="none""#))
    };
    assert!(has_hollow("e2ibs-schemes") && !has_hollow("pdcp-integrity-time"));
}

#[test]
fn a_noisy_run_leaves_open_what_its_intervals_do() {
    let Some(packed) = shared::path("faults/noisy-verdict/noisy.h5.gz") else { return };
    let (sandbox, mut file) = (Sandbox::new(), Vec::new());
    let mut packed = flate2::read::GzDecoder::new(std::fs::File::open(packed).unwrap());
    std::io::copy(&mut packed, &mut file).unwrap();
    sandbox.write("noisy.h5", file);
    let claims = sandbox.ok("bench report noisy.h5 -o report --json").records("bench-claim");
    let named = |name: &str| claims.iter().find(|it| it["claim"].to_string().contains(name));
    let noisy = named("phone's secret faster than X25519").unwrap();
    let [low, high] = [0, 1].map(|end| noisy["interval"][end].as_f64().unwrap());
    assert!(noisy["verdict"] == "inconclusive" && low < 0.27 && high > 2.1, "{noisy}");
    let size = named("output is larger").unwrap();
    assert!(size["verdict"] == "held" && size["interval"].is_null(), "{size}");
}

#[test]
fn energy_has_a_table_and_a_plot_if_it_is_known() {
    let sandbox = Sandbox::new();
    for (name, watts, is_known) in [("plain", "", false), ("watts", "--watts 10", true)] {
        let measured = sandbox.ok(&format!("bench run {BRIEF} {watts} -o {name}.h5 --json"));
        let is_known = is_known || measured.stdout.contains(r#""measured""#);
        sandbox.ok(&format!("bench report {name}.h5 -o {name}"));
        let has_table = sandbox.text(&format!("{name}/report.md")).contains("µJ for one operation");
        let has_plot = sandbox.path(&format!("{name}/pdcp-integrity-energy.svg")).exists();
        assert_eq!([has_table, has_plot], [is_known; 2], "{name}");
    }
}

#[test]
fn runs_are_compared_and_their_labels_stay_text() {
    let sandbox = with_sample();
    sandbox.ok(&format!("bench run {BRIEF} --label <script>|x -o new.h5"));
    sandbox.ok("bench report v1.h5 new.h5 -o report");
    let html = sandbox.text("report/report.html");
    assert!(html.contains("Runs compared") && html.contains(">Ratio</th>"));
    assert!(html.contains("&lt;script&gt;") && !html.contains("<script>"));
    assert!(!sandbox.text("report/report.md").contains("<script>|x"));
}

#[test]
fn a_bad_file_is_named_and_the_others_are_reported() {
    let sandbox = with_sample();
    sandbox.write("cut.h5", &sandbox.read("v1.h5")[..5000]);
    sandbox.write("text.h5", "suite,group\n");
    let run = sandbox.run("bench report cut.h5 text.h5 v1.h5 -o report").exits(2);
    run.says("cut.h5: it is cut off").says("text.h5: it is not an HDF5 file");
    assert!(sandbox.path("report/report.html").exists());
}
