//! Slips that would cost a file or a key, or that would pass for success.

use crate::common::{Run, Sandbox};
use crate::packets::{SIB1_HEX, broadcasts};

#[test]
fn no_output_replaces_a_file_that_its_command_reads() {
    let sandbox = Sandbox::with_pkg();
    sandbox.write("in", broadcasts([0]));
    sandbox.write("words", "a passphrase");
    sandbox.write("c.toml", "pkg = 'pkg'\npassphrase-file = 'words'");
    sandbox.ok("key extract --pkg pkg --cell 0x19b0 -o key");
    sandbox.ok("suci keygen --scheme a -o hn.pem");
    sandbox.write("kgnb", "11".repeat(32));
    for (command, file) in [
        ("sib1 verify in --trust anchor.toml --annotate", "in"),
        ("sib1 verify in --trust anchor.toml --report", "anchor.toml"),
        ("sib1 sign sib1.hex --key key -o", "key"),
        ("pkg revocations --config c.toml -o", "words"),
        ("pkg export --config c.toml -o", "c.toml"),
        ("suci export --key 1=hn.pem --for ueransim -o", "hn.pem"),
        ("pdcp derive --key-file kgnb --cipher nea2 -o", "kgnb"),
    ] {
        let before = sandbox.read(file);
        sandbox.run(&format!("{command} ./{file} --force")).exits(2).says("both name");
        assert_eq!(sandbox.read(file), before, "{command}");
    }
    for command in ["sib1 verify in --trust anchor.toml", "sib1 inspect in", "attach audit in"] {
        sandbox.run(&format!("{command} --report - --annotate -")).exits(2).says("both name");
    }
    sandbox.ok("sib1 sign in -o in --force --pkg pkg");
    sandbox.ok("sib1 verify in --trust anchor.toml");
}

fn shell(sandbox: &Sandbox, script: &str) -> Run {
    Run::of(sandbox.program("bash").args(["-c", script]), b"")
}

#[test]
fn no_output_replaces_a_file_that_is_read_through_stdin_or_a_directory() {
    let sandbox = Sandbox::with_pkg();
    sandbox.write("in", broadcasts([0]));
    sandbox.write("kgnb", "11".repeat(32));
    sandbox.write("cells.csv", "cell\n0x19b0\n");
    sandbox.write("dir/signed", "an earlier result");
    sandbox.ok("key extract --pkg pkg --cell 0x19b0 -o dir/key");
    sandbox.ok("key request --cell 0x19b0 --secret secret -o dir/request");
    sandbox.ok("suci keygen --scheme a -o dir/curve25519-1.key");
    sandbox.ok("hors keygen --keys 1 -o hors --public pub");
    let hnet = "dir/curve25519-1.key";
    sandbox.write(hnet, sandbox.text(hnet) + "# so that an export would change it\n");
    for (command, file) in [
        ("sib1 verify - --trust anchor.toml --report in < in", "in"),
        ("sib1 verify in --trust - --annotate anchor.toml < anchor.toml", "anchor.toml"),
        ("sib1 sign - --pkg pkg -o in < in", "in"),
        ("hors export --key - -o hors < hors", "hors"),
        ("hors sign - --key hors -o in < in", "in"),
        ("pdcp derive --key-file - --cipher nea2 -o kgnb < kgnb", "kgnb"),
        (&format!("suci export --key - --for ueransim -o {hnet} < {hnet}"), hnet),
        (&format!("suci export --key {hnet} --for open5gs --out-dir dir"), hnet),
        ("sib1 sign sib1.hex --key dir -o dir/key", "dir/key"),
        ("key extract --pkg pkg --cells cells.csv --requests dir -o dir/request", "dir/request"),
    ] {
        let before = sandbox.read(file);
        shell(&sandbox, &format!("fgauth {command} --force")).exits(2).says("is also read");
        assert_eq!(sandbox.read(file), before, "{command}");
    }
    // Neither a file that merely lies in the directory is read, nor a stdin that nothing names.
    shell(&sandbox, "fgauth sib1 sign sib1.hex --key dir -o dir/signed --force < dir/signed")
        .exits(0);
}

