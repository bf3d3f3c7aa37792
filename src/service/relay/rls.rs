//! UERANSIM's radio link simulation (RLS), as its versions 3.2 and 3.3 speak it.
//!
//! Unlike the reader of captures, this takes nothing that has a byte too many or too few, so that
//! a UE cannot read a datagram otherwise than the guard did.

use std::fmt;

use fgauth_core::nr::Mib;
use fgauth_core::sib1::message::announces_sib1;

/// The only port that a gNB listens on, and that a UE calls.
pub(crate) const PORT: u16 = 4997;
/// The weakest signal that a UE camps on. Under it, the UE forgets the cell.
pub(crate) const WEAKEST_DBM: i32 = -120;

const MARK: u8 = 3;
const HEARTBEAT: u8 = 4;
const SIGNAL: u8 = 5;
const PDU: u8 = 6;
const RECEIPT: u8 = 7;
const RRC: u8 = 1;
const USER_DATA: u8 = 2;
/// A heartbeat holds the UE's position, as three numbers.
const POSITION_BYTES: usize = 12;
const MAX_PDU_BYTES: usize = 16384;

/// The number that a gNB or a UE draws when it starts, and puts in all that it sends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Token(pub u64);

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

/// What every datagram starts with. A UE ignores any version but its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Head {
    pub version: [u8; 3],
    pub token: Token,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Body<'a> {
    /// A UE sends one to each gNB every second.
    Heartbeat,
    /// The answer to a heartbeat: how strong the cell is at the UE's place.
    Signal {
        dbm: i32,
    },
    Pdu(Pdu<'a>),
    /// The ids of PDUs that have arrived.
    Receipt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pdu<'a> {
    pub id: u32,
    pub channel: Channel,
    pub message: &'a [u8],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Channel {
    Rrc(u32),
    /// The user data of a PDU session.
    Session(u32),
}

impl Channel {
    pub const BCH: Self = Self::Rrc(0);
    pub const DL_SCH: Self = Self::Rrc(1);
    /// The last of them, UL-DCCH.
    const MAX_RRC: u32 = 7;
}

impl Pdu<'_> {
    pub fn is_sib1(&self) -> bool {
        self.channel == Channel::DL_SCH && announces_sib1(self.message)
    }

    pub fn mib(&self) -> Option<Mib> {
        Mib::new(self.message.try_into().ok()?).filter(|_| self.channel == Channel::BCH)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flaw {
    Unreadable,
    UnknownVersion([u8; 3]),
}

pub(crate) fn parse(datagram: &[u8]) -> Result<(Head, Body<'_>), Flaw> {
    let [MARK, major, minor, patch, kind, ref rest @ ..] = *datagram else {
        return Err(Flaw::Unreadable);
    };
    let version = [major, minor, patch];
    if !matches!(version, [3, 2 | 3, _]) {
        return Err(Flaw::UnknownVersion(version));
    }
    let (token, rest) = rest.split_first_chunk().ok_or(Flaw::Unreadable)?;
    let head = Head { version, token: Token(u64::from_be_bytes(*token)) };
    Ok((head, body(kind, rest).ok_or(Flaw::Unreadable)?))
}

fn body(kind: u8, bytes: &[u8]) -> Option<Body<'_>> {
    match kind {
        HEARTBEAT => (bytes.len() == POSITION_BYTES).then_some(Body::Heartbeat),
        SIGNAL => Some(Body::Signal { dbm: i32::from_be_bytes(bytes.try_into().ok()?) }),
        PDU => pdu(bytes).map(Body::Pdu),
        RECEIPT => {
            let (count, ids) = number(bytes)?;
            (ids.len() as u64 == 4 * u64::from(count)).then_some(Body::Receipt)
        }
        _ => None,
    }
}

fn pdu(bytes: &[u8]) -> Option<Pdu<'_>> {
    let (kind, rest) = bytes.split_first()?;
    let (id, rest) = number(rest)?;
    let (channel, rest) = number(rest)?;
    let (length, message) = number(rest)?;
    let channel = match *kind {
        RRC if channel <= Channel::MAX_RRC => Channel::Rrc(channel),
        USER_DATA => Channel::Session(channel),
        _ => return None,
    };
    let is_whole = length as usize == message.len() && message.len() <= MAX_PDU_BYTES;
    is_whole.then_some(Pdu { id, channel, message })
}

fn number(bytes: &[u8]) -> Option<(u32, &[u8])> {
    let (number, rest) = bytes.split_first_chunk()?;
    Some((u32::from_be_bytes(*number), rest))
}

impl Head {
    /// That of a made-up gNB or UE.
    pub const fn of(token: u64) -> Self {
        Self { version: [3, 3, 0], token: Token(token) }
    }

    fn datagram(self, kind: u8, body: &[&[u8]]) -> Vec<u8> {
        let mut datagram = vec![MARK];
        datagram.extend(self.version);
        datagram.push(kind);
        datagram.extend(self.token.0.to_be_bytes());
        body.iter().for_each(|part| datagram.extend_from_slice(part));
        datagram
    }

    pub fn heartbeat(self) -> Vec<u8> {
        self.datagram(HEARTBEAT, &[&[0; POSITION_BYTES]])
    }

    pub fn signal(self, dbm: i32) -> Vec<u8> {
        self.datagram(SIGNAL, &[&dbm.to_be_bytes()])
    }

    pub fn pdu(self, Pdu { id, channel, message }: Pdu<'_>) -> Vec<u8> {
        let (kind, channel) = match channel {
            Channel::Rrc(channel) => (RRC, channel),
            Channel::Session(session) => (USER_DATA, session),
        };
        let numbers = [id, channel, message.len() as u32].map(u32::to_be_bytes);
        self.datagram(PDU, &[&[kind], numbers.as_flattened(), message])
    }
}
