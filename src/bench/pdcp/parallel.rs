//! A sender's MAC and cipher: one after the other, in one pass, and on two threads.
//!
//! Both read only plaintext. So they can overlap if the cipher makes four more bytes of keystream,
//! which the MAC-I is added onto once it is known. The PDUs are the standard's, byte for byte.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, RwLock};
use std::thread::{self, JoinHandle};

use super::{COUNTS, cipher_key, integrity_key, params, payload};
use crate::bench::measure::Case;
use crate::pdcp::{
    Algorithm, Channel, Cipher, Direction, Engine, Integrity, MAC_BYTES, Params, Security, SnLength,
};

/// With an 18-bit sequence number.
const HEADER_BYTES: usize = 3;

/// Protects a PDU whose MAC-I field is zeros.
pub(super) trait Design: FnMut(Params, &mut [u8]) + 'static {}
impl<F: FnMut(Params, &mut [u8]) + 'static> Design for F {}

pub(super) fn cases(algorithm: Algorithm, size: usize) -> Vec<Case> {
    vec![
        case("one after the other", algorithm, size, in_turn(algorithm, Engine::Auto)),
        in_one_pass("one interleaved pass", algorithm, size),
        case("two threads", algorithm, size, on_two_threads(algorithm)),
    ]
}

/// Times `design` with the copy of the payload into the PDU, and checks the PDU's last bytes.
fn case(name: &str, algorithm: Algorithm, size: usize, mut design: impl Design) -> Case {
    let unprotected = [payload(HEADER_BYTES + size), vec![0; MAC_BYTES]].concat();
    let mut reference = in_turn(algorithm, Engine::Plain);
    let expected: [[u8; 8]; COUNTS] = std::array::from_fn(|call| {
        let mut pdu = unprotected.clone();
        reference(params(call), &mut pdu);
        *pdu.last_chunk().expect("a PDU with a payload has 8 bytes")
    });
    let mut pdu = unprotected.clone();
    Case::new(name, move |call| {
        pdu.copy_from_slice(&unprotected);
        design(params(call), &mut pdu);
        pdu.last_chunk() == Some(&expected[call % COUNTS])
    })
}

fn in_turn(algorithm: Algorithm, engine: Engine) -> impl Design {
    let cipher = Cipher::with_engine(algorithm, &cipher_key(), engine);
    let integrity = Integrity::with_engine(algorithm, &integrity_key(), engine);
    move |params, pdu: &mut [u8]| {
        let (message, mac) = pdu.split_at_mut(pdu.len() - MAC_BYTES);
        mac.copy_from_slice(&integrity.mac(params, message));
        cipher.apply(params, &mut pdu[HEADER_BYTES..]);
    }
}

/// What `Sender` does.
pub(super) fn in_one_pass(name: &str, algorithm: Algorithm, size: usize) -> Case {
    let integrity = Integrity::new(algorithm, &integrity_key());
    let security = Security::new(Cipher::new(algorithm, &cipher_key()), Some(integrity));
    let channel = Channel::drb(1, Direction::Downlink, SnLength::Bits18).expect("DRB1 exists");
    case(name, algorithm, size, move |params: Params, pdu: &mut [u8]| {
        security.seal(channel, params.count, pdu);
    })
}

fn on_two_threads(algorithm: Algorithm) -> impl Design {
    let cipher = Cipher::new(algorithm, &cipher_key());
    let mut worker = MacThread::start(Integrity::new(algorithm, &integrity_key()));
    move |params, pdu: &mut [u8]| {
        let end = pdu.len() - MAC_BYTES;
        worker.submit(params, &pdu[..end]);
        cipher.apply(params, &mut pdu[HEADER_BYTES..]);
        pdu[end..].iter_mut().zip(worker.result()).for_each(|(byte, mac)| *byte ^= mac);
    }
}

/// A value with a cache line to itself.
#[derive(Default)]
#[repr(align(64))]
struct Line<T>(T);

/// Each of `job` and `result` holds a job's number in its upper half.
#[derive(Default)]
struct Mailbox {
    message: Line<RwLock<Vec<u8>>>,
    /// With COUNT in its lower half.
    job: Line<AtomicU64>,
    /// With the MAC-I in its lower half.
    result: Line<AtomicU64>,
}

const STOP: u64 = u64::MAX;

/// A thread that computes MAC-Is. It spins between packets, since waking it takes longer than one.
struct MacThread {
    mailbox: Arc<Mailbox>,
    thread: Option<JoinHandle<()>>,
    jobs: u32,
}

/// Waits for a value that is `wanted`. After some tens of microseconds it calls `rest` between looks.
fn wait(cell: &AtomicU64, wanted: impl Fn(u64) -> bool, rest: fn()) -> u64 {
    let mut spins = 0..2000;
    loop {
        let value = cell.load(Acquire);
        if wanted(value) {
            return value;
        }
        if spins.next().is_some() { std::hint::spin_loop() } else { rest() }
    }
}

impl MacThread {
    fn start(integrity: Integrity) -> Self {
        let mailbox = Arc::<Mailbox>::default();
        let shared = Arc::clone(&mailbox);
        let thread = thread::spawn(move || {
            let mut job = 0;
            loop {
                job = wait(&shared.job.0, |next| next != job, thread::park);
                if job == STOP {
                    return;
                }
                let message = shared.message.0.read().expect("no writer panics");
                let mac = integrity.mac(params(job as u32 as usize), &message);
                drop(message);
                shared
                    .result
                    .0
                    .store(job >> 32 << 32 | u64::from(u32::from_ne_bytes(mac)), Release);
            }
        });
        Self { mailbox, thread: Some(thread), jobs: 0 }
    }

    fn submit(&mut self, params: Params, message: &[u8]) {
        message.clone_into(&mut self.mailbox.message.0.write().expect("no writer panics"));
        self.jobs = self.jobs.wrapping_add(1);
        self.post(u64::from(self.jobs) << 32 | u64::from(params.count));
    }

    fn post(&self, job: u64) {
        self.mailbox.job.0.store(job, Release);
        self.thread.iter().for_each(|thread| thread.thread().unpark());
    }

    fn result(&self) -> [u8; MAC_BYTES] {
        let is_ours = |result| result >> 32 == u64::from(self.jobs);
        (wait(&self.mailbox.result.0, is_ours, thread::yield_now) as u32).to_ne_bytes()
    }
}

impl Drop for MacThread {
    fn drop(&mut self) {
        self.post(STOP);
        // If it panicked, it has said so.
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
