//! What is revoked, retired or withdrawn stops verifying, and nothing else does.

use crate::common::Sandbox;
use crate::packets::broadcasts;

const LISTED: &str = "--trust anchor.toml --revocations list";

impl Sandbox {
    fn extract(&self, pkg: &str, file: &str, options: &str) {
        self.ok(&format!("key extract --pkg {pkg} --cell 0x19b0 -o {file} {options}"));
    }

    fn publish(&self, pkg: &str, file: &str) {
        self.ok(&format!("pkg revocations --pkg {pkg} -o {file} --force"));
    }
}

#[test]
fn a_refresh_kills_nothing_and_replace_and_revoke_do() {
    let sandbox = Sandbox::with_pkg();
    let verdicts = |keys: &[&str]| {
        sandbox.publish("pkg", "list");
        keys.iter().map(|key| sandbox.verdict_with(key, LISTED)).collect::<Vec<_>>()
    };
    sandbox.extract("pkg", "1", "");
    sandbox.extract("pkg", "2", "");
    assert_eq!(verdicts(&["1", "2"]), ["valid", "valid"]);
    sandbox.extract("pkg", "3", "--replace");
    assert_eq!(verdicts(&["1", "2", "3"]), ["revoked", "revoked", "valid"]);
    sandbox.ok("pkg revoke --pkg pkg --cell 0x19b0");
    sandbox.run("key extract --pkg pkg --cell 0x19b0 -o 4").exits(1).says("pkg reinstate");
    sandbox.run("sib1 sign sib1.hex -o none --pkg pkg").exits(1).says("is revoked");
    sandbox.ok("pkg reinstate --pkg pkg --cell 0x19b0");
    sandbox.extract("pkg", "4", "");
    assert_eq!(verdicts(&["3", "4"]), ["revoked", "valid"]);
}

#[test]
fn a_revocation_holds_from_its_time_and_the_highest_list_wins() {
    let sandbox = Sandbox::with_pkg();
    sandbox.write("in", broadcasts([999, 1000]));
    sandbox.ok("sib1 sign in -o out --pkg pkg");
    sandbox.publish("pkg", "old");
    sandbox.ok("pkg revoke --pkg pkg --cell 0x19b0 --since 2025-01-01T00:00:01Z");
    sandbox.publish("pkg", "new");
    let verify = |lists: &str| {
        sandbox.run(&format!(
            "sib1 verify out --trust anchor.toml --json --revocations {}",
            lists.replace(' ', " --revocations ")
        ))
    };
    assert_eq!(verify("old").verdicts(), ["valid", "valid"]);
    for lists in ["new", "old new", "new old"] {
        assert_eq!(verify(lists).verdicts(), ["valid", "revoked"]);
    }

    let list = sandbox.text("new");
    for forged in [
        list.replace("number = 2", "number = 3"),
        list.split("[[cell]]").next().unwrap().into(),
        list.replace("2025-01-01T00:00:01Z", "2025-01-01T00:00:01.001Z"),
    ] {
        sandbox.write("forged", forged);
        assert!(verify("new forged").exits(2).says("forged").verdicts().is_empty());
    }
    sandbox.add_pkg("rival", "001-01", "rival.toml");
    sandbox.publish("rival", "theirs");
    verify("theirs").exits(2).says("not a trusted PKG");
}

#[test]
fn an_overdue_list_is_a_warning() {
    let sandbox = Sandbox::with_pkg();
    sandbox.ok("pkg revocations --pkg pkg -o list --next-update 1h");
    sandbox.ok(&format!("sib1 verify sib1.hex {LISTED} --allow unsigned --strict"));
    sandbox
        .ok(&format!("sib1 verify sib1.hex {LISTED} --allow unsigned --clock-offset 2h"))
        .says("overdue");
    sandbox
        .run(&format!(
            "sib1 verify sib1.hex {LISTED} --allow unsigned --at 2100-01-01T00:00:00Z --strict"
        ))
        .exits(1)
        .says("overdue");
}

