//! A simulated radio: cells and phones that speak UERANSIM's link protocol on loopback, each on a
//! thread of its own.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use fgauth_core::error::{Error, Result};

use crate::service::relay::rls::{self, Body, Channel, Head, Pdu, WEAKEST_DBM};

/// As a real cell. UERANSIM waits 10 s.
const BROADCAST_EVERY: Duration = Duration::from_millis(160);
const HEARTBEAT_EVERY: Duration = Duration::from_millis(200);
const LOOK_EVERY: Duration = Duration::from_millis(10);
/// A MIB that says 15 kHz, and not barred.
const MIB: [u8; 3] = [0x00, 0x06, 0x06];
const MAX_DATAGRAM_BYTES: usize = 1024;

/// Its cells and phones fall silent when it is dropped.
pub(super) struct Air {
    /// Each SIB1 carries the microseconds from this to its broadcast, as its PDU's id.
    start: Instant,
    is_on: Arc<AtomicBool>,
}

/// A socket that is not in use yet.
pub(super) struct Antenna {
    socket: UdpSocket,
    pub address: SocketAddr,
}

/// What a phone notices. A cell is known by its token.
pub(super) enum Noticed<'a> {
    Signal { dbm: i32 },
    Sib1 { token: u64, message: &'a [u8], since_broadcast: Duration },
    Camped { dbm: i32, message: &'a [u8] },
    NoCell,
}

#[derive(Default)]
struct Heard {
    dbm: i32,
    has_mib: bool,
    sib1: Option<Vec<u8>>,
}

impl Antenna {
    pub fn new() -> Result<Self> {
        let open = || {
            let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
            socket.set_read_timeout(Some(LOOK_EVERY))?;
            io::Result::Ok(Self { address: socket.local_addr()?, socket })
        };
        open().map_err(|cause| Error::input(format!("cannot listen on loopback: {cause}")))
    }

    /// A radio loses what it cannot send.
    fn send(&self, datagram: &[u8], to: SocketAddr) {
        let _ = self.socket.send_to(datagram, to);
    }

    fn receive<'a>(&self, buffer: &'a mut [u8]) -> Option<(SocketAddr, Head, Body<'a>)> {
        let (length, from) = self.socket.recv_from(buffer).ok()?;
        let (head, body) = rls::parse(&buffer[..length]).ok()?;
        Some((from, head, body))
    }
}

impl Air {
    pub fn new() -> Self {
        Self { start: Instant::now(), is_on: Arc::new(true.into()) }
    }

    fn repeat(&self, mut work: impl FnMut() + Send + 'static) -> Result<()> {
        let is_on = Arc::clone(&self.is_on);
        let thread = std::thread::Builder::new().spawn(move || {
            while is_on.load(Relaxed) {
                work();
            }
        });
        thread.map(drop).map_err(Error::input)
    }

    /// Switches on a cell, which broadcasts whatever `sib1` gives it.
    pub fn cell(
        &self,
        antenna: Antenna,
        token: u64,
        dbm: i32,
        mut sib1: impl FnMut() -> Option<Vec<u8>> + Send + 'static,
    ) -> Result<()> {
        let (head, start) = (Head::of(token), self.start);
        let (mut phones, mut due) = (BTreeSet::new(), Instant::now());
        self.repeat(move || {
            if let Some((phone, _, Body::Heartbeat)) = antenna.receive(&mut [0; MAX_DATAGRAM_BYTES])
            {
                antenna.send(&head.signal(dbm), phone);
                phones.insert(phone);
            }
            if Instant::now() < due {
                return;
            }
            due = Instant::now() + BROADCAST_EVERY;
            let Some(message) = &sib1() else { return };
            for &phone in &phones {
                antenna.send(&head.pdu(Pdu { id: 0, channel: Channel::BCH, message: &MIB }), phone);
                let id = start.elapsed().as_micros() as u32;
                antenna.send(&head.pdu(Pdu { id, channel: Channel::DL_SCH, message }), phone);
            }
        })
    }

    /// Switches on a phone. Like any of today's, it checks nothing, and camps on the strongest cell
    /// whose MIB and SIB1 it has.
    pub fn phone(
        &self,
        token: u64,
        search: Vec<SocketAddr>,
        mut notice: impl FnMut(Noticed<'_>) + Send + 'static,
    ) -> Result<()> {
        let (antenna, start, mut due) = (Antenna::new()?, self.start, Instant::now());
        let (mut cells, mut camped) = (BTreeMap::<u64, Heard>::new(), None);
        self.repeat(move || {
            if Instant::now() >= due {
                due = Instant::now() + HEARTBEAT_EVERY;
                search.iter().for_each(|&cell| antenna.send(&Head::of(token).heartbeat(), cell));
            }
            let mut buffer = [0; MAX_DATAGRAM_BYTES];
            let Some((_, head, body)) = antenna.receive(&mut buffer) else { return };
            let token = head.token.0;
            match (body, cells.get_mut(&token)) {
                (Body::Signal { dbm }, None) => {
                    cells.insert(token, Heard { dbm, ..Heard::default() });
                    notice(Noticed::Signal { dbm });
                }
                (Body::Signal { dbm }, Some(cell)) if dbm < WEAKEST_DBM => *cell = Heard::default(),
                (Body::Signal { dbm }, Some(cell)) => cell.dbm = dbm,
                (Body::Pdu(pdu), Some(cell)) if pdu.mib().is_some() => cell.has_mib = true,
                (Body::Pdu(pdu @ Pdu { id, message, .. }), Some(cell)) if pdu.is_sib1() => {
                    let sent = start + Duration::from_micros(id.into());
                    notice(Noticed::Sib1 { token, message, since_broadcast: sent.elapsed() });
                    cell.sib1 = Some(message.into());
                }
                _ => {}
            }
            let suitable = cells.iter().filter(|(_, cell)| cell.has_mib && cell.sib1.is_some());
            let best = suitable.max_by_key(|(_, cell)| cell.dbm);
            if camped != best.map(|(token, _)| *token) {
                camped = best.map(|(token, _)| *token);
                notice(match best {
                    Some((_, &Heard { dbm, sib1: Some(ref message), .. })) => {
                        Noticed::Camped { dbm, message }
                    }
                    _ => Noticed::NoCell,
                });
            }
        })
    }
}

impl Drop for Air {
    fn drop(&mut self) {
        self.is_on.store(false, Relaxed);
    }
}
