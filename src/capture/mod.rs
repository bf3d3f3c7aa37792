//! Captures, from the file down to the message.
//!
//! [`Reader`] splits a [`file`] into records. [`Census::pdus`] peels the [`transport`] layers off
//! a record's packet, yields each [`Pdu`] that a [`framing`] finds in the rest, and accounts for
//! the frames that have none. A UE's own traffic passes through [`layer2`] on the way.

mod annotate;
mod assembly;
mod census;
mod file;
pub(crate) mod framing;
mod layer2;
mod miss;
mod repeats;
pub(crate) mod request;
#[cfg(test)]
mod tests;
pub(crate) mod transport;

pub(crate) use annotate::Annotated;
pub(crate) use census::{Census, Gap, Generations};
#[cfg(feature = "bench")]
pub(crate) use file::diag;
pub(crate) use file::packet::{Edit, Link, Packet};
pub(crate) use file::pcap;
pub(crate) use file::reader::Reader;
pub(crate) use file::record::{Record, Shape};
pub(crate) use file::seams::{Piece, Seams};
pub(crate) use framing::Sought;
pub(crate) use framing::pdu::{Bearer, Channel, Dedicated, Direction, PdcpHints, Pdu, Site, Tap};
pub(crate) use layer2::{LogicalChannel, Rlc};

/// The big-endian 16-bit field at `at`, if `data` reaches that far.
pub(crate) fn be16(data: &[u8], at: usize) -> Option<u16> {
    Some(u16::from_be_bytes(*data.get(at..)?.first_chunk()?))
}

/// The big-endian 32-bit field at `at`, if `data` reaches that far.
pub(crate) fn be32(data: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_be_bytes(*data.get(at..)?.first_chunk()?))
}
