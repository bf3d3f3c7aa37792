//! Faults that take the inside to bring about: clocks that jump, forged handshakes, and clients
//! that misbehave within TLS. Each test has a server of its own on loopback.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64};
use std::sync::mpsc;
use std::thread::JoinHandle;
use std::time::Instant;

use fgauth_core::document::Hex;
use fgauth_core::e2ibs::{RequestSecret, Shape};
use fgauth_core::nr::CellId;
use fgauth_core::secret::random;
use fgauth_core::sib1::SignOptions;
use fgauth_core::sib1::trust::RevocationList;
use rustls::sign::CertifiedKey;
use rustls::{ClientConnection, ServerConnection, StreamOwned};

use super::client::{Connection, Credentials, Fault};
use super::server::Server;
use super::station::{Event, Renewer, Trouble};
use super::wire::{Answer, Wish};
use super::*;
use crate::pkg::{KeyPlan, NewStation, Pkg, Policy, Post, Setup, Token, Unlocked};

const CELL: CellId = CellId::from_low_bits(0x19b0);
const SEED: [u8; 32] = [1; 32];
const PATIENCE: Duration = Duration::from_secs(60);
const DAY: i64 = 86_400;

/// A clock that stands still until it is moved.
#[derive(Clone)]
struct Dial(Arc<AtomicI64>);

impl Dial {
    fn new() -> Self {
        Self(Arc::new(1_800_000_000.into()))
    }

    fn now(&self) -> Timestamp {
        Timestamp::from_secs(self.0.load(Relaxed))
    }

    fn jump(&self, seconds: i64) {
        self.0.fetch_add(seconds, Relaxed);
    }

    fn clock(&self) -> Clock {
        let dial = self.clone();
        Arc::new(move || dial.now())
    }
}

/// A thread that is stopped when this is dropped.
struct Running(Arc<AtomicBool>, Option<JoinHandle<()>>);

impl Running {
    fn new(work: impl FnOnce(&dyn Fn() -> bool) + Send + 'static) -> Self {
        let stop = Arc::new(AtomicBool::new(false));
        let asked = Arc::clone(&stop);
        Self(stop, Some(std::thread::spawn(move || work(&|| asked.load(Relaxed)))))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
        let _ = self.1.take().map(JoinHandle::join);
    }
}

struct Lab {
    _server: Running,
    runtime: Runtime,
    /// As another command has it.
    pkg: Unlocked,
    dial: Dial,
    /// For a station with `CELL`.
    token: Token,
    dir: tempfile::TempDir,
}

impl Lab {
    fn new(lifetime: u64) -> Self {
        let (dir, dial) = (tempfile::tempdir().unwrap(), Dial::new());
        let (path, shape) = (dir.path().join("pkg"), Shape::new(256, 32).unwrap());
        let year = Duration::from_secs(365 * DAY as u64);
        let key = KeyPlan { msk: random(), shape, activation: None, lifetime: year };
        let setup = Setup {
            plmns: vec!["001-01".parse().unwrap()],
            key_id: 1,
            key,
            actor: Default::default(),
        };
        Pkg::setup(&path, &setup, None, dial.now()).unwrap();
        let unlock = || Pkg::open(&path).unwrap().unlock(None).unwrap();
        let settings = server::Settings {
            pkg: path.clone(),
            listen: "127.0.0.1:0".parse().unwrap(),
            lifetime: Duration::from_secs(lifetime),
            policy: Policy::default(),
            publish: Some(dir.path().into()),
            next_update: Duration::from_secs(DAY as u64),
            metrics: None,
        };
        let (server, _) = Server::start(unlock(), settings, dial.clock()).unwrap();
        let (pkg, address) = (unlock(), server.address.to_string());
        let cells = vec![Post::new(CELL, SignOptions::default())];
        let added =
            pkg.add_stations(&[NewStation { name: "s".into(), cells }], &address, dial.now());
        let token = added.unwrap().tokens.remove(0);
        let _server = Running::new(|stop| server.run(stop).unwrap());
        Self { _server, runtime: runtime().unwrap(), pkg, dial, token, dir }
    }

    /// With the station enrolled under the key of `SEED`.
    fn enrolled() -> Self {
        let lab = Self::new(600);
        lab.runtime.block_on(lab.connect().enrol(&lab.token.secret.0)).unwrap();
        lab
    }

    fn credentials(&self) -> Credentials {
        Credentials::new(&SEED, self.token.pin)
    }

    fn connect(&self) -> Connection {
        self.runtime.block_on(Connection::open(&self.token.server, &self.credentials())).unwrap()
    }

    fn ask(&self, connection: &mut Connection) -> std::result::Result<(), Fault> {
        let reply = self.runtime.block_on(connection.keys(vec![wish()]))?;
        match reply.answers.into_iter().next().unwrap() {
            Answer::Response(_) => Ok(()),
            Answer::Refusal(code) => Err(Fault::Refused(code)),
        }
    }

    fn tcp(&self) -> TcpStream {
        let stream = TcpStream::connect(&self.token.server).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream
    }

