//! One record of a capture, and how to write it back changed.

use super::{hexlines, pcap, pcapng};
use crate::Timestamp;

/// The longest record that is read. Wireshark stops at 256 KiB for the link types that we know.
pub(super) const MAX_RECORD: usize = 16 << 20;

/// What a packet's first byte belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Link {
    /// A pcap link type.
    Type(u16),
    /// A line of a hex file: the message itself.
    Hex,
}

pub(crate) struct Packet<'a> {
    /// Counted from 1 as Wireshark does. In a hex file, the line.
    pub number: u64,
    /// Hex lines and pcapng's simple packets have none.
    pub time: Option<Timestamp>,
    pub link: Link,
    /// Differs between the interfaces of one capture, across sections too.
    pub interface: u32,
    pub data: &'a [u8],
    /// Whether the snap length cut the packet short.
    pub snapped: bool,
}

/// A header, a packet, or any other block or line.
pub(crate) struct Record<'a> {
    /// All of it, as it stands in the file.
    pub raw: &'a [u8],
    pub shape: Shape,
    pub packet: Option<Packet<'a>>,
    /// For a line that should have been hex and is not: which, and why.
    pub fault: Option<(u64, fgauth_core::error::ParseError)>,
}

/// The byte order of a file's own fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    Little,
    Big,
}

impl Order {
    fn arrange<const N: usize>(self, mut little: [u8; N]) -> [u8; N] {
        if self == Self::Big {
            little.reverse();
        }
        little
    }

    /// The field at `at`, which the caller has checked to be there.
    fn field<const N: usize>(self, bytes: &[u8], at: usize) -> [u8; N] {
        self.arrange(bytes[at..at + N].try_into().expect("the slice has N bytes"))
    }

    pub(super) fn u16(self, bytes: &[u8], at: usize) -> u16 {
        u16::from_le_bytes(self.field(bytes, at))
    }

    pub(super) fn u32(self, bytes: &[u8], at: usize) -> u32 {
        u32::from_le_bytes(self.field(bytes, at))
    }

    pub(super) fn i64(self, bytes: &[u8], at: usize) -> i64 {
        i64::from_le_bytes(self.field(bytes, at))
    }

    pub(super) fn put_u16(self, out: &mut Vec<u8>, value: u16) {
        out.extend(self.arrange(value.to_le_bytes()));
    }

    pub(super) fn put_u32(self, out: &mut Vec<u8>, value: u32) {
        out.extend(self.arrange(value.to_le_bytes()));
    }

    pub(super) fn set_u32(self, bytes: &mut [u8], at: usize, value: u32) {
        bytes[at..at + 4].copy_from_slice(&self.arrange(value.to_le_bytes()));
    }
}

/// What a record is, with all that it takes to rewrite it apart from its reader.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Shape {
    PcapHeader(pcap::Header),
    PcapPacket(pcap::Header),
    Block(Order, pcapng::Kind),
    Line,
}

/// Changes to make to a packet.
#[derive(Clone, Copy, Default)]
pub(crate) struct Edit<'a> {
    pub data: Option<&'a [u8]>,
    pub time: Option<Timestamp>,
}

/// The new time cannot be written in the file's format.
#[derive(Debug, thiserror::Error)]
#[error("the capture's format cannot hold the time {0}")]
pub(crate) struct TimeOutOfRange(pub Timestamp);

impl Shape {
    /// What `time` becomes when it is written into such a record and read back.
    pub fn stored_time(self, time: Timestamp) -> Timestamp {
        match self {
            Self::Block(_, pcapng::Kind::Packet(clock)) => {
                clock.ticks(time).map_or(time, |ticks| clock.time(ticks))
            }
            // A pcap file holds microseconds at least, and signatures count milliseconds.
            _ => time,
        }
    }

    /// Appends the record `raw` with `edit` made. A header is changed so that it allows each of
    /// its packets to grow by `growth` bytes.
    pub fn rewrite(
        self,
        raw: &[u8],
        edit: Edit<'_>,
        growth: u32,
        out: &mut Vec<u8>,
    ) -> Result<(), TimeOutOfRange> {
        match self {
            Self::PcapHeader(header) => header.rewrite_header(raw, growth, out),
            Self::PcapPacket(header) => header.rewrite_packet(raw, edit, out)?,
            Self::Block(order, kind) => pcapng::rewrite(order, kind, raw, edit, growth, out)?,
            Self::Line => hexlines::rewrite(raw, edit.data, out),
        }
        Ok(())
    }
}

/// A snap length under which packets may grow. Zero means no limit, and a packet that holds a
/// SIB1 comes nowhere near the usual limits of 65535 and more, so those stay as they are.
pub(super) fn roomy_snap_length(snap_length: u32, growth: u32) -> u32 {
    if (1..65535).contains(&snap_length) { snap_length + growth } else { snap_length }
}

/// A packet's length on the wire once its captured part has gone from `old` to `new` bytes.
pub(super) fn wire_length(original: u32, old: usize, new: usize) -> u32 {
    original.saturating_sub(old as u32).saturating_add(new as u32)
}
