//! The config file: where it is found, and how it gives way to flags.

use crate::common::{Run, Sandbox};

#[test]
fn keys_are_flags_with_paths_relative_to_the_file() {
    let sandbox = Sandbox::new();
    sandbox.write("lab/lab.toml", include_str!("../../configs/lab.toml"));
    sandbox.write("sib1.hex", crate::packets::SIB1_HEX);
    let run = |command: &str| sandbox.run(&format!("--config lab/lab.toml {command}"));
    run("pkg setup").exits(0);
    run("pkg export").exits(0);
    run("key extract --cell 0x19b0 -o cell.key").exits(0);
    assert!(
        sandbox.path("lab/pkg").exists()
            && sandbox.path("lab/anchor.toml").exists()
            && sandbox.path("cell.key").exists()
    );
    // --key excludes the config's `pkg`, which gives way.
    run("sib1 sign sib1.hex -o signed --key cell.key --window 60s").exits(0);
    run("sib1 verify signed").exits(0);
    // A flag replaces the whole list.
    sandbox.add_pkg("rival", "001-01", "rival.toml");
    run("sib1 verify signed --trust rival.toml").exits(1).prints("bad-signature");
    run("config show")
        .exits(0)
        .prints("from --config")
        .prints("sib1.verify.trust = [\"lab/anchor.toml\"]");
}

#[test]
fn a_suci_key_is_relative_to_the_file_only_if_it_came_from_there() {
    let sandbox = Sandbox::new();
    sandbox.write("lab/c.toml", "[suci.conceal]\nkey = 'hn.pem'\n[suci.deconceal]\nkey = 'x'");
    sandbox.ok("suci keygen --scheme a -o lab/hn.pem");
    sandbox.ok("suci keygen --scheme b -o hn.pem");
    let conceal = "suci conceal 001-01-0123456789 --config lab/c.toml";
    sandbox.ok(conceal).prints("suci-0-001-01-0-1-1-");
    sandbox.ok(&format!("{conceal} --key hn.pem")).prints("suci-0-001-01-0-2-1-");
    // After `--` the word is no flag.
    sandbox.run(&format!("{conceal} -- --key")).exits(2).prints("suci-0-001-01-0-1-1-");
}

#[test]
fn the_working_directory_has_no_say() {
    let sandbox = Sandbox::new();
    for name in ["config.toml", "fgauth.toml", "fgauth/config.toml", "flag.toml", "variable.toml"] {
        sandbox.write(name, "");
    }
    let chosen = |arguments: &str, variable: &str| {
        let run = Run::of(
            sandbox
                .command(&format!("config show --json {arguments}"))
                .env("FGAUTH_CONFIG", variable),
            b"",
        );
        run.exits(0).column("config", "chosen_by").concat()
    };
    assert_eq!(chosen("", ""), "null");
    sandbox.write(".config/fgauth/config.toml", "");
    assert_eq!(chosen("", ""), "the user's config directory");
    assert_eq!(chosen("", "variable.toml"), "FGAUTH_CONFIG");
    assert_eq!(chosen("--config flag.toml", "variable.toml"), "--config");
    assert_eq!(chosen("--no-config", "variable.toml"), "null");
    sandbox.run("config show --config missing.toml").exits(2).says("missing.toml");
}

#[test]
fn a_mistake_is_named_with_its_line_whichever_command_runs() {
    let sandbox = Sandbox::new();
    for (text, cause, hint) in [
        ("[sib1.verify]\nskwe = \"5ms\"", "line 2: unknown key `skwe` in [sib1.verify]", "`skew`"),
        ("\n[sib1.verfy]", "line 2: unknown table [sib1.verfy]", "[sib1.verify]"),
        ("passphrase_file = \"x\"", "line 1: unknown key", "`passphrase-file`"),
        ("[sib1.verify]\nskew = 50", "line 2: `skew` is not valid", "200ms"),
        ("[sib1.verify]\nengine = \"fast\"", "line 2", "fourqlib"),
        ("[sib1.verify]\ncsv = \"yes\"", "line 2", "true or false"),
        ("[sib1.verify]\nskew = 50ms", "line 2", "quotes"),
        ("[policy]\nmax_lifetime = \"1m\"", "line 2", "`max-lifetime`"),
        ("[policy]\ncells = [\"0x2-0x1\"]", "line 2", "backwards"),
    ] {
        sandbox.write("config.toml", text);
        let run = sandbox
            .run("sib1 inspect - --config config.toml --json")
            .exits(2)
            .says(cause)
            .says(hint);
        let lines: Vec<_> =
            run.records("error").iter().map(|error| error["line"].clone()).collect();
        assert_eq!(lines, [text.lines().count()]);
    }
    sandbox.ok("sib1 verify --help --config config.toml").prints("Exit status");
}

#[test]
fn toml_numbers_keep_their_base() {
    let sandbox = Sandbox::with_pkg();
    // In decimal this has nine digits, which on the command line would be ambiguous.
    sandbox.write(
        "config.toml",
        "pkg = \"pkg\"\n[pkg.check]\nstrict = true\n[key.extract]\ncell = 0x10000000\nseq = 0x10\njson = true",
    );
    let run = sandbox.ok("key extract -o cell.key --config config.toml");
    assert_eq!([run.column("key", "cell"), run.column("key", "seq")], [["0x010000000"], ["16"]]);
}

#[test]
fn a_long_list_is_shown_whole_and_widens_no_other_row() {
    let sandbox = Sandbox::new();
    let cells: String = (0..10_000).map(|cell| format!("\"{cell:#011x}\",")).collect();
    sandbox.write("config.toml", format!("pkg = \"/pkg\"\n[policy]\ncells = [{cells}]"));
    sandbox
        .ok("config show --config config.toml")
        .prints("pkg = \"/pkg\"  # line 1\n")
        .prints("\"0x00000270f\"]  # line 3\n");
}
