//! The pcapng format. Only what locates a packet is read, so odd options cannot stop a capture.

use super::buried::{self, SHORTEST_PACKET};
use super::packet::{
    Edit, Link, MAX_RECORD, Order, Packet, TimeOutOfRange, roomy_snap_length, wire_length,
};
use crate::Timestamp;

pub const MAGIC: &[u8; 4] = b"\x0a\x0d\x0d\x0a";
/// Enough of any block to tell its length.
pub const HEAD_BYTES: usize = 12;
const MAX_INTERFACES: usize = 1 << 16;
const END_OF_OPTIONS: u16 = 0;
const IF_TSRESOL: u16 = 9;
const IF_TSOFFSET: u16 = 14;

pub const SECTION: u32 = 0x0a0d_0d0a;
pub const INTERFACE: u32 = 1;
const OBSOLETE_PACKET: u32 = 2;
const SIMPLE_PACKET: u32 = 3;
pub const ENHANCED_PACKET: u32 = 6;
/// The systemd journal and custom blocks, which Wireshark numbers as frames.
const OTHER_FRAMES: [u32; 3] = [9, 0x0bad, 0x4000_0bad];
pub const BYTE_ORDER_MAGIC: u32 = 0x1a2b_3c4d;
/// Where the data of an enhanced or an obsolete packet block starts.
pub const DATA: usize = 28;
/// Where such a block has its packet's captured length, and then its original one.
const CAPTURED_LENGTH: usize = 20;
/// The last of the block types that are numbered from 1.
const DECRYPTION_SECRETS: u32 = 10;

/// Whether `head`, of [`HEAD_BYTES`] or more, is the start of a section.
#[inline]
pub(super) fn opens(head: &[u8]) -> bool {
    head.starts_with(MAGIC) && order_of(head).is_some()
}

fn order_of(section: &[u8]) -> Option<Order> {
    [Order::Little, Order::Big].into_iter().find(|order| order.u32(section, 8) == BYTE_ORDER_MAGIC)
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Kind {
    Section,
    Interface,
    Packet(Clock),
    SimplePacket,
    Other,
}

/// How an interface counts time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Clock {
    /// `if_tsresol`: a negative power of ten, or of two if the top bit is set.
    resolution: u8,
    offset_secs: i64,
}

impl Clock {
    fn ticks_per_second(self) -> i128 {
        let base: i128 = if self.resolution & 0x80 == 0 { 10 } else { 2 };
        base.saturating_pow((self.resolution & 0x7f).into())
    }

    pub fn time(self, ticks: u64) -> Timestamp {
        let nanos = match self.resolution {
            6 => i128::from(ticks) * 1000,
            9 => ticks.into(),
            _ => i128::from(ticks) * 1_000_000_000 / self.ticks_per_second(),
        };
        Timestamp::from_nanos(nanos + i128::from(self.offset_secs) * 1_000_000_000)
    }

    pub fn ticks(self, time: Timestamp) -> Option<u64> {
        let nanos = time.nanos() - i128::from(self.offset_secs) * 1_000_000_000;
        // The last tick that reads back as this nanosecond or an earlier one.
        ((nanos + 1).checked_mul(self.ticks_per_second())? - 1)
            .div_euclid(1_000_000_000)
            .try_into()
            .ok()
    }
}

struct Interface {
    link: u16,
    snap_length: u32,
    clock: Clock,
}

/// What earlier blocks say about later ones.
pub(super) struct State {
    pub order: Order,
    interfaces: Vec<Interface>,
    /// How many interfaces earlier sections and files had.
    earlier: u32,
}

impl State {
    pub fn new(earlier: u32) -> Self {
        Self { order: Order::Little, interfaces: Vec::new(), earlier }
    }

    /// The first number that no interface has had.
    pub fn next_interface(&self) -> u32 {
        self.earlier.wrapping_add(self.interfaces.len() as u32)
    }

