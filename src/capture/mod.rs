//! Captures, from the file down to the broadcast.
//!
//! [`Reader`] splits a stream into records, [`carrier`] peels the link and network layers off a
//! packet, and [`framing`] finds a MIB or a SIB1 in what is left. Records keep their raw bytes, so
//! whatever is not changed is written back exactly.

mod annotate;
pub(crate) mod carrier;
mod census;
pub(crate) mod framing;
mod hexlines;
pub(crate) mod ngap;
pub(crate) mod pcap;
mod pcapng;
mod reader;
mod record;
pub(crate) mod sctp;

pub(crate) use annotate::Annotated;
pub(crate) use census::Census;
pub(crate) use reader::Reader;
pub(crate) use record::{Edit, Link, Packet, Record, Shape};

/// The big-endian 16-bit field at `at`, if `data` reaches that far.
pub(crate) fn be16(data: &[u8], at: usize) -> Option<u16> {
    Some(u16::from_be_bytes(*data.get(at..)?.first_chunk()?))
}

/// The big-endian 32-bit field at `at`, if `data` reaches that far.
pub(crate) fn be32(data: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_be_bytes(*data.get(at..)?.first_chunk()?))
}
