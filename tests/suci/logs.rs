//! SUCIs in the logs of cores.

use super::*;

/// Lines as Open5GS, free5GC, OAI and a JSON logger would have them, after two with no SUCI.
fn log(suci: &str) -> Vec<u8> {
    let lines = [
        "07/20 10:41:04.969: [amf] INFO: InitialUEMessage (../src/amf/ngap-handler.c:401)".into(),
        "07/20 10:41:04.969: [amf] DEBUG: RAND: 000102030405060708090a0b0c0d0e0f".into(),
        format!("\x1b[32m07/20 10:41:04.970\x1b[0m: [amf] INFO: [{suci}] Unknown UE by SUCI"),
        format!(
            "2026-01-01T10:41:04.971Z [INFO][UDM][GIN] | 200 | POST | /nudm-ueau/v1/{suci}/security-information |"
        ),
        format!(
            "[2026-01-01 10:41:04.972] [udm_ueau] [debug] caf\u{e9}, for {}.",
            suci.to_uppercase()
        ),
        format!("{{\"level\":\"info\",\"supiOrSuci\":\"{suci}\",\"again\":\"{suci}\"}}"),
    ];
    // One byte is Latin-1.
    lines.join("\r\n").chars().map(|c| c as u8).collect()
}

#[test]
fn deconceal_finds_the_suci_in_each_line() {
    let sandbox = with_keys(&[("hn", "a")]);
    for format in ["sbi", "nai"] {
        let suci = conceal(&sandbox, &format!("--key hn.pub --format {format}"));
        let run = sandbox.pipe("suci deconceal - --key hn.pem", &log(&suci)).exits(0);
        assert_eq!(run.stdout, "\n\n".to_owned() + &format!("{IMSI}\n").repeat(4));
        sandbox.ok(&format!("suci deconceal [{suci}] --key hn.pem")).prints(IMSI);
        sandbox.ok(&format!("suci inspect SUCI[{suci}]")).prints("Profile A");
    }
}

#[test]
fn no_suci_in_a_line_is_cut_short_or_passed_over() {
    let null = "suci-0-001-01-0-0-0-01234";
    for (line, cause) in [
        (format!("{null} 56789"), "not decimal digits"),
        (format!("[{null}5] was [{null}6]"), "several SUCIs"),
        ("10:41:04.970 [amf] INFO: [suci-0-001-01]".into(), "do not fit"),
        ("10:41:04.970 0100f110f0ff0000103254769g".into(), "not hex"),
    ] {
        let run = Sandbox::new().pipe("suci deconceal -", line.as_bytes());
        assert_eq!(run.exits(2).says(cause).stdout, "\n");
    }
}

#[test]
fn scan_lists_each_suci_of_a_log_once() {
    let sandbox = with_keys(&[("hn", "a")]);
    let suci = conceal(&sandbox, "--key hn.pub");
    let file =
        [&b"Open5GS daemon\n\n"[..], &log(&suci), b"\n[suci-1-b.example-0-0-0-ada]"].concat();
    sandbox.write("amf.log", &file);
    for from in ["amf.log", "-"] {
        let run = sandbox.pipe(&format!("suci scan {from} --key hn.pem --json"), &file).exits(0);
        let (sucis, summary) = (run.records("suci"), run.records("summary").remove(0));
        let found: Vec<_> =
            sucis.iter().map(|it| (it["frame"].as_u64(), text(it, "supi"))).collect();
        assert_eq!(found, [(Some(5), IMSI), (Some(9), "nai-ada@b.example")]);
        assert_eq!([&summary["frames"], &summary["repeats"], &summary["null"]], [9, 4, 1]);
    }
    sandbox.ok("suci scan amf.log").prints("line  5 ").prints("9 lines, 2 SUCIs");
    let run = sandbox.pipe("suci scan -", b"10:41:04.970 [amf] INFO: [suci-0-001-01]\n");
    run.exits(2).says("stdin, line 1: cannot read the SUCI").prints("incomplete");
    sandbox.pipe("suci scan -", b"10:41:04.970 [amf] INFO: started\n").exits(3).says("no SUCI");
}

#[test]
fn a_suci_that_was_made_with_a_sample_key_is_said_to_be() {
    let sandbox = with_keys(&[("hn", "a")]);
    for (key, publisher) in [
        ("5a8d38864820197c3394b92613b20b91633cbd897119273bf8e4a6f4eec0a650", "Annex C.4"),
        ("0272da71976234ce833a6907425867b82e074d44ef907dfb4b3e21c1c2256ebcd1", "Annex C.4"),
        ("e421686f6fb2d70e3fa28d940494095686c3179fef53514667a6ed106b8a7d3d", "its key 1"),
        ("03adefcd1317d1ce8562ec25b91b4800120e1236d6e2661ea4235a84e3c85da244", "its key 2"),
        ("ff51eaebdec695c5edbda70904f76956f413c1bd7f22159e9a7db5d3fac49304", "its key 3"),
        ("027577d300663ed226d0a0ef5b7e693bf8cfe5fff0623333ba94d21410c4a3d64d", "its key 4"),
        ("3daa9ed698c92383ef1d1ecffb4e5b60cce2ee5240c16722e1e689fbc21c4352", "its key 5"),
        ("03354d626c77bba16bb89ba33c3f45e803bf1934ab5d22c260554d270a4fdce6c0", "its key 6"),
    ] {
        let suci = sandbox
            .ok(&format!("suci conceal {IMSI} --mnc-len 2 --key {key}"))
            .says(publisher)
            .stdout;
        let run = sandbox.run(&format!("suci deconceal {suci} --key hn.pem"));
        assert_eq!(run.exits(1).says(publisher).stdout, "");
        sandbox.ok(&format!("suci inspect {suci}")).says(publisher);
        sandbox.pipe("suci scan -", suci.as_bytes()).exits(0).says(publisher);
    }
    let own = conceal(&sandbox, "--key hn.pub");
    assert_eq!(sandbox.ok(&format!("suci inspect {own}")).stderr, "");
}
