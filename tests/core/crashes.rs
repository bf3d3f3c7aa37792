//! Kills, races and a full disk: no number twice, no key outside the ledger, and a clean check.

use std::collections::BTreeSet;
use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::common::{Run, Sandbox};

/// Runs commands and kills each at a random moment of what a whole run takes.
struct Killer {
    random: fastrand::Rng,
    /// Follows the length of a run, however busy the machine is.
    span: Duration,
    killed: u32,
    finished: u32,
}

impl Killer {
    fn new(sandbox: &Sandbox, first: &str) -> Self {
        let start = Instant::now();
        sandbox.ok(first);
        Self { random: fastrand::Rng::with_seed(4), span: start.elapsed(), killed: 0, finished: 0 }
    }

    fn run(&mut self, sandbox: &Sandbox, arguments: &str) {
        let mut child = sandbox
            .command(arguments)
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        std::thread::sleep(self.span.mul_f64(self.random.f64()));
        child.kill().unwrap();
        let output = child.wait_with_output().unwrap();
        match output.status.code() {
            None => (self.killed, self.span) = (self.killed + 1, self.span.mul_f64(1.04)),
            Some(0) => (self.finished, self.span) = (self.finished + 1, self.span.mul_f64(0.85)),
            Some(_) => panic!("{arguments}: {}", String::from_utf8_lossy(&output.stderr)),
        }
    }

    /// Whether to go on. Some runs have to finish, or the kills might all have come too early.
    fn wants(&self, kills: u32) -> bool {
        self.killed < kills || self.finished < 2
    }
}

/// Checks the ledger against every key in `keys/`, drafts included, and gives their number.
fn audit(sandbox: &Sandbox) -> usize {
    sandbox.ok("pkg check --pkg pkg --strict");
    let log = sandbox.ok("pkg log --pkg pkg --json");
    let logged: BTreeSet<_> =
        log.column("key", "cell").into_iter().zip(log.column("key", "seq")).collect();
    assert_eq!(logged.len(), log.records("key").len(), "the ledger has a number twice");
    let mut found = BTreeSet::new();
    for file in sandbox.path("keys").read_dir().unwrap() {
        // A draft may end in the middle of a key, and then that key has not left.
        for key in std::fs::read_to_string(file.unwrap().path())
            .unwrap()
            .split("[[key]]")
            .skip(1)
            .filter(|key| key.contains("secret"))
        {
            let field = |name: &str| {
                key.split(name).nth(1).unwrap().lines().next().unwrap().trim_matches('"').to_owned()
            };
            let name = (field("cell = "), field("seq = "));
            assert!(logged.contains(&name), "{name:?} is not in the ledger");
            assert!(found.insert(name), "a number was issued twice");
        }
    }
    found.len()
}

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::with_pkg();
    std::fs::create_dir(sandbox.path("keys")).unwrap();
    sandbox.write("cells.csv", "cell\n0x1\n0x2\n0x3\n");
    sandbox
}

fn extraction(name: impl std::fmt::Display, number: u32) -> String {
    format!(
        "key extract --pkg pkg {} -o keys/{name}-{number}",
        if number.is_multiple_of(2) { "--cell 0x1" } else { "--cells cells.csv" }
    )
}

#[test]
fn five_hundred_kills_during_extraction() {
    let sandbox = sandbox();
    let mut killer = Killer::new(&sandbox, &extraction("first", 0));
    while killer.wants(500) {
        killer.run(&sandbox, &extraction("key", killer.killed + killer.finished));
    }
    assert!(audit(&sandbox) > killer.finished as usize);
}

#[test]
fn eight_extractors_at_once_and_backups_meanwhile() {
    let sandbox = &sandbox();
    std::thread::scope(|scope| {
        for extractor in 0..8 {
            scope.spawn(move || {
                (0..12).for_each(|number| drop(sandbox.ok(&extraction(extractor, number))))
            });
        }
        for number in 0..4 {
            sandbox.ok(&format!("pkg backup --pkg pkg -o backup{number}"));
            sandbox
                .ok(&format!("pkg restore backup{number} --pkg restored{number} --no-revocations"));
            sandbox.ok(&format!("pkg check --pkg restored{number}"));
        }
    });
    assert_eq!(audit(sandbox), 8 * (6 + 6 * 3));
}

/// A limit on the size of files fails each write in turn, as a disk does that fills up.
#[test]
fn a_full_disk() {
    let sandbox = sandbox();
    sandbox.write(
        "cells.csv",
        format!("cell_decimal\n{}", (1..=200).map(|cell| format!("{cell}\n")).collect::<String>()),
    );
    let mut statuses = BTreeSet::new();
    for kibibytes in (0..160).step_by(4) {
        let script = format!(
            "trap '' XFSZ; ulimit -f {kibibytes}; fgauth {}",
            extraction("key", 2 * kibibytes + 1)
        );
        let run = Run::of(sandbox.program("bash").args(["-c", &script]), b"");
        assert!(run.status == Some(0) || run.stderr.contains("hint: "), "{}", run.stderr);
        statuses.extend(run.status);
    }
    assert_eq!(statuses, [0, 2].into());
    assert_eq!(audit(&sandbox) % 200, 0);
}

#[test]
fn kills_during_rotation() {
    let sandbox = sandbox();
    let mut killer = Killer::new(&sandbox, "pkg rotate --pkg pkg");
    while killer.wants(25) {
        killer.run(&sandbox, "pkg rotate --pkg pkg");
        sandbox.ok(&extraction("key", 2 * (killer.killed + killer.finished)));
    }
    audit(&sandbox);
    sandbox.ok("pkg export --pkg pkg -o anchor.toml --force");
    let keys: Vec<_> = (1..=killer.killed + killer.finished)
        .map(|number| format!("keys/key-{}", 2 * number))
        .collect();
    sandbox.ok(&format!("key show --trust anchor.toml {}", keys.join(" ")));
}

