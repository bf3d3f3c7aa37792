//! What people run into most, one test each.

use super::*;

#[test]
fn a_tag_failure_names_the_key_and_tries_the_others() {
    let sandbox = with_keys(&[("one", "a"), ("two", "a"), ("three", "a")]);
    let open = format!("suci deconceal {} --key 1=one.pem", conceal(&sandbox, "--key 1=two.pub"));
    let found =
        sandbox.run(&format!("{open} --key 2=two.pem")).exits(1).says("key 2 (two.pem) opens it");
    let lost =
        sandbox.run(&format!("{open} --key 3=three.pem")).exits(1).says("no other key opens it");
    for run in [found, lost] {
        let run = run.says("key 1 (one.pem)").says(&public(&sandbox, "one.pub"));
        assert!(run.stdout.is_empty() && !run.stderr.to_lowercase().contains("mac"));
    }
    sandbox.ok(&format!("{open} --key two.pem")).prints(IMSI);
}

#[test]
fn a_public_key_that_was_copied_wrongly_is_found_out() {
    let sandbox = with_keys(&[("hn", "a"), ("other", "a")]);
    let right = public(&sandbox, "hn.pem");
    for peer in ["free5gc", "oai", "ueransim", "packetrusher", "pysim", "usim"] {
        sandbox.ok(&format!("suci export --key hn.pem --for {peer}")).prints(&right);
    }
    let wrong =
        format!("{}{}{}", &right[..9], if &right[9..10] == "0" { 1 } else { 0 }, &right[10..]);
    sandbox.ok("suci inspect hn.pem hn.pub").prints("hn.pem and hn.pub match");
    sandbox.ok(&format!("suci inspect hn.pem {right}")).prints("match, as Profile A");
    sandbox.run(&format!("suci inspect hn.pem {wrong}")).exits(1).prints("do not match");
    let slip = text(&annex_c("C.4.3.1"), "homePublicKey").replacen("5a8d", "5a8b", 1);
    sandbox.run(&format!("suci conceal a@b --key {slip}")).exits(2).says("copied wrongly");
    let verdict =
        sandbox.run("suci inspect hn.pem other.pub --json").exits(1).records("suci-match");
    assert_eq!(verdict[0]["match"], false);
}

#[test]
fn a_key_is_read_in_any_encoding_or_its_length_is_explained() {
    let (sandbox, case) = (Sandbox::new(), annex_c("C.4.3.1"));
    let open =
        format!("suci deconceal suci-0-274-012-0-1-1-{} --key key", text(&case, "schemeOutput"));
    let hex = text(&case, "homePrivateKey");
    let raw = hex::decode(hex).unwrap();
    let der = hex::decode(format!("302e020100300506032b656e04220420{hex}")).unwrap();
    let base64 =
        |bytes: &[u8]| base64::Engine::encode(&base64::engine::general_purpose::STANDARD, bytes);
    let pairs: Vec<_> = raw.iter().map(|byte| format!("{byte:02X}")).collect();
    let pem = format!("-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----\n", base64(&der));
    let utf16 = format!("\u{feff}{hex}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        format!("# the lab's key\n\"0x{hex}\"\n"),
        format!("    {}:\n    {}\n", pairs[..15].join(":"), pairs[15..].join(":")),
        format!("0x{}", pairs.join(", 0x")),
        base64(&raw),
        base64(&der),
        base64(pem.as_bytes()),
        pem.replace('\n', "\r\n  "),
        pem.replace('\n', "\\n"),
    ];
    let latin1 = [b"# cl\xe9\n", pem.as_bytes()].concat();
    for file in texts.map(String::into_bytes).into_iter().chain([raw, der, utf16, latin1]) {
        sandbox.write("key", file);
        sandbox.ok(&open).prints("imsi-274012001002086");
    }
    for (file, found) in [
        (&hex[2..], "31 bytes in hex"),
        (&hex[1..], "(63)"),
        (&hex.replacen('0', "O", 1), "character 8"),
    ] {
        sandbox.write("key", file);
        sandbox.run(&open).exits(2).says(found).says("32 bytes (64 hex digits)");
    }
}

#[test]
fn a_published_sample_key_draws_a_warning() {
    let sandbox = with_keys(&[("own", "a")]);
    for (clause, field) in [("C.4.3.1", "homePublicKey"), ("C.4.4.1", "homePrivateKey")] {
        sandbox.write("key", text(&annex_c(clause), field));
        for command in ["conceal a@b --key key", "inspect key", "export --for usim --key key"] {
            sandbox.ok(&format!("suci {command}")).says("warning: key is a published sample key");
        }
    }
    sandbox.run("suci deconceal suci-1-b-0-0-0-a --key key --strict").exits(1).says("Annex C.4");
    assert_eq!(sandbox.ok("suci conceal a@b --key own.pub --strict").stderr, "");
}

#[test]
fn a_key_id_that_the_core_lacks_is_not_a_wrong_key() {
    let sandbox = with_keys(&[("hn", "b"), ("other", "b")]);
    let suci = conceal(&sandbox, "--key 27=hn.pub --format nas");
    sandbox.ok(&format!("suci inspect {suci}")).prints("2 (Profile B)").prints("key id         27");
    for (keys, reason, says) in [
        ("", "no-key", "Profile B key 27, and there is no such key"),
        ("--key 1=hn.pem", "no-key", "key 1 (hn.pem) opens it"),
        ("--key 27=other.pem", "wrong-key", "wrong key"),
    ] {
        let run = sandbox.run(&format!("suci deconceal {suci} {keys} --json")).exits(1).says(says);
        assert_eq!(run.records("error")[0]["reason"], reason);
    }
    let card = sandbox.ok("suci export --for usim --key 27=hn.pub").stdout;
    sandbox
        .ok(&format!("suci inspect {card} hn.pem"))
        .prints("Profile B, key id 27")
        .prints("match, as");
    sandbox
        .ok(&format!("suci inspect {}", card.replacen("a0040201", "a004021b", 1)))
        .says("not a key id");
}

#[test]
fn a_short_msin_works_and_is_noted() {
    let sandbox = with_keys(&[("hn", "a")]);
    let suci = sandbox
        .ok("suci conceal imsi-0010112345678 --mnc-len 2 --key hn.pub --strict")
        .says("Open5GS")
        .stdout;
    sandbox
        .ok(&format!("suci deconceal {suci} --key hn.pem"))
        .prints("imsi-0010112345678\n")
        .says("8 digits");
    sandbox.ok(&format!("suci inspect {suci}")).says("8 digits");
    assert_eq!(sandbox.ok("suci conceal 001-01-123456789 --key hn.pub").stderr, "");
}

#[test]
fn a_null_scheme_with_a_key_id_is_shown_as_it_came() {
    let suci = "suci-0-001-01-0-0-5-0123456789";
    for given in [suci, "0100f110f0ff00051032547698"] {
        Sandbox::new().ok(&format!("suci inspect {given}")).prints(suci).says("other than 0");
    }
}
