//! Pipes that stay open: each answer has to come before the next input does.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use crate::common::{Run, Sandbox};
use crate::packets::*;

pub struct Session {
    child: Child,
    lines: Receiver<String>,
}

impl Session {
    pub fn start(sandbox: &Sandbox, arguments: &str) -> Self {
        Self::of(sandbox.command(arguments))
    }

    fn of(mut command: Command) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let (stdout, (sender, lines)) = (BufReader::new(child.stdout.take().unwrap()), channel());
        std::thread::spawn(move || {
            stdout.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self { child, lines }
    }

    pub fn send(&mut self, bytes: &[u8]) {
        self.child.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    /// The limit only keeps a hang from lasting for ever.
    pub fn ask(&mut self, bytes: &[u8]) -> String {
        self.send(bytes);
        self.lines.recv_timeout(Duration::from_secs(60)).expect("an answer while the pipe is open")
    }

    fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.child.id());
        assert!(Command::new("bash").args(["-c", &kill]).status().unwrap().success());
    }

    /// Sends a signal with the pipe still open, and gives the status and the remaining output.
    pub fn stop(mut self, signal: &str) -> (Option<i32>, String) {
        let _open = self.child.stdin.take();
        self.signal(signal);
        (self.child.wait().unwrap().code(), self.lines.iter().collect())
    }

    /// Waits until the command has begun a file in the sandbox.
    fn await_draft(&mut self, sandbox: &Sandbox) {
        for _ in 0..12_000 {
            if drafts(sandbox) > 0 {
                return;
            }
            assert!(self.child.try_wait().unwrap().is_none());
            std::thread::sleep(Duration::from_millis(5));
        }
        panic!("no file was begun");
    }
}

const SIGNALS: [(&str, i32); 3] = [("INT", 130), ("TERM", 143), ("HUP", 129)];

fn drafts(sandbox: &Sandbox) -> usize {
    let names = sandbox.path("").read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    names.filter(|name| name.to_string_lossy().starts_with(".fgauth-")).count()
}

#[test]
fn verify_answers_each_frame_and_sums_up_when_stopped() {
    let sandbox = Sandbox::with_pkg();
    sandbox.write("in", broadcasts([0, 160]));
    sandbox.ok("sib1 sign in -o out --pkg pkg");
    let (signed, unsigned) = (sandbox.read("out"), sandbox.read("in"));
    for ((signal, expected), threads) in SIGNALS.into_iter().zip([1, 4, 2]) {
        let mut session = Session::start(
            &sandbox,
            &format!(
                "sib1 verify - --trust anchor.toml --threads {threads} --report report.html --force"
            ),
        );
        assert!(
            session
                .ask(&[&signed[..24], records(&signed)[0], &records(&unsigned)[1][..30]].concat())
                .ends_with("  valid")
        );
        assert!(
            session.ask(&[&records(&unsigned)[1][30..], &[0; 5]].concat()).contains("unsigned")
        );
        let (status, rest) = session.stop(signal);
        assert!(status == Some(expected) && rest.contains("FAILED: 1 of 2"), "{status:?} {rest}");
        assert!(sandbox.text("report.html").contains("FAILED: 1 of 2"));
        assert_eq!(drafts(&sandbox), 0);
        std::fs::remove_file(sandbox.path("report.html")).unwrap();
    }
}

#[test]
fn a_file_that_ctrl_c_cuts_short_does_not_pass() {
    let sandbox = Sandbox::new();
    sandbox.synth("long", "duration = '10m'\nmib = false\n[[cell]]\ncell = '0x1'\nsigned = false");
    sandbox.add_pkg("pkg", "001-01", "anchor.toml");
    let options = "--trust anchor.toml --allow unsigned --json --threads 1 --annotate copy";
    let mut command = sandbox.command(&format!("sib1 verify long.pcap {options}"));
    // Nobody reads its output, so it cannot get to the end before the signal.
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    lines.next();
    let kill = format!("kill -INT {0}; sleep 0.5", child.id());
    Run::of(sandbox.program("bash").args(["-c", &kill]), b"").exits(0);
    assert!(lines.last().unwrap().contains("\"truncated\":true"));
    assert!(child.wait().unwrap().code() == Some(130) && !sandbox.path("copy").exists());
}

#[test]
fn a_co_process_signs_line_by_line_and_picks_up_new_keys() {
    let sandbox = Sandbox::with_pkg();
    sandbox.write("keys/.keep", "");
    let mut session = Session::start(&sandbox, "sib1 sign - -o - --key keys --window 60s");
    // With no key to be had, the gNB still gets its line back.
    assert_eq!(session.ask(SIB1_HEX.as_bytes()), SIB1_HEX.trim());
    assert_eq!(session.ask(b"nonsense\n"), "nonsense");
    for seq in ["1", "2"] {
        sandbox.ok("key extract --pkg pkg --cell 0x19b0 -o keys/cell.key --force");
        let signed_with = |line: String| {
            sandbox
                .pipe("sib1 verify - --trust anchor.toml --json", line.as_bytes())
                .column("sib1", "seq")
                .concat()
        };
        assert!((0..200).any(|_| signed_with(session.ask(SIB1_HEX.as_bytes())) == seq));
    }
    assert_eq!(session.stop("INT").0, Some(130));
}

