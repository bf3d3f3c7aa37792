//! "Passed" means that everything was checked.

use crate::common::Sandbox;
use crate::packets::{SIB1_HEX, broadcasts};

/// The home PKG, and a partner for 999-70 whose key 1 has issued `old.key` and is then retired.
/// `before.toml` and `after.toml` are the partner's anchors, and `card` is the later for a card.
fn roaming() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("sib1.hex", SIB1_HEX);
    sandbox.add_pkg("home", "999-70", "home.toml");
    sandbox.add_pkg("pkg", "001-01", "before.toml");
    sandbox.ok("key extract --pkg pkg --cell 0x19b0 -o old.key");
    sandbox.ok("pkg rotate --pkg pkg");
    sandbox.ok("pkg export --pkg pkg -o between.toml");
    sandbox.ok("key extract --pkg pkg --cell 0x19b0 -o new.key");
    sandbox.ok("pkg retire --pkg pkg --key-id 1");
    sandbox.ok("pkg export --pkg pkg -o after.toml");
    sandbox.ok("pkg export --pkg pkg -o card --format usim");
    for when in ["before", "between", "after"] {
        sandbox
            .ok(&format!("pkg endorse --pkg home {when}.toml --plmn 001-01 --until 30d -o {when}"));
    }
    sandbox
}

#[test]
fn no_older_anchor_brings_a_retired_key_back() {
    let sandbox = roaming();
    for (given, old, new) in [
        ("before", "valid", "unknown-pkg"),
        ("after", "revoked", "valid"),
        ("after --partner before.toml", "revoked", "valid"),
        ("before --partner after.toml", "revoked", "valid"),
        ("before --partner card", "revoked", "valid"),
        ("between --partner card", "revoked", "valid"),
        ("between.toml card", "revoked", "valid"),
    ] {
        let verdict = |key| sandbox.verdict_with(key, &format!("--trust home.toml {given}"));
        assert_eq!(["old.key", "new.key"].map(verdict), [old, new], "{given}");
    }

    let [after, before] = ["after", "before"].map(|name| sandbox.text(name));
    let (head, anchor) =
        (after.split_once("[partner]").unwrap(), before.split_once("[partner]").unwrap());
    let pasted = format!("{}[partner]{}", head.0, anchor.1);
    let lines = pasted.lines().filter(|line| !line.starts_with("anchor-digest"));
    let stripped = lines.collect::<Vec<_>>().join("\n").replace("version = 2", "version = 1");
    for (text, cause) in [(pasted, "not the one that was endorsed"), (stripped, "forged")] {
        sandbox.write("edited", text);
        sandbox.run("sib1 verify signed.hex --trust home.toml edited").exits(2).says(cause);
    }
}

#[test]
fn a_card_that_may_be_the_older_kills_nothing_and_is_warned_of() {
    let sandbox = Sandbox::with_pkg();
    sandbox.ok("pkg export --pkg pkg -o card --format usim");
    sandbox.ok("pkg rotate --pkg pkg");
    sandbox.ok("pkg export --pkg pkg -o next.toml");
    sandbox.ok("sib1 sign sib1.hex -o signed.hex --pkg pkg --window 60s");
    sandbox.ok("sib1 verify signed.hex --trust next.toml card").says("lacks PKG key 2");
}

#[test]
fn a_list_for_one_pkg_and_none_for_another_is_warned_of() {
    let sandbox = Sandbox::with_pkg();
    sandbox.add_pkg("other", "999-70", "other.toml");
    sandbox.ok("pkg revocations --pkg pkg -o ours");
    sandbox.ok("pkg revocations --pkg other -o theirs");
    let verify = "sib1 verify sib1.hex --trust anchor.toml other.toml --allow unsigned --strict";
    sandbox.ok(verify);
    sandbox.ok(&format!("{verify} --revocations ours --revocations theirs"));
    let other = sandbox.ok("key show other.toml --json").column("anchor", "fingerprint").concat();
    let warning = format!("no revocation list of {other}");
    sandbox.run(&format!("{verify} --revocations ours")).exits(1).says(&warning);
}

