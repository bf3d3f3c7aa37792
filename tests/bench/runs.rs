//! `bench run`, and its results as other tools read them.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::BRIEF;
use crate::common::{Run, Sandbox, shared};

#[test]
fn h5py_and_h5dump_find_what_was_printed() {
    let sandbox = Sandbox::new();
    let run = sandbox.ok(&format!("bench run {BRIEF} --label mine -o run.h5 --json"));
    let results = run.records("bench-result");
    assert!(results.len() >= 3 && run.records("bench-summary")[0]["complete"] == true);

    let Some(mut python) = shared::tool("python3", &["-c", "import h5py"]) else { return };
    let judge = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/judges/h5py_results.py");
    let judged = Run::of(python.arg(judge).arg(sandbox.path("run.h5")), b"").exits(0);
    let (about, cases) = (judged.records("run").remove(0), judged.records("case"));
    assert_eq!([&about["format"], &about["label"]], ["fgauth-bench", "mine"]);
    assert_eq!((&about["cpu"], cases.len()), (&results[0]["cpu"], results.len()));
    for (case, result) in cases.iter().zip(&results) {
        assert_eq!(case["path"], format!("/pdcp/integrity/{}", result["case"].as_str().unwrap()));
        for field in ["unit", "samples", "median", "parameters"] {
            assert_eq!(case[field], result[field], "{field}");
        }
    }
    // The stored config repeats the run.
    sandbox.write("again.toml", about["config"].as_str().unwrap());
    let again = sandbox.ok("bench run --config again.toml --json").records("bench-result");
    assert_eq!((again.len(), &again[0]["samples"]), (results.len(), &7.into()));

    let Some(mut h5dump) = shared::tool("h5dump", &["--version"]) else { return };
    Run::of(h5dump.arg(sandbox.path("run.h5")), b"").exits(0).prints("DATASET \"samples\"");
}

#[test]
fn csv_has_a_row_for_each_case_and_says_where_energy_comes_from() {
    let run = Sandbox::new().ok(&format!("bench run {BRIEF} --watts 10 --csv"));
    let mut table = csv::Reader::from_reader(run.stdout.as_bytes());
    let rows: Vec<std::collections::HashMap<String, String>> =
        table.deserialize().map(Result::unwrap).collect();
    assert!(rows.len() >= 3);
    for row in rows {
        let [low, median, high, joules] =
            ["low", "median", "high", "joules"].map(|name| row[name].parse::<f64>().unwrap());
        assert!(low <= median && median <= high);
        match row["energy_source"].as_str() {
            "derived" => assert_eq!(joules, 10.0 * median / 1e9),
            other => assert_eq!(other, "measured"),
        }
    }
}

#[test]
fn a_run_that_is_stopped_keeps_its_finished_groups() {
    for signal in ["INT", "KILL"] {
        let sandbox = Sandbox::new();
        let arguments = "bench run --suite pdcp --rounds 20 --json -o run.h5";
        let mut command = sandbox.command(arguments);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        assert!(lines.any(|line| line.contains("bench-result")));
        let kill = format!("kill -{signal} {}", child.id());
        Run::of(sandbox.program("bash").args(["-c", &kill]), b"").exits(0);
        lines.for_each(drop);
        assert_eq!(child.wait().unwrap().code(), (signal == "INT").then_some(130));
        sandbox.ok("bench report run.h5 -o report").says("stopped before its end");
        assert!(sandbox.text("report/report.md").contains("Every measurement"));
    }
}

#[test]
fn each_shipped_config_chooses_its_suites() {
    let all = ["e2ibs", "suci", "hors", "pdcp"];
    for name in all.into_iter().chain(["quick"]) {
        let sandbox = Sandbox::new();
        let config = format!("{}/configs/bench-{name}.toml", env!("CARGO_MANIFEST_DIR"));
        sandbox.write("config.toml", std::fs::read(config).unwrap());
        let listed = sandbox.ok("bench run --list --config config.toml").stdout;
        let mut suites: Vec<_> = listed.lines().filter_map(|it| it.split('/').next()).collect();
        suites.dedup();
        assert_eq!(suites, if name == "quick" { all.to_vec() } else { vec![name] });
    }
}

#[test]
fn mistakes_are_named_before_anything_is_measured() {
    let sandbox = Sandbox::new();
    sandbox.write("taken.h5", "mine");
    for (arguments, cause) in [
        ("--group integrity", "did you mean pdcp/integrity"),
        ("--suite suci --group pdcp/integrity", "add --suite pdcp"),
        ("--shape 1000x18", "not a power of two"),
        ("--suite process --quick", "no quick form"),
        ("-o taken.h5", "already exists"),
    ] {
        assert_eq!(sandbox.run(&format!("bench run {arguments}")).exits(2).says(cause).stdout, "");
    }
    assert_eq!(sandbox.text("taken.h5"), "mine");
}