    /// The length of the block that starts with `head`. A section header sets the byte order.
    pub fn block_length(&mut self, head: &[u8]) -> Result<usize, &'static str> {
        if head.starts_with(MAGIC) {
            self.order = order_of(head).ok_or("a section header has no byte order")?;
        }
        let length = self.order.u32(head, 4) as usize;
        if length >= HEAD_BYTES && length.is_multiple_of(4) {
            Ok(length)
        } else {
            Err("a block has an impossible length")
        }
    }

    /// Checks a whole block and notes what it declares.
    pub fn admit(&mut self, raw: &[u8]) -> Result<Kind, &'static str> {
        let order = self.order;
        if order.u32(raw, raw.len() - 4) as usize != raw.len() {
            return Err("a block's two lengths differ");
        }
        let at_least = |length| {
            if raw.len() >= length { Ok(()) } else { Err("a block is too short for its contents") }
        };
        match order.u32(raw, 0) {
            SECTION => {
                at_least(28)?;
                self.earlier = self.next_interface();
                self.interfaces.clear();
                Ok(Kind::Section)
            }
            INTERFACE if self.interfaces.len() == MAX_INTERFACES => {
                Err("a section has more than 65536 interfaces")
            }
            INTERFACE => {
                at_least(20)?;
                self.interfaces.push(interface(order, raw));
                Ok(Kind::Interface)
            }
            ENHANCED_PACKET | OBSOLETE_PACKET => {
                at_least(DATA + 4)?;
                at_least(DATA + 4 + order.u32(raw, 20) as usize)?;
                Ok(Kind::Packet(
                    self.interfaces.get(self.interface_of(raw)).ok_or(NO_INTERFACE)?.clock,
                ))
            }
            SIMPLE_PACKET => {
                at_least(16)?;
                self.interfaces.first().map(|_| Kind::SimplePacket).ok_or(NO_INTERFACE)
            }
            _ => Ok(Kind::Other),
        }
    }

    /// Whether a block that was admitted holds a packet other than its own.
    #[inline]
    pub fn is_misframed(&self, kind: Kind, raw: &[u8]) -> bool {
        let field = |at| self.order.u32(raw, at);
        if let Kind::Packet(_) = kind {
            let snapped = field(CAPTURED_LENGTH) != field(CAPTURED_LENGTH + 4);
            let data = &raw[DATA..DATA + field(CAPTURED_LENGTH) as usize];
            let epoch =
                if self.order == Order::Big { [raw[14], raw[15]] } else { [raw[12], raw[13]] };
            // A block that was cut has the wrong length at its end, so a packet that has the length
            // that it states buries nothing.
            let searched = DATA + if buried::states_its_length(data) { data.len() } else { 0 };
            let suspect = snapped || buried::may_hold_header(&raw[searched..], epoch);
            // A captured length that is too small leaves the packet where options should be.
            let options = &raw[options_offset(self.order, raw)..raw.len() - 4];
            return suspect && self.buries(raw)
                || options.len() >= SHORTEST_PACKET as usize && !are_options(self.order, options);
        }
        // It may be a packet block whose type was damaged.
        if raw.len() < DATA + SHORTEST_PACKET as usize {
            return false;
        }
        let has_lengths = field(CAPTURED_LENGTH) == field(CAPTURED_LENGTH + 4)
            && (SHORTEST_PACKET..(raw.len() - DATA) as u32).contains(&field(CAPTURED_LENGTH));
        let is_known = field(0) <= DECRYPTION_SECRETS || OTHER_FRAMES.contains(&field(0));
        let names_interface = (field(8) as usize) < self.interfaces.len();
        has_lengths || !is_known && names_interface || self.buries(raw)
    }

    /// Whether the block that starts `raw` has a further packet block or a file in it.
    fn buries(&self, raw: &[u8]) -> bool {
        let field = |at| self.order.u32(raw, at) as usize;
        buried::holds_file(raw)
            || buried::lengths(raw, CAPTURED_LENGTH + 1, self.order).any(|at| {
                let (block, least) = (at - CAPTURED_LENGTH, DATA + field(at));
                field(block) == ENHANCED_PACKET as usize
                    && (least..2 * least + 4096).contains(&field(block + 4))
            })
    }

    /// Whether `rest`, which is all that the input has left, is part of one block and no more.
    pub fn is_cut_block(&self, rest: &[u8]) -> bool {
        let field = |at| self.order.u32(rest, at) as usize;
        // A whole block ends with its length.
        let last = field(rest.len() - 4);
        let ends_with_a_block = last == rest.len()
            || (HEAD_BYTES..rest.len()).contains(&last) && field(rest.len() - last + 4) == last;
        let is_overfull = field(0) == ENHANCED_PACKET as usize
            && rest.len() >= DATA
            && field(CAPTURED_LENGTH) > field(CAPTURED_LENGTH + 4);
        matches!(field(0) as u32, SECTION | INTERFACE..=DECRYPTION_SECRETS)
            && (rest.len() + 1..=MAX_RECORD).contains(&field(4))
            && !is_overfull
            && !ends_with_a_block
            && !self.buries(rest)
    }

    fn interface_of(&self, raw: &[u8]) -> usize {
        match self.order.u32(raw, 0) {
            ENHANCED_PACKET => self.order.u32(raw, 8) as usize,
            OBSOLETE_PACKET => self.order.u16(raw, 8).into(),
            _ => 0,
        }
    }

    /// The packet in a block that was admitted. `frames` counts on if the block is a frame.
    #[inline]
    pub fn packet<'a>(&self, kind: Kind, raw: &'a [u8], frames: &mut u64) -> Option<Packet<'a>> {
        let field = |at| self.order.u32(raw, at);
        let (time, data, original) = match kind {
            Kind::Packet(clock) => {
                let ticks = u64::from(field(12)) << 32 | u64::from(field(16));
                (Some(clock.time(ticks)), &raw[DATA..DATA + field(20) as usize], field(24))
            }
            Kind::SimplePacket => {
                let limit = Some(self.interfaces[0].snap_length).filter(|&limit| limit > 0);
                let length = (field(8).min(limit.unwrap_or(u32::MAX)) as usize).min(raw.len() - 16);
                (None, &raw[12..12 + length], field(8))
            }
            _ => {
                *frames += u64::from(OTHER_FRAMES.contains(&field(0)));
                return None;
            }
        };
        *frames += 1;
        let index = self.interface_of(raw);
        Some(Packet {
            number: *frames,
            time,
            link: Link::Type(self.interfaces[index].link),
            interface: self.earlier.wrapping_add(index as u32),
            data,
            snapped: original as usize > data.len(),
        })
    }
}

