//! Slips that would go unnoticed, PKGs that cannot be written, and inputs that are too large.

use std::os::unix::fs::MetadataExt;

use crate::SMALL;
use crate::common::{Run, Sandbox};

impl Sandbox {
    #[track_caller]
    fn warns(&self, command: &str, warning: &str) {
        let run = self.run(&format!("{command} --strict")).exits(1).says(warning);
        assert!(!run.stderr.contains("error: "), "{}", run.stderr);
    }

    #[track_caller]
    fn is_calm(&self, command: &str) {
        self.ok(&format!("{command} --strict"));
    }

    fn bash(&self, script: &str) -> Run {
        Run::of(self.program("bash").args(["-ec", script]), b"")
    }
}

#[test]
fn a_time_with_no_pkg_key_is_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("pkg setup --pkg pkg --plmn 001-01 --lifetime 10d {SMALL}"));
    let gap = "no PKG key to issue from between";
    sandbox.is_calm("pkg rotate --pkg pkg --activate 9d --lifetime 10d");
    sandbox
        .warns("pkg rotate --pkg pkg --activate 2090-01-01T00:00:00Z", "and 2090-01-01T00:00:00Z");
    sandbox.warns("pkg check --pkg pkg", gap);
    sandbox.is_calm("pkg rotate --pkg pkg --activate 18d --lifetime 70y");
    sandbox.is_calm("pkg check --pkg pkg");
    sandbox.warns("pkg retire --pkg pkg --key-id 2", gap);
}

#[test]
fn a_since_in_the_future_is_a_warning() {
    let sandbox = Sandbox::with_pkg();
    sandbox.add_pkg("partner", "999-70", "partner.toml");
    sandbox.ok("pkg endorse --pkg pkg partner.toml --plmn 999-70 --until 1d -o roaming");
    sandbox.ok("key extract --pkg pkg --cell 0x1 -o key");
    sandbox.ok("pkg rotate --pkg pkg");
    for command in
        ["revoke --cell 0x1", "retire --key-id 1", "endorse partner.toml --withdraw", "log"]
    {
        sandbox.warns(
            &format!("pkg {command} --pkg pkg --since 2126122607"),
            "2037-05-16T21:36:47Z, in the future",
        );
        sandbox.is_calm(&format!("pkg {command} --pkg pkg --since now"));
    }
}

#[test]
fn what_the_config_says_of_a_cell_is_not_lost_in_silence() {
    let sandbox = Sandbox::with_pkg();
    sandbox.write(
        ".config/fgauth/config.toml",
        "[policy]\ncells = ['0x1-0xf']\nprofiles.macro = '300ms'\n[key.extract]\ncells = 'all.csv'",
    );
    sandbox
        .write(".config/fgauth/all.csv", "cell,profile,pci,ssb_arfcn\n0x1,macro,7,368410\n0x2,,,");
    sandbox.write("some.csv", "cell,profile\n0x1,macro");
    let replace = |options| format!("key extract --pkg pkg --replace -o key --force {options}");
    sandbox
        .warns(&replace("--cell 0x1"), "(--pci 7 --ssb-arfcn 368410) and window (--window 301ms)");
    sandbox.warns(&replace("--cells some.csv"), "(--pci 7 --ssb-arfcn 368410) that");
    for whole in ["--cell 0x1 --profile macro --pci 7 --ssb-arfcn 368410", "--cell 0x2", ""] {
        sandbox.is_calm(&replace(whole));
    }

    let warrant = "pkg warrant add --pkg pkg --from now --until 1d";
    sandbox.is_calm(&format!("{warrant} --id A --cell 0xe"));
    sandbox.warns(&format!("{warrant} --id B --cell 0xf 0x10"), "cell 0x000000010 is not among");
}

