//! No value of a case goes unchecked: change one, and `check` names the case.

use std::collections::{BTreeMap, BTreeSet};

use super::*;

const REMARKS: [&str; 5] = ["tcId", "comment", "flags", "clause", "tests"];

/// Another value that `schema` allows, as near to `value` as may be.
fn changed(value: &Value, schema: &Value) -> Value {
    if let Some(names) = schema["enum"].as_array() {
        let at = names.iter().position(|name| name == value).unwrap();
        return if names.len() == 1 {
            json!("invalid")
        } else {
            names[(at + 1) % names.len()].clone()
        };
    }
    match value {
        Value::Bool(flag) => json!(!flag),
        Value::Number(number) => json!(number.as_u64().unwrap() ^ 1),
        Value::Array(list) => list.iter().map(|item| changed(item, &schema["items"])).collect(),
        Value::Object(_) => {
            let mut frame = value.clone();
            frame["pdu"] = changed(&value["pdu"], &Value::Null);
            frame
        }
        Value::String(text) if schema["format"] == "date-time" => {
            json!(text.replacen("-01T", "-02T", 1).replacen("-12T", "-11T", 1))
        }
        Value::String(text) if text.is_empty() => json!("00"),
        Value::String(text) => {
            // The middle, since X25519 ignores bits at both ends of a key.
            let mut bytes = text.clone().into_bytes();
            let at = bytes.len() / 2;
            bytes[at] = if bytes[at] == b'1' { b'2' } else { b'1' };
            json!(String::from_utf8(bytes).unwrap())
        }
        Value::Null => panic!("a vector holds no null"),
    }
}

/// The same, but far enough for the fields in which the nearest change rightly makes no difference.
fn changed_field(field: &str, value: &Value, schema: &Value) -> Value {
    let with_digit_changed = |text: &str, at: usize| {
        json!(
            [&text[..at], if &text[at..=at] == "1" { "2" } else { "1" }, &text[at + 1..]].concat()
        )
    };
    match (field, value.as_u64(), value.as_str()) {
        // A filter is rounded to its primes, and one bit of ciphertext may be zero.
        ("filterBits", Some(bits), _) => json!(bits + 500),
        ("bits", Some(bits), _) => json!(bits / 2),
        // The scheme output covers the MSIN alone.
        ("supi", _, Some(text)) if text.starts_with("imsi-") => {
            with_digit_changed(text, text.len() - 1)
        }
        // A HORS signature reads the key's id, and only a part of its table.
        ("publicKey", _, Some(text)) if text.len() > 1000 => with_digit_changed(text, 100),
        _ => changed(value, schema),
    }
}

/// Inputs of which a valid case has more than one right value, or which it does not depend on.
fn has_slack(algorithm: &str, field: &str) -> bool {
    matches!(
        (algorithm, field),
        ("e2ibs-request", "request")
            | ("sib1-verify" | "hors-verify", "skewMs" | "maxWindowMs")
            | ("pdcp-unprotect", "firstCount" | "earlierPdus" | "sdapHeader")
    )
}

/// Changes each field of a file, one at a time: inputs in a valid case, and outputs in a valid case
/// and an invalid one. Gives the changed file, and for each case its field and if that is an output.
fn mutants(name: &str) -> (Value, BTreeMap<u64, (String, bool)>) {
    let mut file = committed(name);
    let schema = committed(file["schema"].as_str().unwrap().trim_start_matches("../"));
    let shared = &schema["properties"]["testGroups"]["items"]["properties"];
    let own = &schema["$defs"]["test"]["properties"];
    let object = file.as_object_mut().unwrap();
    object.remove("numberOfTests");
    let flat = || json!([{"tests": committed(name)["tests"]}]);
    let groups = object.remove("testGroups").unwrap_or_else(flat);
    object.remove("tests");

    let (mut seen, mut made, mut fields) = (BTreeSet::new(), Vec::new(), BTreeMap::new());
    for group in items(&groups) {
        let mut tests = Vec::new();
        for case in items(&group["tests"]) {
            let invalid = case["result"] == "invalid";
            for (field, value) in [group, case].iter().flat_map(|of| of.as_object().unwrap()) {
                let of = own.get(field).unwrap_or(&shared[field]);
                let output = of["description"].as_str().is_some_and(|it| it.starts_with("Output"));
                if REMARKS.contains(&field.as_str())
                    || (!output
                        && (invalid || has_slack(file["algorithm"].as_str().unwrap(), field)))
                    || !seen.insert((field, invalid))
                {
                    continue;
                }
                let (id, mut mutant) = (fields.len() as u64, case.clone());
                mutant["tcId"] = json!(id);
                fields.insert(id, (field.clone(), output));
                if own.get(field).is_some() {
                    mutant[field] = changed_field(field, value, of);
                    tests.push(mutant);
                } else {
                    let mut group = group.clone();
                    (group[field], group["tests"]) =
                        (changed_field(field, value, of), json!([mutant]));
                    made.push(group);
                }
            }
        }
        if !tests.is_empty() {
            let mut group = group.clone();
            group["tests"] = tests.into();
            made.push(group);
        }
    }
    file["testGroups"] = made.into();
    (file, fields)
}

#[test]
fn check_names_each_changed_value() {
    let (sandbox, mut missed, mut total) = (with_set(), Vec::new(), 0);
    for name in vector_files() {
        let (file, fields) = mutants(&name);
        sandbox.write("set/changed.json", file.to_string());
        let run = sandbox.run("vectors check set/changed.json --json");
        assert!(matches!(run.status, Some(1 | 2)), "{name}");
        let (failures, errors) = (run.records("vector-failure"), run.records("error"));
        for (id, (field, output)) in &fields {
            let failure = failures.iter().find(|failure| failure["tc_id"] == *id);
            let differs = |failure: &Value| {
                !output || items(&failure["differences"]).iter().any(|it| it["field"] == *field)
            };
            // A changed value can also leave a case that cannot be run.
            let refused = errors.iter().any(|error| {
                error["message"].as_str().unwrap().contains(&format!(": tcId {id}: "))
                    && (!output || field == "result")
            });
            if !failure.is_some_and(differs) && !refused {
                missed.push(format!("{name}: {field}"));
            }
        }
        total += fields.len();
    }
    assert!(missed.is_empty(), "{missed:#?}");
    assert!(total > 180, "only {total} values were changed");
}

#[test]
fn a_failure_shows_where_a_long_value_parts() {
    let (sandbox, mut file) = (Sandbox::new(), committed("published/suci.json"));
    let output = &mut file["tests"][2]["schemeOutput"];
    *output = json!(output.as_str().unwrap().replace("cddd9e73", "cddd0e73"));
    sandbox.write("theirs.json", file.to_string());
    assert_eq!(
        sandbox.run("vectors check theirs.json").exits(1).stdout,
        "FAILED theirs.json: tcId 3 (C.4.3.1)\n  \
         schemeOutput, from character 71: the file has ...2410cddd0e730ef3fa87, \
         and fgauth gives ...2410cddd9e730ef3fa87\n\
         theirs.json: 5 of 6 cases passed, 1 failed\n"
    );
}
