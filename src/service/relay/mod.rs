//! Relays for UERANSIM's radio link. `docs/live.md` says what they do to each datagram.
//!
//! The [`Switch`] owns the sockets, and asks a [`Filter`] for the fate of each datagram: [`Signing`]
//! before a gNB, or the [`Guard`] before a UE. A filter is handed bytes and a time.

mod guard;
pub(crate) mod rls;
mod signing;
mod switch;
mod tap;
#[cfg(test)]
mod tests;

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use fgauth_core::nr::CellId;
use fgauth_core::sib1::SignError;
use fgauth_core::sib1::block::{Header, KeyName};

pub(crate) use self::guard::{Guard, Refusal, Rules, Standing};
use self::rls::Token;
pub(crate) use self::signing::{Keys, Signing};
pub(crate) use self::switch::{Counts, Switch};
pub(crate) use self::tap::Tap;
use super::trust::Notice;
use crate::Timestamp;

/// The address at which UEs reach one gNB. What a UE sends does not name its gNB, so each gNB needs
/// an address of its own.
#[derive(Clone, Copy)]
pub(crate) struct Route {
    pub listen: SocketAddr,
    pub gnb: SocketAddr,
}

/// One UE's traffic with one gNB.
#[derive(Clone, Copy)]
pub(crate) struct Link {
    /// The place of its [`Route`] among the relay's.
    pub route: usize,
    pub ue: SocketAddr,
    pub since: Instant,
}

/// Signatures go by the wall clock. That may jump, so waits go by the other.
#[derive(Clone, Copy)]
pub(crate) struct Now {
    pub wall: Timestamp,
    pub steady: Instant,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    Pass,
    Replace(Vec<u8>),
    /// The filter keeps it, and may send it later.
    Hold,
    Drop(Cause),
}

/// Why a datagram was dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Cause {
    /// It is from or for a cell that the guard has not admitted.
    NotAdmitted,
    Unreadable,
    UnknownVersion,
    /// Another gNB has its sender's token.
    TokenReused,
    TooManyCells,
    TooManyUes,
    /// Nothing listens at the gNB's address.
    Unreachable,
    /// The system would not send it.
    Unsent,
}

pub(crate) enum Event {
    LinkUp(Link),
    LinkDown(Link),
    /// Told of each route and cause once a minute at most.
    Dropped {
        route: usize,
        cause: Cause,
    },
    /// A cell's SIB1s are signed from now on, or with another key.
    Signing {
        route: usize,
        header: Header,
    },
    /// The key in use signs for only this long more. Told once for a key.
    KeyExpiring {
        route: usize,
        key: KeyName,
        left: Duration,
    },
    /// A cell's SIB1s pass as they are from now on.
    NotSigning {
        route: usize,
        cell: Option<CellId>,
        why: SignError,
    },
    /// A gNB sends what the signer cannot read, and so passes on.
    Foreign {
        route: usize,
        flaw: rls::Flaw,
    },
    /// The guard has changed its mind about a cell, or has met it.
    Cell {
        route: usize,
        token: Token,
        cell: Option<CellId>,
        standing: Standing,
    },
    Trust(Notice),
}

/// What a filter brings about beside a datagram's fate.
#[derive(Default)]
pub(crate) struct Effects {
    /// Datagrams for the link's UE, which go first.
    pub to_ue: Vec<Vec<u8>>,
    pub events: Vec<Event>,
}

pub(crate) trait Filter {
    /// A datagram from a UE. If the UE is new, its link is made only once one has passed.
    fn uplink(&mut self, _: Link, _datagram: &[u8], _: Now, _: &mut Effects) -> Fate {
        Fate::Pass
    }

    fn downlink(&mut self, link: Link, datagram: &[u8], now: Now, effects: &mut Effects) -> Fate;

    fn forget(&mut self, _: Link) {}

    /// Called several times a second, whether or not there is traffic.
    fn tick(&mut self, _: Now, _: &mut Vec<Event>) {}
}