const NO_INTERFACE: &str = "a packet names an interface that was not declared";

/// Whether `bytes` are whole options, with nothing but zeros after the one that ends them.
fn are_options(order: Order, mut bytes: &[u8]) -> bool {
    while bytes.len() >= 4 && order.u16(bytes, 0) != END_OF_OPTIONS {
        let size = 4 + usize::from(order.u16(bytes, 2)).next_multiple_of(4);
        // Codes are small, or are those of custom options, or have their top bit set for local use.
        let is_code =
            matches!(order.u16(bytes, 0), ..0x100 | 2988 | 2989 | 19372 | 19373 | 0x8000..);
        let Some(rest) = bytes.get(size..).filter(|_| is_code) else { return false };
        bytes = rest;
    }
    bytes.iter().all(|&byte| byte == 0)
}

fn interface(order: Order, raw: &[u8]) -> Interface {
    let mut clock = Clock { resolution: 6, offset_secs: 0 };
    let mut options = &raw[16..raw.len() - 4];
    while options.len() >= 4 {
        let (code, length) = (order.u16(options, 0), usize::from(order.u16(options, 2)));
        let Some(value) = options.get(4..4 + length) else { break };
        match (code, length) {
            (END_OF_OPTIONS, _) => break,
            (IF_TSRESOL, 1) => clock.resolution = value[0],
            (IF_TSOFFSET, 8) => clock.offset_secs = order.i64(value, 0),
            _ => {}
        }
        options = &options[4 + length.next_multiple_of(4)..];
    }
    Interface { link: order.u16(raw, 8), snap_length: order.u32(raw, 12), clock }
}

/// Appends a block whose body `fill` writes.
pub fn write_block(order: Order, kind: u32, out: &mut Vec<u8>, fill: impl FnOnce(&mut Vec<u8>)) {
    let start = out.len();
    order.put_u32(out, kind);
    order.put_u32(out, 0);
    fill(out);
    let length = (out.len() - start + 4) as u32;
    order.put_u32(out, length);
    order.set_u32(out, start + 4, length);
}

pub fn put_padded(out: &mut Vec<u8>, bytes: &[u8]) {
    out.extend(bytes);
    out.extend(&[0; 3][..bytes.len().next_multiple_of(4) - bytes.len()]);
}

/// Where the options of a packet block start.
pub fn options_offset(order: Order, raw: &[u8]) -> usize {
    DATA + (order.u32(raw, 20) as usize).next_multiple_of(4)
}

pub fn rewrite(
    order: Order,
    kind: Kind,
    raw: &[u8],
    edit: Edit<'_>,
    growth: u32,
    out: &mut Vec<u8>,
) -> Result<(), TimeOutOfRange> {
    let start = out.len();
    match (kind, edit.data) {
        (Kind::Packet(_), Some(data)) => write_block(order, order.u32(raw, 0), out, |out| {
            out.extend(&raw[8..20]);
            order.put_u32(out, data.len() as u32);
            order.put_u32(
                out,
                wire_length(order.u32(raw, 24), order.u32(raw, 20) as usize, data.len()),
            );
            put_padded(out, data);
            out.extend(&raw[options_offset(order, raw)..raw.len() - 4]);
        }),
        (Kind::SimplePacket, Some(data)) => write_block(order, SIMPLE_PACKET, out, |out| {
            order.put_u32(out, data.len() as u32);
            put_padded(out, data);
        }),
        _ => out.extend(raw),
    }
    match (kind, edit.time) {
        // The section's length is about to change, and all ones means that it is not stated.
        (Kind::Section, _) => out[start + 16..start + 24].fill(0xff),
        (Kind::Interface, _) => {
            order.set_u32(out, start + 12, roomy_snap_length(order.u32(raw, 12), growth))
        }
        (Kind::Packet(clock), Some(time)) => {
            let ticks = clock.ticks(time).ok_or(TimeOutOfRange(time))?;
            order.set_u32(out, start + 12, (ticks >> 32) as u32);
            order.set_u32(out, start + 16, ticks as u32);
        }
        _ => {}
    }
    Ok(())
}
