//! Kills and a full disk: no number twice, no revocation lost, and nobody has to step in.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::common::{Sandbox, shared};
use crate::{NORTH, PATIENCE, SOUTH, Service, eventually};

const RENEW: &str = "key renew --state north --out-dir keys";
const LIST: &str = "public/revocations.toml";

/// Waits for a random part of what a step takes, which it learns however busy the machine is.
struct Timing {
    random: fastrand::Rng,
    span: Duration,
    early: u32,
    late: u32,
}

impl Timing {
    fn new(seed: u64) -> Self {
        let span = Duration::from_millis(30);
        Self { random: fastrand::Rng::with_seed(seed), span, early: 0, late: 0 }
    }

    /// Gives back at a random moment of the run of `client`.
    fn wait(&mut self, client: &mut Service) {
        std::thread::sleep(self.span.mul_f64(self.random.f64()));
        if client.child.try_wait().unwrap().is_none() {
            (self.early, self.span) = (self.early + 1, self.span.mul_f64(1.05).min(PATIENCE / 20));
        } else {
            (self.late, self.span) = (self.late + 1, self.span.mul_f64(0.8));
        }
    }

    /// Some runs have to finish, or the kills might all have come too early.
    fn wants(&self, kills: u32) -> bool {
        assert!(self.early + self.late < 10 * kills, "the kills miss");
        self.early < kills || self.late < 2
    }
}

