//! No one-time key signs twice, and no signature is accepted twice.

use std::collections::BTreeSet;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::common::{Run, Sandbox};
use crate::{QUICK, remaining, verdict, with_key};

fn index_of(signature: &[u8]) -> u32 {
    u32::from_be_bytes(signature[9..13].try_into().unwrap())
}

/// Runs `work` on `count` threads at once, and joins the lists that they give.
fn together<T: Send>(count: usize, work: impl Fn(usize) -> Vec<T> + Sync) -> Vec<T> {
    std::thread::scope(|scope| {
        let work = &work;
        let threads: Vec<_> = (0..count).map(|n| scope.spawn(move || work(n))).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    })
}

#[test]
fn concurrent_signers_share_out_every_key_once_through_any_link() {
    let sandbox = with_key(&format!("{QUICK} --keys 90"));
    std::fs::hard_link(sandbox.path("key"), sandbox.path("hard")).unwrap();
    std::os::unix::fs::symlink("key", sandbox.path("soft")).unwrap();
    let mut indices = together(6, |n| {
        let sign =
            || sandbox.run(&format!("hors sign m --key {} -o -", ["key", "hard", "soft"][n % 3]));
        let runs = std::iter::repeat_with(sign).take(91);
        runs.take_while(|run| !run.stderr.contains("used up"))
            .map(|run| index_of(&run.exits(0).bytes))
            .collect()
    });
    indices.sort();
    assert_eq!(indices, Vec::from_iter(0..90));
}

#[test]
fn a_signer_waits_for_the_lock_and_then_reads_the_file_that_has_the_name() {
    let sandbox = with_key(&format!("{QUICK} --keys 5"));
    std::fs::copy(sandbox.path("key"), sandbox.path("later")).unwrap();
    sandbox.ok("hors sign m --key later -o sig --index 2");
    let held = std::fs::File::open(sandbox.path("key")).unwrap();
    held.lock().unwrap();
    let mut command = sandbox.command("hors sign m --key key -o - --quiet");
    let mut signer = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    std::thread::sleep(Duration::from_millis(300));
    assert!(signer.try_wait().unwrap().is_none());
    std::fs::rename(sandbox.path("later"), sandbox.path("key")).unwrap();
    held.unlock().unwrap();
    assert_eq!(index_of(&signer.wait_with_output().unwrap().stdout), 3);
}

#[test]
fn five_hundred_kills_never_use_a_key_twice() {
    const KEYS: u64 = 3000;
    let sandbox = with_key(&format!("--t 2 --k 1 --l 64 --insecure --keys {KEYS}"));
    let start = Instant::now();
    let first = sandbox.ok("hors sign m --key key -o -").bytes;
    let lifetime = start.elapsed();
    let mut released = together(2, |thread| {
        let mut random = fastrand::Rng::with_seed(thread as u64);
        let (mut delay, mut kills, mut released) = (lifetime, 0, Vec::new());
        while kills < 250 {
            let mut command = sandbox.command("hors sign m --key key -o -");
            let mut signer = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
            std::thread::sleep(delay.mul_f64(0.5 + random.f64() / 2.0));
            signer.kill().unwrap();
            let output = signer.wait_with_output().unwrap();
            let killed = output.status.signal() == Some(9);
            assert!(killed || output.status.success());
            kills += u32::from(killed);
            // The delay settles where most kills land late in a run, around the write.
            delay = delay.mul_f64(if output.stdout.is_empty() { 1.03 } else { 0.9 });
            released.extend(Some(output.stdout).filter(|bytes| !bytes.is_empty()));
        }
        released
    });
    released.push(first);
    let indices: BTreeSet<_> = released.iter().map(|signature| index_of(signature)).collect();
    assert!(indices.len() == released.len() && released.len() > 20, "{}", released.len());
    assert!(u64::from(*indices.last().unwrap()) < KEYS - remaining(&sandbox));
    sandbox.ok("hors sign m --key key -o sig");
    assert_eq!(verdict(&sandbox, "m --key pub --signature sig"), "valid");
}