#[test]
fn kills_during_resealing() {
    let sandbox = sandbox();
    sandbox.write("words", "a passphrase");
    let reseal = |sealed| {
        format!(
            "pkg passphrase --pkg pkg --passphrase-file words {}",
            if sealed { "--no-passphrase" } else { "--new-passphrase-file words" }
        )
    };
    let sealed = || sandbox.ok("pkg show --pkg pkg --json").records("pkg")[0]["sealed"] == true;
    let mut killer = Killer::new(&sandbox, &reseal(false));
    while killer.wants(12) {
        killer.run(&sandbox, &reseal(sealed()));
    }
    sandbox.ok(&reseal(true));
    sandbox.ok(&extraction("key", 0));
    sandbox.ok("key show keys/key-0 --trust anchor.toml");
    audit(&sandbox);
}

#[test]
fn kills_during_restore() {
    let sandbox = sandbox();
    sandbox.ok("pkg backup --pkg pkg -o backup");
    let restore = |dir: u32| format!("pkg restore backup --pkg restored{dir} --no-revocations");
    let (mut killer, mut numbers) = (Killer::new(&sandbox, &restore(9999)), BTreeSet::new());
    while killer.wants(20) {
        let dir = killer.killed + killer.finished;
        killer.run(&sandbox, &restore(dir));
        // Either the PKG is there and whole, or nothing is in the way of another try.
        let again = sandbox.run(&restore(dir));
        assert!(
            again.status == Some(0) || again.stderr.contains("already holds a PKG"),
            "{}",
            again.stderr
        );
        sandbox.ok(&format!("pkg check --pkg restored{dir}"));
        let seq = sandbox
            .ok(&format!("key extract --pkg restored{dir} --cell 0x1 -o keys/{dir} --json"))
            .column("key", "seq");
        assert!(
            numbers.insert(seq.concat().parse::<u32>().unwrap())
                && numbers.first() > Some(&10_000_000)
        );
    }
}

#[test]
fn kills_during_archiving() {
    let sandbox = sandbox();
    sandbox.write("in", crate::packets::broadcasts([0]));
    let archive = |file: u32| format!("pkg archive --pkg pkg -o archive{file}");
    let expired_key = || sandbox.ok("sib1 sign in -o /dev/null --pkg pkg");
    expired_key();
    let (mut killer, mut runs) = (Killer::new(&sandbox, &archive(0)), 1);
    while killer.wants(20) {
        expired_key();
        killer.run(&sandbox, &archive(runs));
        runs += 1;
    }
    sandbox.ok("pkg check --pkg pkg --archive archive0");
    let archives: String = (0..runs)
        .filter(|file| sandbox.path(&format!("archive{file}")).exists())
        .map(|file| format!(" --archive archive{file}"))
        .collect();
    let numbers = |options: &str| {
        sandbox.ok(&format!("pkg log --pkg pkg --json{options}")).column("key", "seq")
    };
    assert_eq!(
        numbers(&archives).into_iter().chain(numbers("")).collect::<BTreeSet<_>>().len(),
        runs as usize
    );
}

/// The sample's ledger has version 1 and no passphrase, so most of a run is its upgrade.
#[test]
fn kills_and_a_full_disk_during_the_upgrade() {
    let add = "pkg station add a --pkg pkg --cell 0x19b0 --server a.test:1 -o token --force";
    let fresh = || crate::stored::samples("split-v2");
    let log = fresh().ok("pkg log --pkg pkg").stdout;
    let goes_on = |sandbox: &Sandbox| {
        sandbox.ok("pkg check --pkg pkg --archive keys.archive");
        assert!(sandbox.ok("pkg log --pkg pkg").stdout.starts_with(&log));
        sandbox.ok(add);
        sandbox.ok("pkg check --pkg pkg");
    };
    let mut killer = Killer::new(&fresh(), add);
    while killer.wants(20) {
        let sandbox = fresh();
        killer.run(&sandbox, add);
        goes_on(&sandbox);
    }
    // This stops it in the middle of its commit, a page further each time.
    let mut outcomes = BTreeSet::new();
    for kibibytes in (32..96).step_by(4) {
        let (sandbox, script) = (fresh(), format!("ulimit -c 0 -f {kibibytes}; fgauth {add}"));
        outcomes
            .insert(Run::of(sandbox.program("bash").args(["-c", &script]), b"").status == Some(0));
        goes_on(&sandbox);
    }
    assert_eq!(outcomes, [false, true].into());
}

#[test]
fn kills_while_stations_are_added_and_removed() {
    let sandbox = sandbox();
    sandbox.write("cells.csv", "cell,station\n0x1,a\n0x2,a\n0x3,b\n");
    let add = "pkg station add --pkg pkg --cells cells.csv --server a.test:1 --out-dir tokens";
    let mut killer = Killer::new(&sandbox, add);
    while killer.wants(40) {
        let status = sandbox.ok("pkg station list --pkg pkg --json").column("station", "status");
        killer.run(
            &sandbox,
            if status[0] == "removed" { add } else { "pkg station remove a --pkg pkg" },
        );
    }
    sandbox.ok("pkg check --pkg pkg");
    let log = sandbox.ok("pkg log --pkg pkg --json");
    let removals = log.records("station-remove").len();
    assert!(removals > 0 && log.records("revoke").len() == 2 * removals);
    assert!(log.column("station", "station").chunks(2).all(|both| both == ["a", "b"]));
}