#[test]
fn an_allowed_verdict_hides_no_other() {
    let sandbox = Sandbox::with_pkg();
    sandbox.write("in", broadcasts([0]));
    sandbox.ok("sib1 sign in -o out --pkg pkg --retime now --window 65s");
    let verify = |options: &str| {
        let run = sandbox.run(&format!("sib1 verify out --trust anchor.toml --json {options}"));
        (run.verdicts().concat(), run.status, run.summary()["passed"] == true)
    };
    let late = "--clock-offset 1h --allow key-expired";
    assert_eq!(verify(late), ("key-expired".into(), Some(0), true));
    assert_eq!(verify("--max-window 65s"), ("valid".into(), Some(0), true));
    for options in ["--max-window 1s", &format!("{late} --max-window 1s")] {
        assert_eq!(verify(options), ("long-window".into(), Some(1), false));
    }
    sandbox.ok("pkg revoke --pkg pkg --cell 0x19b0");
    sandbox.ok("pkg revocations --pkg pkg -o list");
    assert_eq!(verify(&format!("{late} --revocations list")), ("revoked".into(), Some(1), false));
}

#[test]
fn a_cell_that_is_in_no_input_is_reported() {
    let sandbox = Sandbox::new();
    sandbox.synth("a", "[[cell]]\ncell = \"0xa\"\nsigned = false");
    sandbox.synth("b", "[[cell]]\ncell = \"0xb\"\n[[cell]]\ncell = \"0xa\"");
    let verify =
        "sib1 verify a.pcap b.pcap --trust b.anchor.toml --allow unsigned --cell 0xa --cell 0xb";
    sandbox.ok(&format!("{verify} --strict"));
    let run = sandbox.run(&format!("{verify} --cell 0xdead --strict --report page.html")).exits(1);
    let warning = "no SIB1 of cell 0x00000dead was found";
    assert_eq!(run.says(warning).stderr.lines().count(), 1);
    assert!(sandbox.text("page.html").contains(warning));
}

#[test]
fn the_filters_go_by_non_public_networks_too() {
    let sandbox = Sandbox::new();
    let vectors = concat!(env!("CARGO_MANIFEST_DIR"), "/testvectors/sib1/");
    // An SNPN of 999-70, and one of 001-01 under another cell identity.
    for (name, capture) in [("abroad", "72-unvouched-plmn"), ("beside", "71-cell-mismatch")] {
        sandbox.write(name, std::fs::read(format!("{vectors}{capture}.pcap")).unwrap());
    }
    sandbox.write("anchor", std::fs::read(format!("{vectors}anchor.toml")).unwrap());
    let verify =
        |options: &str| sandbox.run(&format!("sib1 verify {options} --trust anchor --json"));
    assert_eq!(verify("abroad --plmn 999-70").verdicts(), ["unknown-pkg"]);
    assert_eq!(verify("abroad --plmn 001-01").verdicts(), ["valid"]);
    let reason = verify("beside").column("sib1", "reason").concat();
    let other = reason.rsplit(' ').next().unwrap();
    assert_eq!(verify(&format!("beside --cell {other}")).verdicts(), ["cell-mismatch"]);
}

#[test]
fn keys_of_two_pkgs_for_one_cell_are_warned_of_and_never_overwritten() {
    let sandbox = Sandbox::with_pkg();
    sandbox.add_pkg("next", "001-01", "next.toml");
    std::fs::create_dir(sandbox.path("keys")).unwrap();
    sandbox.ok("key extract --pkg pkg --cell 0x19b0 -o keys/old.key");
    sandbox.ok("key extract --pkg next --cell 0x1 -o keys/neighbour.key");
    let sign = "sib1 sign sib1.hex --key keys --force --strict -o";
    sandbox.ok(&format!("{sign} signed.hex"));
    sandbox.run(&format!("{sign} keys/old.key")).exits(2);
    sandbox.ok("key extract --pkg next --cell 0x19b0 -o keys/new.key");
    sandbox.run(&format!("{sign} signed.hex")).exits(1).says("0x0000019b0 has keys of two PKGs");
}

#[test]
fn a_stored_endorsement_of_version_2_opens_with_no_warning() {
    let sandbox = Sandbox::new();
    let samples = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/endorsement-v2/");
    for name in ["home.toml", "endorsement.toml", "partner.pcap"] {
        sandbox.write(name, std::fs::read(format!("{samples}{name}")).unwrap());
    }
    let verify = "sib1 verify partner.pcap --json --strict --trust home.toml";
    assert_eq!(sandbox.run(verify).verdicts(), ["unknown-pkg"]);
    assert_eq!(sandbox.ok(&format!("{verify} endorsement.toml")).verdicts(), ["valid"]);
}