/// Every key that was ever seen installed, by cell and number.
#[derive(Default)]
struct Seen(BTreeMap<(&'static str, u32), String>);

impl Seen {
    fn look(&mut self, sandbox: &Sandbox) {
        for cell in NORTH {
            let Ok(text) = std::fs::read_to_string(sandbox.path(&format!("keys/{cell}.key")))
            else {
                continue;
            };
            let seq = sandbox.seq(cell);
            assert!(self.0.keys().all(|&(other, old)| other != cell || old <= seq), "it went back");
            assert_eq!(
                *self.0.entry((cell, seq)).or_insert(text.clone()),
                text,
                "one number twice"
            );
        }
    }

    fn audit(mut self, sandbox: &Sandbox, address: &str) {
        // The cells may have had too many keys for the moment.
        eventually(|| sandbox.run(&format!("{RENEW} --server {address}")).status == Some(0));
        self.look(sandbox);
        assert_eq!(sandbox.names("north"), ["anchor.toml", "lock", "station.toml"]);
        sandbox.ok("pkg check --pkg pkg");
        let keys = sandbox.ok("pkg log --pkg pkg --json").records("key");
        let names: BTreeSet<_> = keys
            .iter()
            .map(|key| (key["cell"].as_str().unwrap(), key["seq"].as_u64().unwrap() as u32))
            .collect();
        let requests: BTreeSet<_> = keys.iter().map(|key| key["request"].to_string()).collect();
        assert_eq!((names.len(), requests.len()), (keys.len(), keys.len()));
        assert!(self.0.len() > 2 && self.0.keys().all(|name| names.contains(name)));
    }
}

#[test]
fn a_station_is_killed_while_it_renews() {
    let sandbox = Sandbox::with_pkg();
    let (_server, address) = sandbox.serve("--lifetime 2s");
    sandbox.enrol("north", &NORTH, &address);
    let (mut timing, mut seen) = (Timing::new(1), Seen::default());
    while timing.wants(150) {
        timing.wait(&mut sandbox.service(RENEW));
        seen.look(&sandbox);
    }
    seen.audit(&sandbox, &address);
}

#[test]
fn the_server_is_killed_while_it_issues_and_publishes() {
    const OPTIONS: &str = "--lifetime 2s --publish public";
    let sandbox = Sandbox::with_pkg();
    let (mut server, mut address) = sandbox.serve(OPTIONS);
    sandbox.enrol("north", &NORTH, &address);
    let (mut timing, mut seen, mut last_list) = (Timing::new(2), Seen::default(), 0);
    let mut revoked = Vec::new();
    while timing.wants(100) {
        if timing.random.u8(..4) == 0 {
            revoked.push(format!("{:#011x}", revoked.len() + 1));
            sandbox.ok(&format!("pkg revoke --pkg pkg --cell {}", revoked.last().unwrap()));
        }
        let mut station = sandbox.service(&format!("{RENEW} --server {address}"));
        timing.wait(&mut station);
        drop(server);
        eventually(|| station.child.try_wait().unwrap().is_some());
        seen.look(&sandbox);

        (server, address) = sandbox.serve(OPTIONS);
        let number = sandbox.field(LIST, "number").parse().unwrap();
        assert!(std::mem::replace(&mut last_list, number) < number);
        assert!(revoked.iter().all(|cell| sandbox.text(LIST).contains(cell)));
    }
    seen.audit(&sandbox, &address);
}

#[test]
fn either_side_is_killed_during_enrolment() {
    let sandbox = Sandbox::with_pkg();
    let ((mut server, mut address), mut timing) = (sandbox.serve(""), Timing::new(3));
    while timing.wants(40) {
        sandbox.add("north", &NORTH, &address);
        let enrol = "key enrol --token-file north.token --state north";
        let mut station = sandbox.service(enrol);
        timing.wait(&mut station);
        if timing.random.bool() {
            drop(server);
            (server, address) = sandbox.serve("");
        }
        drop(station);
        sandbox.ok(&format!("{enrol} --server {address}"));
    }
    sandbox.ok(RENEW);
    sandbox.ok("pkg check --pkg pkg");
}

/// A service whose writes fail, and do not kill it, once it has a limit on the size of files.
fn limitable(sandbox: &Sandbox, arguments: &str) -> Service {
    let script = format!("trap '' XFSZ; exec fgauth {arguments} --json");
    Service::start(sandbox.program("sh").args(["-c", &script]))
}

fn limit(service: &Service, bytes: &str) -> Option<()> {
    let mut prlimit = shared::tool("prlimit", &["--version"])?;
    prlimit.args([format!("--pid={}", service.child.id()), format!("--fsize={bytes}:")]);
    assert!(prlimit.status().unwrap().success());
    Some(())
}

#[test]
fn the_servers_disk_fills() {
    let sandbox = Sandbox::with_pkg();
    let server = limitable(&sandbox, "pkg serve --pkg pkg --listen 127.0.0.1:0 --publish public");
    let address = server.address();
    sandbox.enrol("north", &NORTH, &address);
    sandbox.ok(RENEW);
    let (mut seen, list) = (Seen::default(), sandbox.text(LIST));
    seen.look(&sandbox);

    let Some(()) = limit(&server, "0") else { return };
    sandbox.run(RENEW).exits(2).says("cannot use its ledger").says("left");
    assert_eq!(server.next("failing")["task"], "ledger");
    sandbox.ok(&format!("pkg revoke --pkg pkg --cell {SOUTH}"));
    assert_eq!(server.next("failing")["task"], "publishing");
    assert_eq!((sandbox.text(LIST), sandbox.seq(NORTH[0])), (list, 1));

    limit(&server, "unlimited");
    assert_eq!(server.next("recovered")["task"], "publishing");
    assert!(sandbox.text(LIST).contains(SOUTH));
    seen.audit(&sandbox, &address);
    assert_eq!(server.next("recovered")["task"], "ledger");
}

#[test]
fn the_stations_disk_fills() {
    let sandbox = Sandbox::with_pkg();
    let (_server, address) = sandbox.serve("--lifetime 2s");
    sandbox.enrol("north", &NORTH, &address);
    let (station, mut seen) = (limitable(&sandbox, &format!("{RENEW} --follow")), Seen::default());
    // With no room for a secret, and with room for a secret and not for a key.
    for bytes in ["0", "300"] {
        station.next("key");
        let Some(()) = limit(&station, bytes) else { return };
        let failing = station.next("failing");
        assert!(failing["message"].as_str().unwrap().contains("cannot write"), "{failing}");
        seen.look(&sandbox);
        limit(&station, "unlimited");
        station.next("recovered");
    }
    station.terminate();
    seen.audit(&sandbox, &address);
}