#[test]
fn rotation_keeps_the_fingerprint_and_retirement_kills_a_key() {
    let sandbox = Sandbox::with_pkg();
    sandbox.extract("pkg", "old.key", "");
    sandbox.ok("pkg rotate --pkg pkg");
    sandbox.ok("pkg rotate --pkg pkg --activate 30d");
    sandbox.extract("pkg", "new.key", "");
    sandbox.ok("pkg export --pkg pkg -o next.toml");
    let anchors = sandbox.ok("key show anchor.toml next.toml --json");
    assert_eq!(
        (
            anchors.column("anchor", "fingerprint")[0].clone(),
            anchors.records("anchor")[1]["keys"].as_array().unwrap().len()
        ),
        (anchors.column("anchor", "fingerprint")[1].clone(), 3)
    );
    assert_eq!(sandbox.ok("key show new.key --json").column("key", "key_id"), ["2"]);
    assert_eq!(sandbox.verdict_with("new.key", "--trust anchor.toml"), "unknown-pkg");
    assert_eq!(
        ["old.key", "new.key"].map(|key| sandbox.verdict_with(key, "--trust next.toml")),
        ["valid"; 2]
    );

    sandbox.run("pkg retire --pkg pkg --key-id 9").exits(2);
    sandbox.ok("pkg retire --pkg pkg --key-id 1");
    sandbox.publish("pkg", "list");
    sandbox.ok("pkg export --pkg pkg -o last.toml");
    sandbox.ok("pkg export --pkg pkg -o card --format usim");
    for (trust, old) in [
        ("next.toml --revocations list", "revoked"),
        ("next.toml last.toml", "revoked"),
        ("card", "unknown-pkg"),
    ] {
        assert_eq!(
            ["old.key", "new.key"]
                .map(|key| sandbox.verdict_with(key, &format!("--trust {trust}"))),
            [old, "valid"]
        );
    }
    assert!(sandbox.read("card").len() < 2 * 256 * 32 + 200);
}

#[test]
fn a_warrants_keys_die_with_it_and_the_list_does_not_name_it() {
    let sandbox = Sandbox::with_pkg();
    sandbox.ok(
        "pkg warrant add --pkg pkg --id W-17 --cell 0x19b0 --from now --until 1h --max-lifetime 5m",
    );
    sandbox.run("key extract --pkg pkg --cell 0x19b0 -o key").exits(1).says("--warrant");
    sandbox.extract("pkg", "key", "--warrant W-17");
    sandbox.ok("key extract --pkg pkg --cell 0x1 -o ordinary");
    assert_eq!(sandbox.verdict_with("key", "--trust anchor.toml"), "valid");
    sandbox.ok("pkg warrant end --pkg pkg --id W-17");
    sandbox.publish("pkg", "list");
    assert_eq!(sandbox.verdict_with("key", LISTED), "revoked");
    assert!(!(sandbox.text("list") + &sandbox.text("key")).to_lowercase().contains("w-17"));
    assert_eq!(
        sandbox.ok("pkg warrant list --pkg pkg --json").column("warrant", "status"),
        ["ended"]
    );
    let audit = sandbox.ok("pkg log --pkg pkg --warrant W-17 --json");
    assert_eq!(
        (audit.stdout.lines().count(), audit.column("key", "cell")),
        (4, vec!["0x0000019b0".into()])
    );
}