    /// A connection that has sent `bytes` inside TLS, or as many as the server took.
    fn send(&self, credentials: &Credentials, bytes: &[u8]) -> impl Read + Write + use<> {
        let tls = ClientConnection::new(credentials.0.clone(), channel::NAME.try_into().unwrap());
        let mut stream = StreamOwned::new(tls.unwrap(), self.tcp());
        let _ = stream.write_all(bytes).and_then(|()| stream.flush());
        stream
    }

    fn list(&self) -> RevocationList {
        RevocationList::parse(&std::fs::read(self.dir.path().join("revocations.toml")).unwrap())
            .unwrap()
    }
}

fn wish() -> Wish {
    Wish { cell: CELL, request: Hex(RequestSecret::generate().request().encode()) }
}

/// All that comes until the server ends the connection, which it has to.
#[track_caller]
fn rest(mut stream: impl Read) -> String {
    let mut bytes = Vec::new();
    if let Err(cause) = stream.read_to_end(&mut bytes) {
        assert_ne!(cause.kind(), std::io::ErrorKind::WouldBlock, "it is still open");
    }
    String::from_utf8_lossy(&bytes).into()
}

#[track_caller]
fn eventually(holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "it never came about");
        std::thread::sleep(TICK);
    }
}

const GET_ANCHOR: &[u8] = b"GET /v1/anchor HTTP/1.1\r\nconnection: close\r\n\r\n";

/// The certificate of the key with this seed, in the hands of someone with another key.
fn borrowed(seed: &[u8; 32]) -> CertifiedKey {
    CertifiedKey::new(channel::certified(seed).cert, channel::certified(&[2; 32]).key)
}

#[test]
fn a_stations_certificate_without_its_key_opens_nothing() {
    let lab = Lab::enrolled();
    assert!(rest(lab.send(&lab.credentials(), GET_ANCHOR)).contains("200 OK"));
    let forged = Credentials(channel::client(borrowed(&SEED), lab.token.pin));
    assert_eq!(rest(lab.send(&forged, GET_ANCHOR)), "");
}

#[test]
fn the_servers_certificate_without_its_key_is_refused() {
    let lab = Lab::new(600);
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let tls = ServerConnection::new(channel::server(borrowed(&lab.pkg.service_seed()))).unwrap();
    let heard =
        std::thread::spawn(move || rest(StreamOwned::new(tls, listener.accept().unwrap().0)));
    let enrolled = station::enrol(&lab.token, &address, &lab.dir.path().join("state"));
    assert!(matches!(enrolled, Err(Trouble::Server(Fault::WrongServer))));
    assert_eq!(heard.join().unwrap(), "");
}

#[test]
fn a_token_expires_after_an_hour() {
    let lab = Lab::new(600);
    lab.dial.jump(3601);
    let enrolled = station::enrol(&lab.token, &lab.token.server, &lab.dir.path().join("state"));
    assert!(
        matches!(enrolled, Err(Trouble::Server(Fault::Refused(code))) if code == "token-expired")
    );
}

#[test]
fn removal_reaches_a_connection_that_is_open() {
    let lab = Lab::enrolled();
    let mut connection = lab.connect();
    lab.ask(&mut connection).unwrap();
    lab.pkg.remove_station("s", None, lab.dial.now()).unwrap();
    assert!(
        matches!(lab.ask(&mut connection), Err(Fault::Refused(code)) if code == "unknown-station")
    );
}