#[test]
fn a_stopped_signer_keeps_what_it_signed() {
    let sandbox = Sandbox::with_pkg();
    for (signal, expected) in SIGNALS {
        let mut session = Session::start(&sandbox, &format!("sib1 sign - -o {signal} --pkg pkg"));
        // One write, so that all of it has been read by the time that the file is begun.
        let capture = broadcasts([0, 160, 320]);
        session.send(&capture[..capture.len() - 9]);
        session.await_draft(&sandbox);
        let (status, rest) = session.stop(signal);
        assert!(status == Some(expected) && rest.contains("signed 2 of 2"), "{status:?} {rest}");
        let verify = format!("sib1 verify {signal} --trust anchor.toml --strict");
        sandbox.ok(&verify).prints("all 2 SIB1");
        assert_eq!(drafts(&sandbox), 0);
    }
}

#[test]
fn a_stopped_stream_of_lines_is_summed_up_and_its_unfinished_line_gets_no_answer() {
    let sandbox = Sandbox::new();
    let bearer = "- --srb 1 --direction dl --cipher nea0 --integrity nia0 --json";
    let conceal = "suci conceal - --null --json";
    for (signal, expected) in SIGNALS {
        for (command, input, summary) in [
            (conceal, "001-01-0123456789\n001-01-01234", ""),
            ("suci deconceal -", "suci-0-001-01-0-0-0-0123456789\nsuci-0-001-01-0-0-0-01234", ""),
            (&format!("pdcp protect {bearer} --pcap {signal}"), "45\n46", r#""next_count":1}"#),
            (&format!("pdcp unprotect {bearer}"), "00004500000000\n00014600000000", r#""pdus":1,"#),
            ("sib1 inspect - --json", &format!("{SIB1_HEX}7480"), r#""frames":1,"sib1":1,"#),
        ] {
            let mut session = Session::start(&sandbox, command);
            session.ask(input.as_bytes());
            let (status, rest) = session.stop(signal);
            assert_eq!(status, Some(expected), "{command}");
            assert!(rest.contains(summary) && rest.is_empty() == summary.is_empty(), "{rest}");
        }
        assert_eq!((records(&sandbox.read(signal)).len(), drafts(&sandbox)), (1, 0));
    }
}

#[test]
fn a_stop_that_comes_twice_and_takes_the_reader_along_still_leaves_the_report() {
    let sandbox = Sandbox::with_pkg();
    let mut command = sandbox.command("sib1 verify - --trust anchor.toml --report report.html");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(&broadcasts([0])).unwrap();
    BufReader::new(child.stdout.take().unwrap()).lines().next();
    let kill = format!("kill -HUP {0}; kill -HUP {0}", child.id());
    Run::of(sandbox.program("bash").args(["-c", &kill]), b"");
    assert_eq!(child.wait().unwrap().code(), Some(129));
    assert!(sandbox.text("report.html").contains("FAILED: 1 of 1"));
}

#[test]
fn a_command_with_nothing_to_keep_leaves_no_file_when_stopped() {
    let sandbox = Sandbox::with_pkg();
    sandbox.ok("hors keygen --keys 1 -o key --public pub");
    for (signal, expected) in SIGNALS {
        let mut session = Session::start(&sandbox, "hors sign - --key key -o sig");
        session.await_draft(&sandbox);
        assert_eq!((session.stop(signal).0, drafts(&sandbox)), (Some(expected), 0));
    }
    sandbox.ok("hors show key").prints("1 unspent");
}

#[test]
#[cfg(target_os = "linux")]
fn the_wait_for_a_named_pipes_writer_can_be_stopped() {
    let sandbox = Sandbox::new();
    Run::of(sandbox.program("mkfifo").arg("pipe"), b"").exits(0);
    let bearer = "--srb 1 --direction dl --cipher nea0 --integrity nia0 --json";
    let mut session = Session::start(&sandbox, &format!("pdcp protect pipe {bearer} --pcap out"));
    session.await_draft(&sandbox);
    assert_eq!((session.stop("TERM").0, drafts(&sandbox)), (Some(143), 0));
}

#[test]
fn a_hangup_that_nohup_ignores_stays_ignored() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.program("nohup");
    command.args(["fgauth", "suci", "conceal", "-", "--null"]);
    let mut session = Session::of(command);
    for _ in 0..3 {
        assert_eq!(session.ask(b"001-01-0123456789\n"), "suci-0-001-01-0-0-0-0123456789");
        session.signal("HUP");
    }
    assert_eq!(session.stop("TERM").0, Some(143));
}

#[test]
fn a_closed_pipe_is_a_quiet_141() {
    let sandbox = Sandbox::with_pkg();
    sandbox.write("in", broadcasts(0..5000));
    for command in
        ["verify in --trust anchor.toml --json", "inspect in --json", "sign in -o - --pkg pkg"]
    {
        let run = Run::of(
            sandbox
                .program("bash")
                .args(["-c", &format!("set -o pipefail; fgauth sib1 {command} | head -c 1")]),
            b"",
        );
        assert_eq!(run.exits(141).stderr, "");
    }
}
