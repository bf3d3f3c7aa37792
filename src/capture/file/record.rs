//! One record of a capture, and how to write it back changed.

use super::packet::{Edit, Order, Packet, TimeOutOfRange};
use super::{hexlines, pcap, pcapng};
use crate::Timestamp;

/// A header, a packet, or any other block or line.
pub(crate) struct Record<'a> {
    /// All of it, as it stands in the file.
    pub raw: &'a [u8],
    pub shape: Shape,
    pub packet: Option<Packet<'a>>,
    /// For a line that should have been hex and is not: which, and why.
    pub fault: Option<(u64, fgauth_core::error::ParseError)>,
}

/// What a record is, with all that it takes to rewrite it apart from its reader.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Shape {
    PcapHeader(pcap::Header),
    PcapPacket(pcap::Header),
    Block(Order, pcapng::Kind),
    Line,
    /// A frame of a modem's log, which is never changed. The log has no header before its first.
    Diag {
        is_first: bool,
    },
}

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
            Self::Diag { .. } => out.extend(raw),
        }
        Ok(())
    }
}
