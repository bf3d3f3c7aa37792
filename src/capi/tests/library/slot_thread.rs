//! What signing never does: allocate, call the system, or use a parent's nonce.

use std::io::{Read, Write};

use fgauth_capi::*;

use crate::heap;
use crate::network::*;

/// Takes each way through `fgauth_sign`, from a signer's very first call on, given two nonces.
fn every_path(gnb: &Gnb, messages: &[Vec<u8>; 3], now: i64) -> bool {
    let [ours, second, keyless] = messages;
    let did = |sent: Sent| (sent.status, sent.result.repeated, sent.result.slow);
    let ok = fgauth_status::Ok;
    [
        did(gnb.sign(ours, at(now), 0)) == (ok, false, false),
        did(gnb.sign(ours, at(now), 2)) == (ok, true, false),
        did(gnb.sign(second, at(now), 2)) == (ok, false, false),
        did(gnb.sign(ours, at(now), 16)) == (ok, false, true),
        gnb.sign(&ours[..40], at(now), 0).status == fgauth_status::Malformed,
        gnb.sign(keyless, at(now), 0).status == fgauth_status::NoKey,
        gnb.sign(ours, at(EXPIRY), 0).status == fgauth_status::KeyExpired,
    ] == [true; 7]
}

fn two_cells() -> (Gnb, [Vec<u8>; 3]) {
    let gnb = Gnb::ready(2);
    gnb.load(2, 1);
    (gnb, [CELL, 2, 3].map(sib1))
}

#[test]
fn signing_allocates_and_frees_nothing() {
    let (gnb, messages) = two_cells();
    // Later rounds also have old keys to be rid of.
    for round in 2..5 {
        let before = heap::calls();
        assert!(every_path(&gnb, &messages, NOW + 1000 * i64::from(round)));
        assert_eq!(heap::calls(), before);
        gnb.load(CELL, round);
        gnb.refill();
        assert!(heap::calls() > before, "the allocator counts");
    }
}

#[test]
fn nor_for_more_cells_than_it_keeps_or_for_any_real_or_generated_sib1() {
    let gnb = Gnb::new(0, 0);
    (0..100).for_each(|cell| gnb.load(cell, 1));
    let mut messages: Vec<_> = (0..300).map(|n| sib1(n % 100)).collect();
    for table in ["vectors/sib1-real.tsv", "vectors/sib1-generated.tsv"] {
        let rows = crate::shared::table(table).unwrap_or_default();
        messages.extend(rows.iter().map(|row| hex::decode(&row["hex"]).unwrap()));
    }
    let before = heap::calls();
    let signed = messages.iter().filter(|message| gnb.sign(message, at(NOW), 0).result.length > 0);
    assert!(signed.count() >= 300);
    assert_eq!(heap::calls(), before);
}

/// Runs `work` in a child that `fork` makes, and gives what it wrote and how it ended.
fn in_child(fork: fn() -> libc::pid_t, work: impl FnOnce(&mut dyn Write)) -> (Vec<u8>, i32) {
    let (mut reader, mut writer) = std::io::pipe().unwrap();
    let child = fork();
    if child == 0 {
        let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work(&mut writer)));
        unsafe { libc::_exit(0) }
    }
    drop(writer);
    let (mut written, mut status) = (Vec::new(), 0);
    reader.read_to_end(&mut written).unwrap();
    assert_eq!(unsafe { libc::waitpid(child, &mut status, 0) }, child);
    (written, status)
}

fn fork() -> libc::pid_t {
    unsafe { libc::fork() }
}

#[test]
fn a_child_uses_none_of_its_parents_nonces() {
    // A raw clone runs no handler of the C library's.
    #[cfg(target_os = "linux")]
    let forks: [fn() -> _; 2] = [fork, || unsafe {
        libc::syscall(libc::SYS_clone, libc::SIGCHLD, 0, 0, 0, 0) as libc::pid_t
    }];
    #[cfg(not(target_os = "linux"))]
    let forks: [fn() -> _; 1] = [fork];
    for fork in forks {
        let (gnb, message) = (Gnb::ready(4), sib1(CELL));
        let sign = || gnb.sign(&message, at(NOW), FGAUTH_NO_FRAME);
        let (written, _) = in_child(fork, |out| {
            let first = sign();
            gnb.refill();
            let second = sign();
            for sent in [first, second] {
                out.write_all(&[sent.result.slow.into()])
                    .and_then(|()| out.write_all(&sent.out))
                    .unwrap();
            }
        });
        let theirs: Vec<_> = written.chunks(1 + FGAUTH_MAX_SIB1_BYTES).collect();
        assert_eq!([theirs[0][0], theirs[1][0]], [1, 0], "it drops them, and can make its own");
        for sent in [(); 4].map(|()| sign()) {
            assert!(!sent.result.slow && theirs.iter().all(|other| other[1..] != sent.out));
        }
        let ue = Ue::new(0);
        assert!(theirs.iter().all(|sent| ue.verdict(&sent[1..], NOW) == fgauth_verdict::Valid));
    }
}

/// The kernel kills the child at its first system call, but for `write`.
#[cfg(target_os = "linux")]
#[test]
fn signing_makes_no_system_call() {
    let confine = || unsafe {
        let step = |code, jt, k| libc::sock_filter { code: code as u16, jt, jf: 0, k };
        let mut steps = [
            step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
            step(libc::BPF_JMP | libc::BPF_JEQ, 1, libc::SYS_write as u32),
            step(libc::BPF_RET, 0, libc::SECCOMP_RET_KILL_PROCESS),
            step(libc::BPF_RET, 0, libc::SECCOMP_RET_ALLOW),
        ];
        let program = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
        assert_eq!(libc::prctl(libc::PR_SET_DUMPABLE, 0, 0, 0, 0), 0);
        assert_eq!(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
        assert_eq!(libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &program), 0);
    };
    let (gnb, messages) = two_cells();
    let (written, status) = in_child(fork, |out| {
        // This drops the parent's nonces.
        gnb.sign(&messages[0], at(NOW), FGAUTH_NO_FRAME);
        gnb.refill();
        gnb.load(CELL, 2);
        confine();
        out.write_all(&[every_path(&gnb, &messages, NOW).into()]).unwrap();
        // This asks the system for randomness, which shows that the filter works.
        gnb.refill();
        out.write_all(b"survived").unwrap();
    });
    assert_eq!((written, libc::WTERMSIG(status)), (vec![1], libc::SIGSYS));
}
