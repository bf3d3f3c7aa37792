//! Following UEs through captures of their attach, and checking what protected it.
//!
//! An [`Audit`] is handed packets in order of time. It sorts their PDUs into *legs*: one UE's
//! connection as one capture shows it. Legs that carry the same NAS message are one *connection*,
//! and connections that share a 5G-TMSI are one UE. [`mobility`] follows a UE's NAS, and [`radio`]
//! a leg's PDCP and RRC. What they learn goes into the UE's [`Row`].
//!
//! A MAC that fails is bad only if nothing seen leaves room for another key, algorithm or layout.
//! Whatever does leave room is a *doubt*: the MAC is then unchecked, with the doubt as its reason.
//! The first MAC under new keys waits among the [`suspects`] if it fails.

mod aka;
mod audit;
pub(crate) mod carried;
mod clear;
pub(crate) mod clocks;
mod counts;
mod keys;
mod milenage;
mod mobility;
mod radio;
mod roster;
pub(crate) mod row;
#[cfg(any(test, feature = "bench"))]
pub(crate) mod sample;
mod sims;
mod suspects;
#[cfg(test)]
mod tests;
mod ue;

use fgauth_core::nr::Plmn;

pub(crate) use self::audit::Audit;
pub(crate) use self::keys::RootKey;
use self::row::{Finding, Layer, Row, Verdict};
pub(crate) use self::sims::Sims;
use crate::Timestamp;
use crate::capture::Direction;
use crate::suci::{Suci, Supi};

/// What the user knows that the captures do not show.
pub(crate) struct Given<'a> {
    pub sims: Sims,
    /// Opens a SUCI of any scheme, if it can.
    pub deconceal: &'a dyn Fn(&Suci) -> Option<Supi>,
    /// Serving networks to try, beside those that the captures name.
    pub networks: Vec<Plmn>,
    /// Whether [`Event::Clear`] is wanted.
    pub decipher: bool,
}

/// A frame of one of the inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub input: usize,
    pub frame: u64,
    /// As the input gives it.
    pub time: Option<Timestamp>,
}

/// The check of one MAC.
#[derive(Clone, Debug)]
pub(crate) struct Mac {
    pub at: Place,
    /// For a bad one: its UE's SUPI, if that is known.
    pub supi: Option<String>,
    pub layer: Layer,
    pub direction: Direction,
    pub count: Option<u32>,
    pub verdict: Verdict,
    /// Whether the same message was counted before.
    pub repeat: bool,
}

pub(crate) enum Event {
    Mac(Mac),
    /// As it is made. Its row lists it too.
    Finding(Place, Finding),
    /// A message in the clear, for the dissector that Wireshark has under this name.
    Clear(Place, &'static str, Vec<u8>),
    /// A message that could not be deciphered.
    Opaque,
    /// A message that is damaged, so that it names no UE.
    Stray(Place),
    /// A UE that is followed no further.
    Row(Box<Row>),
}