#[test]
fn no_name_or_argument_steers_the_terminal_or_forges_a_line() {
    const NAME: &str = "a\x1b[2J\x07\u{9b}\x7f\u{202e}\r\nforged";
    let sandbox = Sandbox::with_pkg();
    let named = |suffix: &str| format!("{NAME}{suffix}");
    sandbox.write(&named(".pcap"), broadcasts([0]));
    sandbox.write(&named(".toml"), "pkg = \"\\u009b\\nforged\"");
    for command in [
        "@",
        "sib1 verify --@",
        "sib1 verify x --skew @",
        "sib1 verify x --engine @",
        "sib1 verify @ --trust anchor.toml",
        "sib1 verify @.pcap --trust anchor.toml",
        "sib1 verify @.pcap --trust anchor.toml --csv",
        "sib1 inspect @.pcap",
        "sib1 sign @.pcap --pkg pkg -o @.signed --force",
        "config show --config @.toml",
        "hors keygen --keys 1 -o @.key --public @.pub --force",
        "suci keygen --scheme a -o @.pem --force",
        "suci inspect @.pem",
        "suci export --key @.pem --for open5gs --out-dir @.dir --force",
        "pkg backup --pkg pkg -o @.backup --force",
    ] {
        for json in
            [None, Some("--json")].into_iter().take(2 - usize::from(command.contains("csv")))
        {
            let words = command.split(' ').map(|word| word.replace('@', NAME));
            let run = Run::of(sandbox.command("").args(json).args(words), b"");
            let printed = run.stdout + &run.stderr;
            let is_raw = |c: char| c != '\n' && c.is_control() || c == '\u{202e}';
            assert!(!printed.contains(is_raw) && !printed.contains("\nforged"), "{printed:?}");
            assert!(printed.contains(r"\nforged") || command.contains("export"), "{printed:?}");
        }
    }
    let run = Run::of(sandbox.command("sib1 verify x --skew").arg("1\x1b[0m\n2"), b"");
    run.exits(2).says(r"invalid value '1\u{1b}[0m\n2' for '--skew <DURATION>': `1\u{1b}[0m\n2` is");
}

#[test]
fn under_a_gigabyte_nothing_aborts() {
    let sandbox = Sandbox::new();
    sandbox.synth("in", "duration = '2m'\n[[cell]]\ncell = '0x1'\nsigned = false\ncount = 8");
    sandbox.add_pkg("pkg", "001-01", "anchor.toml");
    sandbox.write("supis", "001-01-0123456789\n".repeat(10_000));
    let tables = |count| format!("a = [{}]\n", "{a=1},".repeat(count));
    sandbox.write("config", tables(690_000));
    sandbox.write("list", format!("[sib1.verify]\ncell = [{}]", "1,".repeat(300_001)));
    sandbox.write("scenario", tables(1_000_000));
    sandbox.write("key", "format = 'fgauth-hors-private-key'\n".to_owned() + &tables(1_000_000));
    for (command, status, text) in [
        ("sib1 verify in.pcap --trust anchor.toml --threads 1024", 1, "FAILED: 6000 of 6000"),
        ("suci conceal - --null --threads 1024 < supis | wc -l", 0, "10000"),
        ("config show --config config", 2, "over the limit of 100000 tables"),
        ("config show --config list", 2, "over the limit of 300000 values"),
        ("sib1 synth scenario -o out", 2, "which cannot be had"),
        ("hors sign supis --key key -o sig", 2, "which cannot be had"),
    ] {
        let run = shell(&sandbox, &format!("ulimit -v 1000000; fgauth {command} 2>&1"));
        run.exits(status).prints(text);
    }
}

#[test]
fn a_configs_force_is_for_its_own_file() {
    let sandbox = Sandbox::with_pkg();
    sandbox.write("c.toml", "['pkg.export']\nout = 'anchor.toml'\nforce = true");
    sandbox.ok("pkg export --pkg pkg --config c.toml");
    sandbox.run("pkg export --pkg pkg --config c.toml -o sib1.hex").exits(2).says("already exists");
}

#[test]
fn a_flag_that_would_do_nothing_or_harm_is_refused() {
    let sandbox = Sandbox::with_pkg();
    let fingerprint = "0".repeat(32);
    for (command, cause) in [
        (&*format!("key extract --pkg pkg --cells c -o k --fingerprint {fingerprint}"), "--cells"),
        ("pkg rotate --pkg pkg --activate 30", "which has passed"),
        ("--json sib1 inspect sib1.hex --csv", "exclude each other"),
    ] {
        sandbox.run(command).exits(2).says(cause);
    }
}

