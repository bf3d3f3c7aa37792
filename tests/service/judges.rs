//! The channel, the metrics and the units, judged by programs that are not ours.

use base64::Engine;
use serde_json::Value;

use crate::common::{Run, Sandbox, shared};
use crate::{NORTH, SOUTH, eventually};

fn run(sandbox: &Sandbox, program: &str, arguments: &str, input: &[u8]) -> Run {
    Run::of(sandbox.program(program).args(arguments.split(' ')), input)
}

#[test]
fn openssl_and_curl_speak_the_protocol_as_the_manual_gives_it() {
    if shared::tool("openssl", &["version"]).and(shared::tool("curl", &["--version"])).is_none() {
        return;
    }
    let sandbox = Sandbox::with_pkg();
    let (_server, address) = sandbox.serve("--publish public");
    sandbox.add("north", &NORTH, &address);
    sandbox.enrol("south", &[SOUTH], &address);
    let openssl = |arguments: &str, input: &[u8]| run(&sandbox, "openssl", arguments, input);
    openssl("req -x509 -newkey ed25519 -nodes -subj /CN=any -keyout tls.key -out tls.crt", b"")
        .exits(0);

    let connect = format!("s_client -connect {address} -cert tls.crt -key tls.key");
    openssl(&format!("{connect} -tls1_2"), b"").exits(1);
    let session = openssl(&format!("{connect} -ign_eof"), b"GET / HTTP/1.1\r\n\r\n")
        .prints("TLSv1.3")
        .prints("signature type: ed25519")
        .prints("404 Not Found");
    assert!(!session.stdout.contains("Session Ticket"));
    let public = openssl("x509 -pubkey -noout", &session.bytes).exits(0);
    let der = openssl("pkey -pubin -outform der", &public.bytes).exits(0).bytes;
    let sha256 = |bytes| openssl("dgst -sha256 -binary", bytes).exits(0).bytes;
    assert_eq!(hex::encode(sha256(&der[der.len() - 32..])), sandbox.field("north.token", "pin"));

    let pin = base64::engine::general_purpose::STANDARD.encode(sha256(&der));
    let curl = format!("-q -s -m 60 --noproxy * -k --pinnedpubkey sha256//{pin} https://{address}");
    let call = |rest: &str| {
        run(&sandbox, "curl", &format!("{curl}{rest} --cert tls.crt --key tls.key"), b"").exits(0)
    };
    assert_ne!(run(&sandbox, "curl", &format!("{curl}/v1/anchor"), b"").status, Some(0));
    call("/v1/anchor -i").prints("403").prints("unknown-station");
    call(r#"/v1/keys -i -d {"requests":[]}"#).prints("403");
    let token = sandbox.field("north.token", "secret");
    call(&format!(r#"/v1/enrol -d {{"token":"{token}"}}"#)).prints(r#""station":"north""#);
    assert_eq!(call("/v1/anchor").stdout, sandbox.text("public/anchor.toml"));

    sandbox.ok("key request --cell 0x0000019b0 --secret secret -o request");
    let (point, no_point) = (sandbox.field("request", "request"), "f".repeat(64));
    let requests = [(NORTH[0], &point), (SOUTH, &point), ("0x1", &point), (NORTH[1], &no_point)]
        .map(|(cell, point)| format!(r#"{{"cell":"{cell}","request":"{point}"}}"#));
    let answers = || {
        let reply = call(&format!(r#"/v1/keys -d {{"requests":[{}]}}"#, requests.join(",")));
        serde_json::from_slice::<Value>(&reply.bytes).unwrap()["answers"].take()
    };
    let first = answers();
    let refusals = [1, 2, 3].map(|at| first[at]["refusal"].as_str().unwrap());
    assert_eq!(refusals, ["not-your-cell", "not-your-cell", "bad-request"]);
    assert_eq!(answers(), first);
    sandbox.write("response", first[0]["response"].as_str().unwrap());
    sandbox.ok("key complete response --secret secret --trust public/anchor.toml -o key --strict");
}

#[test]
fn promtool_accepts_the_metrics() {
    let Some(_) = shared::tool("promtool", &["--version"]) else { return };
    let sandbox = Sandbox::with_pkg();
    let (_server, address) = sandbox.serve("--publish public --metrics server.prom");
    let at_start = sandbox.read("server.prom");
    sandbox.enrol("north", &NORTH, &address);
    sandbox.ok("pkg revoke --pkg pkg --cell 0x0000019b0");
    sandbox.run("key renew --state north --out-dir keys --metrics station.prom").exits(1);
    let counted =
        ["server_keys_total 1\n", "refusals_total{code=\"barred\"} 1\n", "list_number 2\n"];
    eventually(|| counted.iter().all(|line| sandbox.text("server.prom").contains(line)));
    for line in ["station_failing 1\n", "station_keys_total 1\n", "{cell=\"0x0000019b0\"} 0\n"] {
        assert!(sandbox.text("station.prom").contains(line), "{line}");
    }
    for metrics in [at_start, sandbox.read("server.prom"), sandbox.read("station.prom")] {
        run(&sandbox, "promtool", "check metrics", &metrics).exits(0);
    }
}

#[test]
fn systemd_accepts_the_units_and_finds_them_hardened() {
    let Some(_) = shared::tool("systemd-analyze", &["--version"]) else { return };
    let sandbox = Sandbox::new();
    for name in ["fgauth-serve.service", "fgauth-renew.service", "fgauth-monitor.service"] {
        let units = concat!(env!("CARGO_MANIFEST_DIR"), "/configs/systemd");
        let unit = std::fs::read_to_string(format!("{units}/{name}")).unwrap();
        sandbox.write(name, unit.replace("/usr/local/bin/fgauth", env!("CARGO_BIN_EXE_fgauth")));
        let judge = |verb| run(&sandbox, "systemd-analyze", &format!("{verb} ./{name}"), b"");
        // It only warns of a key that it does not know.
        let verified = judge("verify --man=no").exits(0);
        assert!(!verified.stderr.contains(name), "{}", verified.stderr);
        judge("security --offline=yes --threshold=25").exits(0);

        let command = unit.lines().find_map(|line| line.strip_prefix("ExecStart=")).unwrap();
        sandbox.ok(&format!("{} --help", command.split_once(' ').unwrap().1));
    }
}
