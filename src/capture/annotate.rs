//! Any capture as pcapng, with comments on its packets for Wireshark to show.

use std::borrow::Cow;
use std::io::{self, Read, Write};

use super::file::packet::Order;
use super::file::pcapng::{self, Kind, put_padded, write_block};
use super::transport::{self, EXPORTED_PDU};
use super::{Census, Channel, Edit, Link, Packet, Record, Shape, framing};
use crate::Timestamp;

const COMMENT: u16 = 1;
/// How our comments start.
const MARK: &[u8] = b"fgauth: ";
/// The most that an option holds.
const MAX_COMMENT_BYTES: usize = u16::MAX as usize - MARK.len();
const OURS: Order = Order::Little;

/// A run of records as pcapng blocks, held until their comments are known.
#[derive(Default)]
pub(crate) struct Annotated {
    bytes: Vec<u8>,
    /// The blocks that can take a comment: frame number, byte order and place in `bytes`.
    packets: Vec<(u64, Order, std::ops::Range<usize>)>,
}

impl Annotated {
    /// How many bytes are held.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// Opens the section of a hex file, which has no header to do it.
    pub fn start_text(&mut self) {
        self.section(EXPORTED_PDU);
    }

    /// Adds a record. `time` is for a packet that has none of its own.
    pub fn push(&mut self, record: &Record<'_>, time: Timestamp) {
        if let Shape::Diag { is_first: true } = record.shape {
            self.section(EXPORTED_PDU);
        }
        let start = self.bytes.len();
        let order = match (record.shape, &record.packet) {
            (Shape::PcapHeader(header), _) => return self.section(header.link),
            (Shape::Block(order, kind), _) => {
                pcapng::rewrite(order, kind, record.raw, Edit::default(), 0, &mut self.bytes)
                    .expect("no time is changed");
                // A simple packet block has no options.
                let Kind::Packet(_) = kind else { return };
                order
            }
            (Shape::PcapPacket(header), Some(packet)) => self.packet(
                packet.time.unwrap_or(time),
                packet.data,
                header.wire_length(record.raw),
            ),
            (_, Some(packet @ Packet { link: Link::Diag(content), .. })) => {
                let data = framing::phone::export(*content, packet.data);
                self.packet(packet.time.unwrap_or(time), &data, data.len() as u32)
            }
            (_, Some(packet)) => {
                let mut exported = (framing::DL_SCH_DISSECTOR, Cow::Borrowed(packet.data));
                Census::default().pdus(packet, |pdu| match pdu.channel {
                    Channel::Mib(_) => exported.0 = framing::BCH_DISSECTOR,
                    _ => exported.1 = pdu.bytes.to_vec().into(),
                });
                let data = transport::export(exported.0, &exported.1);
                self.packet(time, &data, data.len() as u32)
            }
            (_, None) => return,
        };
        self.packets.extend(
            record.packet.as_ref().map(|packet| (packet.number, order, start..self.bytes.len())),
        );
    }

    /// Adds `message` for the dissector `name`, to a section that [`Self::start_text`] opened.
    pub fn push_export(&mut self, frame: u64, time: Timestamp, name: &str, message: &[u8]) {
        let (start, data) = (self.bytes.len(), transport::export(name, message));
        let order = self.packet(time, &data, data.len() as u32);
        self.packets.push((frame, order, start..self.bytes.len()));
    }

    fn section(&mut self, link: u16) {
        let mut block = |kind, fields: &[u32]| {
            write_block(OURS, kind, &mut self.bytes, |out| {
                fields.iter().for_each(|&field| OURS.put_u32(out, field))
            })
        };
        // Version 1.0, and a length that is not stated.
        block(pcapng::SECTION, &[pcapng::BYTE_ORDER_MAGIC, 1, u32::MAX, u32::MAX]);
        // No snap length, and one option: times are in nanoseconds.
        block(pcapng::INTERFACE, &[link.into(), 0, 0x0001_0009, 9, 0]);
    }

    fn packet(&mut self, time: Timestamp, data: &[u8], wire_length: u32) -> Order {
        let nanos = time.nanos() as u64;
        write_block(OURS, pcapng::ENHANCED_PACKET, &mut self.bytes, |out| {
            for field in [0, (nanos >> 32) as u32, nanos as u32, data.len() as u32, wire_length] {
                OURS.put_u32(out, field);
            }
            put_padded(out, data);
        });
        OURS
    }

    /// Puts it aside, for [`Self::load`] in this same process.
    pub fn store(&self, to: &mut impl Write) -> io::Result<()> {
        let mut numbers = vec![self.packets.len() as u64, self.bytes.len() as u64];
        for (frame, order, place) in &self.packets {
            numbers.extend([*frame, (*order == OURS).into(), place.start as u64, place.end as u64]);
        }
        numbers.iter().try_for_each(|number| to.write_all(&number.to_ne_bytes()))?;
        to.write_all(&self.bytes)
    }

    pub fn load(from: &mut impl Read) -> io::Result<Self> {
        let mut number = || {
            let mut bytes = [0; 8];
            from.read_exact(&mut bytes).map(|()| u64::from_ne_bytes(bytes))
        };
        let (count, size, mut packets) = (number()?, number()?, Vec::new());
        for _ in 0..count {
            let frame = number()?;
            let order = if number()? == 1 { OURS } else { Order::Big };
            packets.push((frame, order, number()? as usize..number()? as usize));
        }
        let mut bytes = vec![0; size as usize];
        from.read_exact(&mut bytes)?;
        Ok(Self { bytes, packets })
    }

    /// The blocks, with `comments` on the frames that they name. Those come in frame order.
    pub fn finish(self, comments: &[(u64, String)]) -> Vec<u8> {
        let (mut out, mut copied, mut comments) =
            (Vec::with_capacity(self.bytes.len()), 0, comments);
        for (frame, order, place) in self.packets {
            let ours;
            comments = &comments[comments.partition_point(|(number, _)| *number < frame)..];
            (ours, comments) = comments
                .split_at(comments.iter().take_while(|(number, _)| *number == frame).count());
            out.extend(&self.bytes[copied..place.start]);
            copied = place.end;
            let block = &self.bytes[place];
            let (packet, options) =
                block[..block.len() - 4].split_at(pcapng::options_offset(order, block));
            write_block(order, order.u32(block, 0), &mut out, |out| {
                out.extend(&packet[8..]);
                for (_, comment) in ours {
                    let comment = &comment.as_bytes()[..comment.len().min(MAX_COMMENT_BYTES)];
                    order.put_u16(out, COMMENT);
                    order.put_u16(out, (MARK.len() + comment.len()) as u16);
                    put_padded(out, &[MARK, comment].concat());
                }
                put_other_options(order, options, out);
                if options.is_empty() && !ours.is_empty() {
                    out.extend([0; 4]);
                }
            });
        }
        out.extend(&self.bytes[copied..]);
        out
    }
}

/// Appends `options` without the comments of an earlier run, whose verdicts may no longer hold.
fn put_other_options(order: Order, mut options: &[u8], out: &mut Vec<u8>) {
    while options.len() >= 4 {
        let size = 4 + usize::from(order.u16(options, 2)).next_multiple_of(4);
        let Some((option, rest)) = options.split_at_checked(size) else { break };
        if order.u16(option, 0) != COMMENT || !option[4..].starts_with(MARK) {
            out.extend(option);
        }
        options = rest;
    }
    out.extend(options);
}