#[test]
fn no_signature_leaves_unless_the_state_is_written() {
    let sandbox = with_key(&format!("{QUICK} --keys 2"));
    let script = "trap '' XFSZ; ulimit -f 0; fgauth hors sign m --key key -o -";
    let run = Run::of(sandbox.program("bash").args(["-c", script]), b"");
    assert!(run.exits(2).says("cannot update key").bytes.is_empty());
    assert_eq!(remaining(&sandbox), 2);
    if std::path::Path::new("/dev/full").exists() {
        sandbox.run("hors sign m --key key -o /dev/full").exits(2).says("0 is spent all the same");
        assert_eq!(remaining(&sandbox), 1);
    }
}

#[test]
fn a_key_file_keeps_its_encoding_and_comments() {
    let encodings: [fn(&str) -> Vec<u8>; 3] = [
        |text| format!("\u{feff}# mine\n{text}").replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for encode in encodings {
        let sandbox = with_key(&format!("{QUICK} --keys 2"));
        sandbox.write("saved", encode(&sandbox.text("key")));
        sandbox.ok("hors sign m --key saved -o a").says("chmod 600");
        sandbox.ok("hors sign m --key key -o b");
        assert_eq!(sandbox.read("saved"), encode(&sandbox.text("key")));
    }
}

#[test]
fn an_edited_key_file_is_refused() {
    let sandbox = with_key(&format!("{QUICK} --keys 3"));
    sandbox.ok("hors sign m --key key -o sig");
    let text = sandbox.text("key");
    for (from, to, cause) in [
        ("\"0000001/", "\"0000000/", "count of spent keys was edited"),
        ("keys = 3", "keys = 4", "do not match its id"),
        ("k = 4", "k = 5", "do not match its id"),
    ] {
        sandbox.write("key", text.replace(from, to));
        sandbox.run("hors sign m --key key -o new").exits(2).says(cause);
    }
}

fn two_signatures() -> Sandbox {
    let sandbox = with_key(&format!("{QUICK} --keys 2"));
    sandbox.ok("hors sign m --key key -o sig0");
    sandbox.ok("hors sign m --key key -o sig1");
    sandbox
}

#[test]
fn of_concurrent_verifiers_one_accepts_each_signature() {
    let sandbox = two_signatures();
    let verdicts = together(12, |n| {
        vec![(
            n % 2,
            verdict(&sandbox, &format!("m --key pub --signature sig{} --seen seen", n % 2)),
        )]
    });
    let mut valid: Vec<_> =
        verdicts.iter().filter(|(_, v)| v != "replayed").map(|(n, _)| *n).collect();
    valid.sort();
    assert_eq!(valid, [0, 1]);
}

#[test]
fn emptied_state_is_refused_and_left_as_it_is() {
    let sandbox = two_signatures();
    let verify = "hors verify m --key pub --signature sig0 --seen seen";
    sandbox.ok(verify);
    for emptied in [&b""[..], b"\n", b"\xef\xbb\xbf", b"\xff\xfe", &[0; 64]] {
        for (file, command) in [("seen", verify), ("key", "hors sign m --key key -o sig2")] {
            sandbox.write(file, emptied);
            assert_eq!(sandbox.run(command).exits(2).stdout, "");
            assert_eq!(sandbox.read(file), emptied);
        }
    }
    sandbox.write("seen", "");
    sandbox.run(verify).says("seen: it is empty");
}

#[test]
fn the_record_takes_only_valid_signatures_and_is_never_overwritten_blindly() {
    let sandbox = two_signatures();
    assert_eq!(verdict(&sandbox, "key --key pub --signature sig0 --seen seen"), "bad-signature");
    std::os::unix::fs::symlink("seen", sandbox.path("soft")).unwrap();
    sandbox.ok("hors verify m --key pub --signature sig0 --seen soft").says("a new record");
    assert_eq!(verdict(&sandbox, "m --key pub --signature sig0 --seen seen"), "replayed");
    let second = "hors verify m --key pub --signature sig1 --seen";
    sandbox.write("notes", "mine\n");
    sandbox.run(&format!("{second} notes")).exits(2).says("not an fgauth `hors-seen` file");
    std::fs::hard_link(sandbox.path("seen"), sandbox.path("hard")).unwrap();
    sandbox.run(&format!("{second} hard")).exits(2).says("hard links");
}
