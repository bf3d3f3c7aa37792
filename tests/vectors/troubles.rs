//! Files that are not what they should be, and directories that are in the way.

use super::*;

fn edited(name: &str, edit: impl FnOnce(&mut Value)) -> Vec<u8> {
    let mut file = committed(name);
    edit(&mut file);
    file.to_string().into()
}

fn first(file: &mut Value) -> &mut Value {
    &mut file["testGroups"][0]["tests"][0]
}

fn remove(object: &mut Value, name: &str) {
    object.as_object_mut().unwrap().remove(name).unwrap();
}

#[test]
fn a_broken_file_gets_its_cause_and_a_next_step() {
    type Edit = fn(&mut Value);
    let edits: [(Edit, &str); 12] = [
        (|file| *file = json!([]), "not a file of fgauth test vectors"),
        (|file| file["version"] = json!(2), "use a newer fgauth"),
        (|file| file["algorithm"] = json!("rsa"), "\"rsa\", is unknown"),
        (|file| file["numberOfTests"] = json!(19), "is 19, and it holds 18"),
        (|file| file["tests"] = json!([]), "either `testGroups` or `tests`"),
        (|file| file["testGroups"][0] = json!(7), "group 1: it has no list of `tests`"),
        (|file| *first(file) = json!("x"), "its case 1 has no number as its `tcId`"),
        (|file| first(file)["tcId"] = json!(2), "tcId 2 comes twice"),
        (|file| first(file)["Key"] = json!("00"), "the nearest is `key`"),
        (|file| remove(first(file), "key"), "tcId 1: `key` is missing"),
        (|file| first(file)["parentKey"] = json!("00"), "not a string of 64 hex digits"),
        (|file| first(file)["algorithmId"] = json!(4), "not a whole number from 0 to 3"),
    ];
    let sandbox = Sandbox::new();
    for (edit, cause) in edits {
        let run = sandbox.pipe("vectors check -", &edited("pdcp-derive.json", edit));
        run.exits(2).says(cause).says("hint: ");
    }
    sandbox.pipe("vectors check -", b"{\"format\":").exits(2).says("not JSON").says("line 1");
}

#[test]
fn no_extreme_value_causes_a_panic() {
    let (sandbox, extremes) = (with_set(), [json!(0), json!(u32::MAX), json!(""), json!([])]);
    for name in vector_files().iter().filter(|name| !name.contains('/')) {
        let mut file = committed(name);
        remove(&mut file, "numberOfTests");
        let mut group = file["testGroups"][0].clone();
        if name.starts_with("hors") || name.starts_with("suci-conceal") {
            group = items(&file["testGroups"]).last().unwrap().clone();
        }
        let case = group["tests"][0].take();
        let (mut groups, mut tests, mut id) = (Vec::new(), Vec::new(), 0);
        for (shared, of) in [(true, &group), (false, &case)] {
            let fields = of.as_object().unwrap().keys();
            for field in fields.filter(|field| !["tcId", "tests"].contains(&field.as_str())) {
                let alike =
                    |it: &&Value| std::mem::discriminant(*it) == std::mem::discriminant(&of[field]);
                for extreme in extremes.iter().filter(alike) {
                    let (mut group, mut case) = (group.clone(), case.clone());
                    id += 1;
                    case["tcId"] = json!(id);
                    if shared {
                        (group[field], group["tests"]) = (extreme.clone(), json!([case]));
                        groups.push(group);
                    } else {
                        case[field] = extreme.clone();
                        tests.push(case);
                    }
                }
            }
        }
        group["tests"] = tests.into();
        groups.push(group);
        file["testGroups"] = groups.into();
        sandbox.write("set/extreme.json", file.to_string());
        let run = sandbox.run("vectors check set/extreme.json --json").exits(2);
        assert_eq!(run.records("vector-summary")[0]["cases"], id, "{name}");
    }
}

#[test]
fn a_case_reads_nothing_outside_its_directory() {
    let sandbox = with_set();
    sandbox.write("outside.pcap", sandbox.read("set/sib1/01-valid.pcap"));
    std::os::unix::fs::symlink("../outside.pcap", sandbox.path("set/link.pcap")).unwrap();
    let absolute = sandbox.path("outside.pcap");
    for path in ["../outside.pcap", "link.pcap", "sib1", absolute.to_str().unwrap()] {
        let file = edited("sib1-verify.json", |file| {
            first(file)["capture"] = json!(path);
            file["testGroups"][0]["tests"].as_array_mut().unwrap().truncate(1);
            file["numberOfTests"] = json!(1);
        });
        sandbox.write("set/one.json", file);
        sandbox.run("vectors check set/one.json").exits(2).says("not a file in or under");
    }
}

#[test]
fn a_short_file_in_upper_case_passes() {
    let file = edited("published/suci.json", |file| {
        let case = &mut file["tests"][2];
        case["schemeOutput"] = json!(case["schemeOutput"].as_str().unwrap().to_uppercase());
        ["sharedSecret", "macKey", "tag"].iter().for_each(|step| remove(case, step));
    });
    Sandbox::new().pipe("vectors check -", &file).exits(0).prints("6 of 6 cases passed");
}

#[test]
fn nothing_to_check_is_not_a_pass_and_one_bad_input_stops_no_other() {
    let sandbox = Sandbox::new();
    sandbox.write("empty/notes.txt", "");
    sandbox.write("none.json", edited("published/suci.json", |file| file["tests"] = json!([])));
    sandbox.write("good.json", edited("published/suci.json", |_| {}));
    sandbox.run("vectors check empty").exits(3).says("holds no vector file");
    sandbox.run("vectors check none.json good.json").exits(3).says("holds no case");
    let run = sandbox.run("vectors check lost.json good.json").exits(2);
    run.says("cannot read lost.json").prints("good.json: 6 of 6");
}

#[test]
fn generate_replaces_nothing_without_force() {
    let sandbox = Sandbox::new();
    sandbox.write("out/nea-nia.json", "mine");
    sandbox.run("vectors generate -o out").exits(2).says("already exists").says("--force");
    assert_eq!(listing(&sandbox.path("out")), ["nea-nia.json"]);
    assert_eq!(sandbox.text("out/nea-nia.json"), "mine");
    sandbox.run("vectors generate -o out/nea-nia.json").exits(2).says("is not a directory");
    sandbox.run("vectors generate -o out --seed=").exits(2).says("--seed");
    sandbox.ok("vectors generate -o out --force");
    sandbox.ok("vectors check out/nea-nia.json");
}
