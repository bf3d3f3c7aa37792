//! What the processes that run for months keep of their secrets.

#![cfg(target_os = "linux")]

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use crate::common::Sandbox;
use crate::{NORTH, Service, eventually};

impl Service {
    /// Whether these bytes are anywhere in the memory that it can write to.
    fn holds(&self, secret: &[u8]) -> bool {
        let file = File::open(format!("/proc/{}/mem", self.child.id())).unwrap();
        let maps = std::fs::read_to_string(format!("/proc/{}/maps", self.child.id())).unwrap();
        for line in maps.lines().filter(|line| line.contains(" rw")) {
            let (start, end) = line.split_once(' ').unwrap().0.split_once('-').unwrap();
            let [start, end] = [start, end].map(|hex| u64::from_str_radix(hex, 16).unwrap());
            let mut bytes = vec![0; (end - start) as usize];
            // A region may have gone meanwhile.
            let is_there = file.read_exact_at(&mut bytes, start).is_ok();
            if is_there && memchr::memmem::find(&bytes, secret).is_some() {
                return true;
            }
        }
        false
    }

    fn dumps_core(mut self) -> bool {
        let kill = format!("kill -ABRT {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        self.child.wait().unwrap().core_dumped()
    }
}

#[test]
fn a_server_forgets_its_passphrase_and_a_station_the_key_that_it_wrote() {
    if !nix::unistd::geteuid().is_root() {
        return eprintln!("skipped: only root can read fgauth's memory");
    }
    const PASSPHRASE: &str = "a passphrase that is found nowhere else";
    let sandbox = Sandbox::new();
    sandbox.write("words", PASSPHRASE);
    let pkg = "--pkg pkg --passphrase-file words";
    sandbox.ok(&format!("pkg setup {pkg} --plmn 001-01 --t 256 --k 32"));
    let (server, address) = sandbox.serve("--passphrase-file words");
    let cell = NORTH[0];
    sandbox.ok(&format!("pkg station add north {pkg} --cell {cell} --server {address} -o token"));
    sandbox.ok("key enrol --token-file token --state north");
    let station = sandbox.service("key renew --state north --out-dir keys --follow");
    station.next("key");

    let file = format!("keys/{cell}.key");
    let table: toml::Table = sandbox.text(&file).parse().unwrap();
    let text = table["key"][0]["secret"].as_str().unwrap();
    let key = hex::decode(text).unwrap();
    // Their ends, since freeing a block overwrites its start.
    let forms = [&key[16..], &text.as_bytes()[32..]];
    eventually(|| !forms.iter().any(|form| station.holds(form)));
    assert!(!server.holds(&PASSPHRASE.as_bytes()[16..]));

    // The control: a signer has to hold the key, and the search finds it there.
    let mut sign = sandbox.command(&format!("sib1 sign - -o - --key {file}"));
    let signer = Service::start(sign.stdin(std::process::Stdio::piped()));
    eventually(|| signer.holds(forms[0]));
}

#[test]
fn a_server_that_crashes_dumps_no_core() {
    let sandbox = Sandbox::with_pkg();
    let start = |line: &str| {
        let mut shell = sandbox.program("sh");
        let service = Service::start(shell.args(["-c", &format!("ulimit -c unlimited; {line}")]));
        service.next("listening");
        service
    };
    if !start(r#"echo '{"type":"listening"}'; exec sleep 60"#).dumps_core() {
        return eprintln!("skipped: this system dumps no cores");
    }
    let fgauth = env!("CARGO_BIN_EXE_fgauth");
    let server = start(&format!("exec '{fgauth}' pkg serve --pkg pkg --listen 127.0.0.1:0 --json"));
    assert!(!server.dumps_core());
}
