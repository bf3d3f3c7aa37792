//! The committed set is current, passes, and suits other tools than `vectors check`.

use std::collections::BTreeSet;

use super::*;

#[test]
fn it_is_what_generate_writes() {
    const CURE: &str = "testvectors/ is stale: empty it but for published/, and run \
                        `fgauth vectors generate -o testvectors`";
    let sandbox = Sandbox::new();
    sandbox.ok("vectors generate -o fresh");
    let mut names = listing(&committed_dir());
    names.retain(|name| !name.starts_with("published/"));
    assert_eq!(listing(&sandbox.path("fresh")), names, "{CURE}");
    let mut total = 0;
    for name in names {
        let kept = std::fs::read(committed_dir().join(&name)).unwrap();
        assert!(sandbox.read(&format!("fresh/{name}")) == kept, "{name} differs; {CURE}");
        total += kept.len();
    }
    assert!(total < 1 << 20, "the set has grown to {total} bytes");
}

#[test]
fn every_case_passes() {
    let summaries = with_set().ok("vectors check set --json").records("vector-summary");
    assert_eq!(summaries.len(), vector_files().len());
    for summary in summaries {
        let name = summary["file"].as_str().unwrap().strip_prefix("set/").unwrap();
        assert_eq!(summary["passed"], cases(&committed(name)).count(), "{name}");
    }
}

#[test]
fn another_seed_gives_other_cases_that_pass() {
    let sandbox = Sandbox::new();
    let made = sandbox.ok("vectors generate -o fresh --seed 0xC0FFEE --json").records("vectors");
    assert_eq!(made[0]["seed"], "c0ffee");
    let summaries = sandbox.ok("vectors check fresh --json").records("vector-summary");
    let passed = summaries.iter().map(|summary| summary["passed"].as_u64().unwrap());
    assert_eq!(made[0]["cases"], passed.sum::<u64>());
    for name in vector_files().iter().filter(|name| !name.starts_with("published/")) {
        let fresh: Value = serde_json::from_str(&sandbox.text(&format!("fresh/{name}"))).unwrap();
        assert!(fresh["testGroups"] != committed(name)["testGroups"], "{name}");
    }
}

#[test]
fn every_reason_that_a_schema_lists_has_a_case() {
    let mut total = 0;
    for file in vector_files().iter().filter(|name| !name.contains('/')).map(|name| committed(name))
    {
        let schema = committed(file["schema"].as_str().unwrap());
        let listed = items(&schema["$defs"]["test"]["properties"]["reason"]["enum"]);
        let listed: BTreeSet<_> = listed.iter().filter_map(Value::as_str).collect();
        let shown: BTreeSet<_> = cases(&file).filter_map(|case| case["reason"].as_str()).collect();
        assert_eq!(shown, listed, "{}", file["algorithm"]);
        total += listed.len();
    }
    assert_eq!(total, 40);
}

#[test]
fn sib1_verify_gives_the_captures_their_verdicts() {
    let (sandbox, file) = (with_set(), committed("sib1-verify.json"));
    let mut alike = std::collections::BTreeMap::<String, Vec<&Value>>::new();
    for case in cases(&file) {
        let mut flags = String::new();
        for flag in ["trust", "revocations"] {
            for path in items(&case[flag]) {
                flags += &format!(" --{flag} set/{}", path.as_str().unwrap());
            }
        }
        flags.extend(case["plmn"].as_str().map(|plmn| format!(" --plmn {plmn}")));
        flags.extend(case["skewMs"].as_u64().map(|skew| format!(" --skew {skew}ms")));
        flags.extend(case["maxWindowMs"].as_u64().map(|most| format!(" --max-window {most}ms")));
        alike.entry(flags).or_default().push(case);
    }
    let path = |case: &Value| format!("set/{}", case["capture"].as_str().unwrap());
    for (flags, cases) in alike {
        let paths: Vec<_> = cases.iter().map(|case| path(case)).collect();
        let run = sandbox.run(&format!("sib1 verify --json {} {flags}", paths.join(" ")));
        let records = run.records("sib1");
        for case in cases {
            let own = records.iter().filter(|record| record["file"] == path(case));
            let verdicts: Value = own.map(|record| record["verdict"].clone()).collect();
            assert_eq!(verdicts, case["verdicts"], "{}\n{}", case["comment"], run.stderr);
        }
    }
}

#[test]
fn jsonschema_accepts_each_file_and_refuses_broken_ones() {
    let Some(mut python) = shared::tool("python3", &["-c", "import jsonschema"]) else { return };
    let (sandbox, good) = (with_set(), vector_files());
    let edits: [fn(&mut Value); 5] = [
        |case| case["signature"] = json!("00"),
        |case| case["signatur"] = json!("00"),
        |case| case["result"] = json!("invalid"),
        |case| drop(case.as_object_mut().unwrap().remove("signature")),
        |case| drop(case.as_object_mut().unwrap().remove("identity")),
    ];
    let mut broken = Vec::new();
    for (number, edit) in edits.iter().enumerate() {
        let mut file = committed("e2ibs-sign.json");
        edit(&mut file["testGroups"][0]["tests"][0]);
        broken.push(format!("broken-{number}.json"));
        sandbox.write(&format!("set/{}", broken[number]), file.to_string());
    }
    python.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/judges/vector_schemas.py"));
    python.current_dir(sandbox.path("set")).args(&good).args(&broken);
    let run = common::Run::of(&mut python, b"").exits(0);
    let refused: Vec<_> = run.stdout.lines().map(|line| line.split(':').next().unwrap()).collect();
    assert_eq!(refused, broken, "{}", run.stdout);
}
