//! The classic pcap format.

use super::packet::{Edit, Link, Order, Packet, TimeOutOfRange, roomy_snap_length, wire_length};
use crate::Timestamp;

pub(super) const HEADER_BYTES: usize = 24;
pub(super) const RECORD_HEADER_BYTES: usize = 16;

/// The file header's magic numbers, with the byte order and the nanoseconds in a tick.
pub(super) const MAGICS: [(&[u8; 4], Order, u32); 4] = [
    (b"\xd4\xc3\xb2\xa1", Order::Little, 1000),
    (b"\xa1\xb2\xc3\xd4", Order::Big, 1000),
    (b"\x4d\x3c\xb2\xa1", Order::Little, 1),
    (b"\xa1\xb2\x3c\x4d", Order::Big, 1),
];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Header {
    order: Order,
    tick_nanos: u32,
    pub link: u16,
}

impl Header {
    /// The header of a new capture of this link type, with times in microseconds.
    pub fn new(link: u16) -> Self {
        Self { order: Order::Little, tick_nanos: 1000, link }
    }

    /// Reads a whole file header.
    pub(super) fn parse(raw: &[u8]) -> Option<Self> {
        let &(_, order, tick_nanos) = MAGICS.iter().find(|(magic, ..)| raw.starts_with(*magic))?;
        // The upper half of the link type field describes frame check sequences.
        Some(Self { order, tick_nanos, link: order.u32(raw, 20) as u16 })
    }

    /// The length of the record that starts with this record header.
    pub(super) fn record_length(self, head: &[u8]) -> usize {
        RECORD_HEADER_BYTES + self.order.u32(head, 8) as usize
    }

    /// The length that a record's packet had on the wire.
    pub fn wire_length(self, raw: &[u8]) -> u32 {
        self.order.u32(raw, 12)
    }

    #[inline]
    pub(super) fn packet(self, raw: &[u8], number: u64) -> Packet<'_> {
        let (seconds, ticks) = (self.order.u32(raw, 0), self.order.u32(raw, 4));
        let nanos =
            i64::from(seconds) * 1_000_000_000 + i64::from(ticks) * i64::from(self.tick_nanos);
        let data = &raw[RECORD_HEADER_BYTES..];
        Packet {
            number,
            time: Some(Timestamp::from_nanos(nanos.into())),
            link: Link::Type(self.link),
            interface: 0,
            data,
            snapped: self.wire_length(raw) as usize > data.len(),
        }
    }

    /// Appends the file header of a capture made by [`Header::new`].
    pub fn write(self, out: &mut Vec<u8>) {
        // The magic number, version 2.4, two unused fields and the snap length.
        for field in [0xa1b2_c3d4, 0x0004_0002, 0, 0, 1 << 18, self.link.into()] {
            self.order.put_u32(out, field);
        }
    }

    /// Appends a new packet.
    pub fn write_packet(
        self,
        time: Timestamp,
        data: &[u8],
        out: &mut Vec<u8>,
    ) -> Result<(), TimeOutOfRange> {
        self.rewrite_packet(
            &[0; RECORD_HEADER_BYTES],
            Edit { data: Some(data), time: Some(time) },
            out,
        )
    }

    pub(super) fn rewrite_header(self, raw: &[u8], growth: u32, out: &mut Vec<u8>) {
        let start = out.len();
        out.extend(raw);
        self.order.set_u32(out, start + 16, roomy_snap_length(self.order.u32(raw, 16), growth));
    }

    pub(super) fn rewrite_packet(
        self,
        raw: &[u8],
        edit: Edit<'_>,
        out: &mut Vec<u8>,
    ) -> Result<(), TimeOutOfRange> {
        match edit.time {
            None => out.extend(&raw[..8]),
            Some(time) => {
                self.order.put_u32(out, time.secs().try_into().map_err(|_| TimeOutOfRange(time))?);
                self.order.put_u32(out, (time.nanos() % 1_000_000_000) as u32 / self.tick_nanos);
            }
        }
        match edit.data {
            None => out.extend(&raw[8..]),
            Some(data) => {
                let old = raw.len() - RECORD_HEADER_BYTES;
                self.order.put_u32(out, data.len() as u32);
                self.order.put_u32(out, wire_length(self.wire_length(raw), old, data.len()));
                out.extend(data);
            }
        }
        Ok(())
    }
}
