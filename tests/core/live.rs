//! Pipes that stay open: each answer has to come before the next input does.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use crate::common::{Run, Sandbox};
use crate::packets::*;

struct Session {
    child: Child,
    lines: Receiver<String>,
}

impl Session {
    fn start(sandbox: &Sandbox, arguments: &str) -> Self {
        let mut child = sandbox
            .command(arguments)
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

    fn send(&mut self, bytes: &[u8]) {
        self.child.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    /// The limit only keeps a hang from lasting for ever.
    fn ask(&mut self, bytes: &[u8]) -> String {
        self.send(bytes);
        self.lines.recv_timeout(Duration::from_secs(60)).expect("an answer while the pipe is open")
    }

    /// Presses Ctrl-C with the pipe still open, and gives the status and the remaining output.
    fn interrupt(mut self) -> (Option<i32>, String) {
        let _open = self.child.stdin.take();
        assert!(
            std::process::Command::new("bash")
                .args(["-c", &format!("kill -INT {}", self.child.id())])
                .status()
                .unwrap()
                .success()
        );
        (self.child.wait().unwrap().code(), self.lines.iter().collect())
    }
}

#[test]
fn verify_answers_each_frame_and_sums_up_at_ctrl_c() {
    let sandbox = Sandbox::with_pkg();
    sandbox.write("in", broadcasts([0, 160]));
    sandbox.ok("sib1 sign in -o out --pkg pkg");
    let (signed, unsigned) = (sandbox.read("out"), sandbox.read("in"));
    for threads in [1, 4] {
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
        let (status, rest) = session.interrupt();
        assert!(status == Some(130) && rest.contains("FAILED: 1 of 2"), "{status:?} {rest}");
        assert!(sandbox.text("report.html").contains("FAILED: 1 of 2"));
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
    assert_eq!(session.interrupt().0, Some(130));
}

#[test]
fn ctrl_c_leaves_no_half_written_file() {
    let sandbox = Sandbox::with_pkg();
    sandbox.write("dir/.keep", "");
    let mut session = Session::start(&sandbox, "sib1 sign - -o dir/out --pkg pkg");
    session.send(&broadcasts([0]));
    let files = || sandbox.path("dir").read_dir().unwrap().count();
    while files() == 1 {
        assert!(session.child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(5));
    }
    assert_eq!((session.interrupt().0, files()), (Some(130), 1));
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