#[test]
fn what_is_expired_overdue_foreign_or_unpublished_is_a_warning() {
    let sandbox = Sandbox::with_pkg();
    sandbox.add_pkg("rival", "999-70", "rival.toml");
    let (check, show) =
        ("pkg check --pkg pkg", |file| format!("key show {file} --trust anchor.toml"));
    sandbox.ok("key extract --pkg pkg --cell 0x1 -o key");
    sandbox.ok("pkg endorse --pkg pkg rival.toml --plmn 999-70 --until 1d -o roaming");
    sandbox.ok("pkg revocations --pkg pkg -o list");
    sandbox.is_calm(&show("key roaming list anchor.toml"));
    sandbox.is_calm(check);

    sandbox.ok("pkg revocations --pkg rival -o theirs");
    sandbox.ok("pkg endorse --pkg rival anchor.toml --plmn 001-01 --until 1d -o endorsed");
    for foreign in ["theirs", "endorsed", "rival.toml"] {
        sandbox.warns(&show(foreign), "is of another PKG");
    }
    sandbox.ok("pkg rotate --pkg pkg");
    for change in ["revoke --cell 0x1", "retire --key-id 1", "endorse rival.toml --withdraw"] {
        sandbox.ok(&format!("pkg {change} --pkg pkg"));
        sandbox.warns(check, "is unpublished");
        sandbox.ok("pkg revocations --pkg pkg -o list --force");
        sandbox.is_calm(check);
    }
    sandbox.ok("pkg export --pkg pkg -o anchor.toml --force");
    sandbox.warns(&show("key"), "1 key is from a retired PKG key");

    sandbox.ok("key extract --pkg pkg --cell 0x2 -o brief --lifetime 2s");
    sandbox.ok("pkg revocations --pkg pkg -o list --force --next-update 2s");
    std::thread::sleep(std::time::Duration::from_millis(2100));
    sandbox.warns(&show("brief"), "1 key is expired");
    sandbox.warns(&show("list"), "overdue");
    sandbox.warns(check, "revocation list 5 is overdue");
}

#[test]
fn a_pkg_that_cannot_be_written_is_read_whole() {
    let sandbox = Sandbox::with_pkg();
    // While a reader is there, commits stay in the write-ahead log.
    let reader = rusqlite::Connection::open(sandbox.path("pkg/ledger.sqlite")).unwrap();
    reader.execute_batch("SELECT count(*) FROM records").unwrap();
    sandbox.ok("pkg revoke --pkg pkg --cell 0x1");
    sandbox
        .bash("cp -r pkg live; cp -r pkg logged; rm logged/*-shm; test -s logged/*-wal")
        .exits(0);
    drop(reader);
    let binary = env!("CARGO_BIN_EXE_fgauth");
    let prepare = "cp -r pkg 'a?b%41'; chmod -R a+rX,a-w pkg live logged a?b*; chmod 777 .";
    sandbox.bash(&format!("{prepare}; ln {binary} fgauth || cp {binary} .")).exits(0);

    // Root may write anywhere.
    let is_root = sandbox.path("pkg").metadata().unwrap().uid() == 0;
    let user = if is_root { "setpriv --reuid=65534 --regid=65534 --clear-groups" } else { "" };
    for (n, dir) in ["pkg", "live", "logged", "a?b%41"].into_iter().enumerate() {
        let run = |command: &str| sandbox.bash(&format!("{user} ./fgauth --no-config {command}"));
        let read = |command: &str| run(&format!("pkg {command} --pkg '{dir}'")).exits(0);
        read("show").prints("1 revoked");
        read("log").prints("revoked the keys");
        read("check").prints("intact: 3 records");
        read("warrant list");
        read("export -o -").prints("fgauth-anchor");
        read(&format!("backup -o backup{n}"));
        for (m, source) in [dir.into(), format!("backup{n}")].iter().enumerate() {
            run(&format!("pkg restore '{source}' --pkg new{n}{m} --no-revocations")).exits(0);
            run(&format!("pkg show --pkg new{n}{m}")).exits(0).prints("1 revoked");
        }
        run(&format!("key extract --pkg '{dir}' --cell 0x2 -o key")).exits(2).says("may write");
    }
    sandbox.bash("chmod -R u+w pkg live logged a?b*").exits(0);
}

#[test]
fn a_table_or_bundle_that_memory_cannot_hold_is_refused() {
    let sandbox = Sandbox::with_pkg();
    let capped =
        |command: &str| sandbox.bash(&format!("ulimit -v 500000; fgauth {command}")).exits(2);
    let extract = "key extract --pkg pkg --cells cells.csv -o bundle";
    sandbox.write("cells.csv", "cell\n".to_owned() + &"0x1\n".repeat(4_999_999));
    capped(extract).says("686 MiB of memory");
    sandbox.write("cells.csv", "cell\n0x1\n\n0x2".to_owned() + &",".repeat(2 << 20));
    capped(extract).says("line 4: a row is over the limit");

    sandbox.write("bundle", "# text\n".repeat(10_000));
    let bundle = std::fs::File::options().append(true).open(sandbox.path("bundle")).unwrap();
    bundle.set_len(160 << 20).unwrap();
    capped("key show bundle").says("480 MiB of memory");
}