#[test]
fn bad_requests_get_their_status_and_honest_ones_their_keys() {
    let lab = Lab::enrolled();
    let post =
        |header: &str, body: &str| format!("POST /v1/keys HTTP/1.1\r\n{header}\r\n\r\n{body}");
    let sized = |body: &str| post(&format!("content-length: {}", body.len()), body);
    let too_many = serde_json::to_string(&wire::Wishes { requests: vec![wish(); 65] }).unwrap();
    for (request, status) in [
        (post("content-length: 32769", ""), "413"),
        (post("transfer-encoding: chunked", &format!("8001\r\n{}", " ".repeat(0x8001))), "413"),
        (sized(&too_many), "413"),
        (post(&format!("padding: {}", "a".repeat(8 << 10)), ""), "431"),
        (sized(&"[".repeat(20_000)), "400"),
        (sized(r#"{"requests":[],"lifetime":"1d"}"#), "400"),
        ("\0\u{1}garbage\r\n\r\n".into(), "400"),
        ("GET /v1/keys HTTP/1.1\r\n\r\n".into(), "405"),
        ("GET /v2/keys HTTP/1.1\r\n\r\n".into(), "404"),
    ] {
        let reply = rest(lab.send(&lab.credentials(), request.as_bytes()));
        assert!(reply.starts_with(&format!("HTTP/1.1 {status}")), "{request:.80}: {reply}");
        lab.ask(&mut lab.connect()).unwrap();
    }
    let mut plain = lab.tcp();
    plain.write_all(GET_ANCHOR).unwrap();
    assert!(!rest(plain).contains("HTTP"));
}

#[test]
fn slow_clients_are_cut_off_and_keep_nobody_out() {
    let lab = Lab::enrolled();
    let halves = ["", "POST /v1/ke", "POST /v1/keys HTTP/1.1\r\ncontent-length: 9\r\n\r\n{"];
    let slow = halves.map(|half| lab.send(&lab.credentials(), half.as_bytes()));
    let mut dripping = lab.send(&lab.credentials(), b"GET /v1/anchor HTTP/1.1\r\npadding: ");
    let silent: Vec<_> = (0..100).map(|_| lab.tcp()).collect();
    lab.ask(&mut lab.connect()).unwrap();
    let is_cut_off = (0..PATIENCE.div_duration_f64(TICK) as u32).any(|_| {
        std::thread::sleep(TICK);
        dripping.write_all(b"a").and_then(|()| dripping.flush()).is_err()
    });
    assert!(is_cut_off);
    assert_eq!(slow.map(rest), ["", "", ""]);
    assert!(silent.into_iter().all(|stream| rest(stream).is_empty()));
}

#[test]
fn idle_connections_do_not_lock_a_station_out() {
    let lab = Lab::enrolled();
    let mut idle: Vec<_> = (0..300).map(|_| lab.connect()).collect();
    lab.ask(&mut lab.connect()).unwrap();
    assert!(matches!(lab.ask(&mut idle[0]), Err(Fault::Link(_))));
}

#[test]
fn while_the_ledger_is_held_the_answer_is_503() {
    let lab = Lab::enrolled();
    let holder = rusqlite::Connection::open(lab.dir.path().join("pkg/ledger.sqlite")).unwrap();
    holder.execute_batch("BEGIN IMMEDIATE").unwrap();
    let mut calls = tokio::task::JoinSet::new();
    for _ in 0..33 {
        let (mut connection, foreign) = (lab.connect(), CellId::from_low_bits(1));
        let wishes = vec![Wish { cell: foreign, ..wish() }; wire::MAX_REQUESTS];
        calls
            .spawn_on(async move { connection.keys(wishes).await.map(drop) }, lab.runtime.handle());
    }
    // One finds the queue full, and the others wait in vain.
    let answers = lab.runtime.block_on(calls.join_all());
    assert!(answers.iter().all(|answer| matches!(answer, Err(Fault::Unavailable))), "{answers:?}");
    holder.execute_batch("ROLLBACK").unwrap();
    eventually(|| lab.ask(&mut lab.connect()).is_ok());
}

#[test]
fn the_list_follows_the_servers_clock_both_ways() {
    let lab = Lab::enrolled();
    lab.pkg.revoke(&[CELL], lab.dial.now(), None, lab.dial.now()).unwrap();
    eventually(|| lab.list().revoked.count() == 1);
    for jump in [DAY / 2, 30 * DAY, -30 * DAY] {
        let before = lab.list().number;
        lab.dial.jump(jump);
        eventually(|| lab.list().issued == lab.dial.now());
        assert!(lab.list().number > before && lab.list().revoked.count() == 1);
    }
}

/// Enrols the station, and lets it follow with a clock of its own.
fn follow(lab: &Lab, dial: &Dial) -> (Running, mpsc::Receiver<Event>) {
    let (state, out_dir) = (lab.dir.path().join("state"), lab.dir.path().join("keys"));
    station::enrol(&lab.token, &lab.token.server, &state).map(drop).unwrap();
    let settings = station::Settings { state, out_dir, server: None, metrics: None };
    let (mut renewer, (tell, events)) =
        (Renewer::new(settings, dial.clock()).unwrap(), mpsc::channel());
    (Running::new(move |stop| renewer.follow(stop, &mut |event| drop(tell.send(event)))), events)
}

/// The number of the next key, and whether the clocks were said to differ before it.
fn next_key(events: &mpsc::Receiver<Event>) -> (u32, bool) {
    let mut is_off = false;
    loop {
        match events.recv_timeout(PATIENCE).unwrap() {
            Event::Renewed { key, .. } => return (key.name().seq, is_off),
            Event::Failing { trouble, .. } => panic!("{trouble:?}"),
            event => is_off |= matches!(event, Event::ClockOff { .. }),
        }
    }
}

#[test]
fn a_station_whose_clock_leaps_ahead_renews_at_once_and_only_once() {
    let (lab, dial) = (Lab::new(600), Dial::new());
    let (_station, events) = follow(&lab, &dial);
    assert_eq!(next_key(&events), (1, false));
    // Time for it to set its alarm.
    std::thread::sleep(10 * TICK);
    dial.jump(DAY);
    assert_eq!(next_key(&events), (2, true));
    assert!(events.recv_timeout(10 * TICK).is_err());
}

#[test]
fn renewal_goes_on_when_either_clock_is_set_back() {
    let (lab, dial) = (Lab::new(2), Dial::new());
    let (_station, events) = follow(&lab, &dial);
    let mut last = next_key(&events).0;
    for (clock, jump) in [(&dial, -DAY), (&lab.dial, DAY), (&lab.dial, -DAY)] {
        clock.jump(jump);
        for _ in 0..2 {
            let seq = next_key(&events).0;
            assert_eq!(seq, std::mem::replace(&mut last, seq) + 1);
        }
    }
}