#[test]
fn a_second_annotation_replaces_the_first() {
    let sandbox = Sandbox::with_pkg();
    sandbox.add_pkg("other", "999-70", "other.toml");
    sandbox.write("in", broadcasts([0]));
    sandbox.ok("sib1 sign in -o signed --pkg pkg");
    sandbox.run("sib1 verify signed --trust other.toml --annotate once").exits(1);
    sandbox.ok("sib1 verify once --trust anchor.toml --annotate twice");
    sandbox.ok("sib1 verify signed --trust anchor.toml --annotate direct");
    assert_eq!(sandbox.read("twice"), sandbox.read("direct"));
}

#[test]
fn a_mib_that_may_be_a_neighbours_is_not_signed() {
    let sandbox = Sandbox::with_pkg();
    for (lines, covered) in [("0a0606 0a0602 S S", 0), ("0a0606 S 0a0602 S S", 3)] {
        sandbox.write("in", lines.replace('S', SIB1_HEX).replace(' ', "\n"));
        let run = sandbox.ok("sib1 sign in -o out --force --pkg pkg --json");
        assert_eq!(run.summary()["mib_covered"], covered, "{lines}");
    }
}

#[test]
fn a_reader_of_the_ledger_does_not_hold_up_a_new_passphrase() {
    let sandbox = Sandbox::with_pkg();
    let reader = rusqlite::Connection::open(sandbox.path("pkg/ledger.sqlite")).unwrap();
    reader.execute_batch("BEGIN; CREATE TEMP TABLE seen AS SELECT * FROM records;").unwrap();
    sandbox.ok("pkg passphrase --pkg pkg --no-passphrase").says("is reading the ledger");
}

#[test]
fn a_partner_goes_by_its_fingerprint_in_every_record() {
    let sandbox = Sandbox::with_pkg();
    sandbox.add_pkg("other", "999-70", "other.toml");
    let endorse =
        |more: &str| sandbox.ok(&format!("pkg endorse --pkg pkg other.toml --json {more}"));
    let partner = sandbox.ok("key show other.toml --json").column("anchor", "fingerprint");
    assert_eq!(endorse("--plmn 999-70 --until 1d -o e").column("endorsement", "partner"), partner);
    assert_eq!(endorse("--withdraw").column("withdraw", "partner"), partner);
    assert_eq!(sandbox.ok("pkg log --pkg pkg --json").column("endorse", "partner"), partner);
}

#[test]
fn f1ap_beside_mac_is_carried_over() {
    let sandbox = Sandbox::new();
    let mut both = Vec::new();
    for (index, kind) in ["mac", "f1ap"].iter().enumerate() {
        let Some(()) = sandbox.fetch(&format!("srsproj-2024-03-gnb_{kind}.pcap")) else { return };
        let Some(_) = sandbox.tshark(&format!("-r in -F pcapng -w {index}")) else { return };
        both.extend(sandbox.read(&index.to_string()));
    }
    sandbox.write("both", both);
    let plmn = sandbox.ok("sib1 inspect both --json").records("cell")[0]["plmns"][0].clone();
    sandbox.add_pkg("pkg", plmn.as_str().unwrap(), "anchor.toml");
    let summary = sandbox.ok("sib1 sign both -o out --pkg pkg --json").summary();
    let count = |field: &str| summary[field].as_u64().unwrap();
    assert!(count("in_f1ap") > 0 && count("signed") > 0);
    assert_eq!(count("in_f1ap") + count("signed"), count("sib1"));
}

#[test]
fn what_is_past_a_limit_is_refused_in_little_memory() {
    let sandbox = Sandbox::with_pkg();
    for (name, mebibytes) in [("large", 400), ("huge", 600)] {
        std::fs::File::create(sandbox.path(name)).unwrap().set_len(mebibytes << 20).unwrap();
    }
    sandbox.write("rows", "\n".repeat(5_000_001));
    for (command, cause) in [
        ("sib1 verify sib1.hex --trust large", "neither text nor"),
        ("key show huge", "over the limit of 512 MiB"),
        ("config show --config large", "over the limit of 4 MiB"),
        ("key extract --pkg pkg --cells rows -o keys", "over 5000000 lines"),
        ("sib1 inspect - < <(yes 00 | tr -d '\\n' | gzip -1)", "longer than 1 MiB"),
    ] {
        shell(&sandbox, &format!("ulimit -v 400000; fgauth {command}")).exits(2).says(cause);
    }
}