#[test]
fn an_endorsement_goes_one_hop_for_its_networks_and_survives_rotation() {
    // The cell is of 001-01, so here that is the partner's network.
    let sandbox = Sandbox::new();
    sandbox.write("sib1.hex", crate::packets::SIB1_HEX);
    sandbox.add_pkg("home", "999-70", "home.toml");
    sandbox.add_pkg("partner", "001-01 001-02 999-70", "partner.toml");
    sandbox.add_pkg("far", "999-99", "far.toml");
    sandbox.extract("partner", "key", "");
    let endorse =
        |options: &str| sandbox.run(&format!("pkg endorse --pkg home partner.toml {options}"));
    endorse("--plmn 001-03 --until 1d -o none").exits(1).says("does not hold");
    endorse("--plmn 999-70 --until 1d -o none").exits(1).says("own network");
    endorse("--plmn 001-02 --until 1d -o other-network").exits(0);
    endorse("--plmn 001-01 --until 2m -o short").exits(0);
    endorse("--plmn 001-01 --until 1d -o roaming").exits(0);
    sandbox.ok("pkg endorse --pkg far home.toml --plmn 999-70 --until 1d -o far-home");
    for (trust, verdict) in [
        ("home.toml", "unknown-pkg"),
        ("home.toml other-network", "unknown-pkg"),
        ("home.toml short", "pkg-expired"),
        ("short roaming home.toml", "valid"),
        ("far.toml far-home roaming", "unknown-pkg"),
    ] {
        assert_eq!(sandbox.verdict_with("key", &format!("--trust {trust}")), verdict, "{trust}");
    }
    sandbox.write(
        "widened",
        sandbox.text("other-network").replacen("[\"001-02\"]", "[\"001-01\"]", 1),
    );
    sandbox.run("sib1 verify sib1.hex --trust home.toml widened").exits(2).says("forged");

    for side in ["home", "partner"] {
        sandbox.ok(&format!("pkg rotate --pkg {side}"));
        sandbox.ok(&format!("pkg export --pkg {side} -o {side}.toml --force"));
    }
    sandbox.extract("partner", "next", "");
    let roaming = "--trust home.toml roaming --partner partner.toml";
    assert_eq!(["key", "next"].map(|key| sandbox.verdict_with(key, roaming)), ["valid"; 2]);
    assert_eq!(
        sandbox.verdict_with("next", "--trust home.toml --partner partner.toml"),
        "unknown-pkg"
    );

    sandbox.extract("partner", "last", "--replace");
    sandbox.publish("partner", "theirs");
    assert_eq!(sandbox.verdict_with("next", &format!("{roaming} --revocations theirs")), "revoked");
    endorse("--withdraw").exits(0);
    endorse("--plmn 001-01 --until 1d -o again").exits(0);
    sandbox.publish("home", "list");
    assert_eq!(sandbox.verdict_with("last", &format!("{roaming} --revocations list")), "revoked");
    assert_eq!(
        sandbox.verdict_with("last", &format!("{roaming} --revocations list --trust again")),
        "valid"
    );
}

#[test]
fn a_backup_works_only_through_a_restore() {
    let sandbox = Sandbox::with_pkg();
    sandbox.ok("pkg backup --pkg pkg -o backup");
    sandbox.extract("pkg", "lost", "");
    sandbox.ok("pkg revoke --pkg pkg --cell 0x19b0");
    sandbox.publish("pkg", "list");
    sandbox.write("copied/ledger.sqlite", sandbox.read("backup"));
    sandbox.run("key extract --pkg copied --cell 0x19b0 -o none").exits(2).says("pkg restore");
    sandbox.run("pkg restore backup --pkg new").exits(2).says("--no-revocations");
    sandbox.run("pkg restore backup --pkg pkg --revocations list").exits(2).says("never replaced");
    sandbox
        .ok("pkg restore backup --pkg new --revocations list")
        .prints("jump ahead")
        .prints("revocation list 1: 1");
    sandbox.ok("pkg reinstate --pkg new --cell 0x19b0");
    sandbox.extract("new", "next", "");
    sandbox.publish("new", "later");
    assert_eq!(
        ["lost", "next"]
            .map(|key| sandbox.verdict_with(key, &format!("{LISTED} --revocations later"))),
        ["revoked", "valid"]
    );
}
