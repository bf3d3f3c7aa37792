//! The classic pcap format.

use super::buried;
use super::packet::{
    Edit, Link, MAX_RECORD, Order, Packet, TimeOutOfRange, roomy_snap_length, wire_length,
};
use crate::Timestamp;

pub(super) const HEADER_BYTES: usize = 24;
pub(super) const RECORD_HEADER_BYTES: usize = 16;

/// Where a record header has its packet's captured length, after its time.
const CAPTURED_LENGTH: usize = 8;
/// Two records of one file are rarely further apart than 30 days.
const NEAR_SECONDS: u32 = 30 * 86_400;
const DENSE_NANOS: i64 = 10_000_000;

/// The file header's magic numbers, with the byte order and the nanoseconds in a tick.
pub(super) const MAGICS: [(&[u8; 4], Order, u32); 4] = [
    (b"\xd4\xc3\xb2\xa1", Order::Little, 1000),
    (b"\xa1\xb2\xc3\xd4", Order::Big, 1000),
    (b"\x4d\x3c\xb2\xa1", Order::Little, 1),
    (b"\xa1\xb2\x3c\x4d", Order::Big, 1),
];

/// Whether `head` is the start of a file, of version 2. It has six bytes at least.
#[inline]
pub(super) fn opens(head: &[u8]) -> bool {
    MAGICS.iter().any(|(magic, order, _)| head[..4] == **magic && order.u16(head, 4) == 2)
}

/// What has been read of one file, or of several that were joined.
pub(super) struct State {
    /// `None` where a file header comes next.
    pub header: Option<Header>,
    pub interface: u32,
    /// The link type and the time of the last packet.
    last: Option<(u16, Timestamp)>,
    /// Whether a file header has come since that packet.
    joined: bool,
}

impl State {
    pub fn new(interface: u32) -> Self {
        Self { header: None, interface, last: None, joined: false }
    }

    /// Reads a whole file header.
    pub fn open(&mut self, raw: &[u8]) -> Option<Header> {
        let &(_, order, tick_nanos) = MAGICS.iter().find(|(magic, ..)| raw.starts_with(*magic))?;
        // The upper half of the link type field describes frame check sequences.
        self.header = Some(Header { order, tick_nanos, link: order.u32(raw, 20) as u16 });
        self.joined = true;
        self.header
    }

    #[inline]
    pub fn packet<'a>(&mut self, header: Header, raw: &'a [u8], number: u64) -> Packet<'a> {
        let time = Timestamp::from_nanos(header.nanos(raw).into());
        // The files of a rotated capture follow on from each other. Those of two probes do not.
        if self.joined && self.last.is_some_and(|(link, last)| link != header.link || time < last) {
            self.interface = self.interface.wrapping_add(1);
        }
        (self.last, self.joined) = (Some((header.link, time)), false);
        let data = &raw[RECORD_HEADER_BYTES..];
        Packet {
            number,
            time: Some(time),
            link: Link::Type(header.link),
            interface: self.interface,
            data,
            snapped: header.wire_length(raw) as usize > data.len(),
        }
    }

    /// Whether `rest`, which is all that the input has left, is part of one record and no more.
    pub fn is_cut_record(&self, rest: &[u8]) -> bool {
        let last = self.last.map(|(_, time)| time.secs() as u32);
        self.header.is_some_and(|header| {
            // It is all there if only its captured length is wrong.
            rest.len() < RECORD_HEADER_BYTES + header.wire_length(rest) as usize
                && header.is_timed_near(rest, last)
                && !header.buries(rest)
                // A record from the same second, whatever has become of its lengths.
                && (rest[..4] == [0; 4] || !rest[4..].windows(4).any(|time| time == &rest[..4]))
        })
    }
}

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

    /// Whether the whole record `raw` shows that a length in the file is wrong. `next` is what has
    /// arrived after it.
    #[inline]
    pub(super) fn is_misframed(self, raw: &[u8], next: &[u8]) -> bool {
        let data = &raw[RECORD_HEADER_BYTES..];
        // Dense traffic makes the large files, and is spared the search. If a packet has the length
        // that it states, only a cut can bury others in it, and that leaves a step in time.
        let is_dense = next.len() >= RECORD_HEADER_BYTES
            && (0..DENSE_NANOS).contains(&(self.nanos(next) - self.nanos(raw)));
        let epoch = if self.order == Order::Big { [raw[0], raw[1]] } else { [raw[2], raw[3]] };
        let suspect = self.wire_length(raw) as usize > data.len()
            || data.last_chunk::<HEADER_BYTES>().is_some_and(|end| opens(end))
            || !(is_dense && buried::states_its_length(data))
                && buried::may_hold_header(data, epoch);
        self.has_odd_lengths(raw) || suspect && self.buries(raw)
    }

    /// The time of the record that starts with `head`.
    #[inline]
    fn nanos(self, head: &[u8]) -> i64 {
        let (seconds, ticks) = (self.order.u32(head, 0), self.order.u32(head, 4));
        i64::from(seconds) * 1_000_000_000 + i64::from(ticks) * i64::from(self.tick_nanos)
    }

    /// The same, in whole seconds.
    pub(super) fn seconds(self, head: &[u8]) -> u32 {
        self.order.u32(head, 0)
    }

    /// The length of the record that starts with this record header.
    #[inline]
    pub(super) fn record_length(self, head: &[u8]) -> usize {
        RECORD_HEADER_BYTES + self.order.u32(head, CAPTURED_LENGTH) as usize
    }

    /// The length that a record's packet had on the wire.
    #[inline]
    pub fn wire_length(self, raw: &[u8]) -> u32 {
        self.order.u32(raw, 12)
    }

    /// Whether the record header at the start of `head` has a time near `seconds`, if that is given.
    pub(super) fn is_timed_near(self, head: &[u8], seconds: Option<u32>) -> bool {
        self.order.u32(head, 4) < 1_000_000_000 / self.tick_nanos
            && seconds
                .is_none_or(|seconds| self.order.u32(head, 0).abs_diff(seconds) < NEAR_SECONDS)
    }

    /// Whether the lengths of the record that starts `raw` are those of no packet.
    #[inline]
    pub(super) fn has_odd_lengths(self, raw: &[u8]) -> bool {
        let captured = self.record_length(raw) - RECORD_HEADER_BYTES;
        !(captured..=MAX_RECORD).contains(&(self.wire_length(raw) as usize))
    }

    /// Whether the record that starts `raw` has a further record or file in it.
    fn buries(self, raw: &[u8]) -> bool {
        let seconds = Some(self.order.u32(raw, 0));
        buried::holds_file(raw)
            || buried::lengths(raw, RECORD_HEADER_BYTES + CAPTURED_LENGTH, self.order).any(|at| {
                let record = &raw[at - CAPTURED_LENGTH..];
                let ends_with_it = self.record_length(record) == record.len();
                self.is_timed_near(record, seconds.filter(|_| !ends_with_it))
            })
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
