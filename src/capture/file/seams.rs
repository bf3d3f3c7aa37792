//! Splits what one writer after another has written into captures of whole records.
//!
//! A writer can die inside a record, and the next one's header then follows with no gap. Yet a
//! header inside a record proves nothing, since anyone can broadcast those bytes. It counts only
//! if no record follows the one that holds it, and that is not for a sender to decide.

use fgauth_core::text::is_marked;

use super::packet::MAX_RECORD;
use super::{foreign, pcap, pcapng};

const GZIP: &[u8] = b"\x1f\x8b";
/// Enough to tell the start of a capture, in either format.
const OPENING_BYTES: usize = pcapng::HEAD_BYTES;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Piece<'a> {
    /// The bytes that follow are of another capture.
    Start,
    Bytes(&'a [u8]),
    /// A record that its writer did not finish was left out.
    Cut,
    /// Text has ended inside a line, which has been handed out.
    OpenLine,
    /// Bytes that are no record are left out, up to the next that is one.
    Damage,
    /// It has handed out all that it can.
    Nothing,
}

#[derive(Default)]
enum Format {
    #[default]
    Unknown,
    /// With the time of the last record, in seconds.
    Pcap(pcap::Header, Option<u32>),
    Pcapng(pcapng::State),
    Text {
        in_line: bool,
    },
    /// Any other bytes, such as a modem's log, whose reader finds its own way after damage.
    Other,
    Gzip,
}

/// What stands at the start of some bytes.
enum Found {
    Record(usize),
    /// Part of a record, of this length.
    Cut(usize),
    Garbage,
    TooLittle,
}

#[derive(Default)]
pub(crate) struct Seams {
    held: Vec<u8>,
    start: usize,
    format: Format,
    /// Whether any bytes of the present writer have been dealt with.
    has_begun: bool,
    /// Whether the capture that starts at `start` has been announced.
    is_announced: bool,
    /// Whether it is in search of a record, after damage.
    is_lost: bool,
}

fn opens(bytes: &[u8]) -> bool {
    bytes.len() >= OPENING_BYTES && (pcap::opens(bytes) || pcapng::opens(bytes))
}

fn may_open(bytes: &[u8]) -> bool {
    let mut magics = pcap::MAGICS.iter().map(|(magic, ..)| *magic).chain([pcapng::MAGIC]);
    magics.any(|magic| magic.starts_with(&bytes[..bytes.len().min(magic.len())]))
}

/// Where a capture starts within the first `length` bytes, other than at the very first.
fn opening_within(bytes: &[u8], length: usize) -> Option<usize> {
    (1..length.min(bytes.len())).find(|&at| opens(&bytes[at..]))
}

impl Seams {
    pub fn push(&mut self, bytes: &[u8]) {
        self.held.drain(..std::mem::take(&mut self.start));
        self.held.extend(bytes);
    }

    /// `is_over` says that the writer has gone. Then call it until it gives [`Piece::Nothing`].
    pub fn next(&mut self, is_over: bool) -> Piece<'_> {
        loop {
            let rest = &self.held[self.start..];
            if rest.is_empty() {
                return if is_over { self.end_writer() } else { Piece::Nothing };
            }
            if opens(rest) && !self.is_announced {
                (self.format, self.is_lost) = (Format::Unknown, false);
                (self.has_begun, self.is_announced) = (true, true);
                return Piece::Start;
            }
            if !self.has_begun {
                let is_binary = matches!(self.format, Format::Pcap(..) | Format::Pcapng(_));
                if rest.len() < OPENING_BYTES && (is_binary || may_open(rest)) && !is_over {
                    return Piece::Nothing;
                }
                self.has_begun = true;
                let is_text = |byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
                if rest.starts_with(GZIP) {
                    self.format = Format::Gzip;
                    return Piece::Start;
                }
                // Otherwise a file was truncated under its writer, which goes on with no header.
                if rest.iter().take(OPENING_BYTES).all(is_text) || !(is_binary || may_open(rest)) {
                    let is_other = foreign::is_binary(rest) && !is_marked(rest);
                    self.format =
                        if is_other { Format::Other } else { Format::Text { in_line: false } };
                    return Piece::Start;
                }
            }
            let found = self.format.find(rest, self.is_lost, is_over);
            let (length, is_announced) = (rest.len(), std::mem::take(&mut self.is_announced));
            match found {
                Found::Record(length) => {
                    (self.start, self.is_lost) = (self.start + length, false);
                    return Piece::Bytes(&self.held[self.start - length..self.start]);
                }
                Found::TooLittle if !is_over => {
                    self.is_announced = is_announced;
                    return Piece::Nothing;
                }
                Found::Cut(length) => self.start += length,
                Found::TooLittle => {
                    self.start += opening_within(rest, length).unwrap_or(length);
                }
                Found::Garbage => {
                    self.start += 1;
                    if !std::mem::replace(&mut self.is_lost, true) {
                        return Piece::Damage;
                    }
                }
            }
            if !self.is_lost {
                return Piece::Cut;
            }
        }
    }

    fn end_writer(&mut self) -> Piece<'_> {
        (self.has_begun, self.is_lost) = (false, false);
        let in_line = matches!(self.format, Format::Text { in_line: true });
        if matches!(self.format, Format::Text { .. } | Format::Other | Format::Gzip) {
            self.format = Format::Unknown;
        }
        if in_line { Piece::OpenLine } else { Piece::Nothing }
    }
}

impl Format {
    fn find(&mut self, rest: &[u8], is_lost: bool, is_over: bool) -> Found {
        match self {
            Self::Gzip => Found::Record(rest.len()),
            Self::Other => Found::Record(opening_within(rest, rest.len()).unwrap_or(rest.len())),
            Self::Text { in_line } => {
                let length = opening_within(rest, rest.len()).unwrap_or(rest.len());
                *in_line = !matches!(rest[length - 1], b'\n' | b'\r');
                Found::Record(length)
            }
            _ if rest.len() < OPENING_BYTES => Found::TooLittle,
            Self::Pcap(header, last) => find_record(*header, last, rest, is_lost, is_over),
            Self::Pcapng(state) => find_block(state, rest, is_lost),
            Self::Unknown if pcapng::opens(rest) => {
                *self = Self::Pcapng(pcapng::State::new(0));
                self.find(rest, is_lost, is_over)
            }
            Self::Unknown if !pcap::opens(rest) => Found::Garbage,
            Self::Unknown => match opening_within(rest, pcap::HEADER_BYTES) {
                Some(at) => Found::Cut(at),
                None if rest.len() < pcap::HEADER_BYTES => Found::TooLittle,
                None => {
                    let Some(header) = pcap::State::new(0).open(rest) else {
                        return Found::Garbage;
                    };
                    *self = Self::Pcap(header, None);
                    Found::Record(pcap::HEADER_BYTES)
                }
            },
        }
    }
}

fn find_record(
    header: pcap::Header,
    last: &mut Option<u32>,
    rest: &[u8],
    is_lost: bool,
    is_over: bool,
) -> Found {
    const HEAD: usize = pcap::RECORD_HEADER_BYTES;
    let surely_follows = |head: &[u8], seconds| {
        header.record_length(head) > HEAD
            && !header.has_odd_lengths(head)
            && header.is_timed_near(head, seconds)
    };
    if let Some(at) = opening_within(rest, HEAD) {
        return Found::Cut(at);
    }
    if rest.len() < HEAD {
        return Found::TooLittle;
    }
    let length = header.record_length(rest);
    let is_record = if is_lost {
        surely_follows(rest, *last)
    } else {
        // A clock can be set, and some writers leave the length on the wire at zero.
        let is_sound = !header.has_odd_lengths(rest) || header.is_timed_near(rest, *last);
        is_sound && length <= MAX_RECORD && rest[..HEAD] != [0; HEAD]
    };
    if !is_record {
        return Found::Garbage;
    }
    if rest.len() < length {
        return Found::TooLittle;
    }
    let (seconds, after) = (Some(header.seconds(rest)), &rest[length..]);
    if let Some(at) = opening_within(rest, length) {
        if after.len() < HEAD && !is_over {
            return Found::TooLittle;
        }
        let is_followed = opens(after) || after.len() >= HEAD && surely_follows(after, seconds);
        if !is_followed && !after.is_empty() {
            return Found::Cut(at);
        }
    }
    *last = seconds;
    Found::Record(length)
}

fn find_block(state: &mut pcapng::State, rest: &[u8], is_lost: bool) -> Found {
    /// After damage, so that a chance match holds up little.
    const LONGEST_GUESS: usize = 1 << 16;
    if let Some(at) = opening_within(rest, pcapng::HEAD_BYTES) {
        return Found::Cut(at);
    }
    let longest = if is_lost { LONGEST_GUESS } else { MAX_RECORD };
    let Some(length) = state.block_length(rest).ok().filter(|length| *length <= longest) else {
        return Found::Garbage;
    };
    if is_lost && state.order.u32(rest, 0) != pcapng::ENHANCED_PACKET {
        Found::Garbage
    } else if rest.len() < length {
        Found::TooLittle
    } else if state.order.u32(rest, length - 4) as usize == length {
        Found::Record(length)
    } else {
        opening_within(rest, length).map_or(Found::Garbage, Found::Cut)
    }
}

#[cfg(test)]
mod tests {
    use super::super::packet::Order;
    use super::*;
    use crate::Timestamp;

    /// A capture as its header and its records.
    fn pcap_of(packets: &[&[u8]]) -> Vec<Vec<u8>> {
        let (header, mut parts) = (pcap::Header::new(1), vec![Vec::new(); packets.len() + 1]);
        header.write(&mut parts[0]);
        for (packet, part) in packets.iter().zip(&mut parts[1..]) {
            header.write_packet(Timestamp::from_secs(1_767_225_600), packet, part).unwrap();
        }
        parts
    }

    fn pcapng_of(packets: &[&[u8]]) -> Vec<Vec<u8>> {
        let block = |kind, body: &[u8]| {
            let mut out = Vec::new();
            pcapng::write_block(Order::Little, kind, &mut out, |out| pcapng::put_padded(out, body));
            out
        };
        let section = [&pcapng::BYTE_ORDER_MAGIC.to_le_bytes()[..], &[1, 0, 0, 0], &[0xff; 8]];
        let packets = packets.iter().map(|packet| block(pcapng::ENHANCED_PACKET, packet));
        [block(pcapng::SECTION, &section.concat())].into_iter().chain(packets).collect()
    }

    /// The captures in what these writers wrote, `step` bytes at a time, and what was left out.
    fn split(writers: &[&[u8]], step: usize) -> (Vec<Vec<u8>>, Vec<String>) {
        let (mut seams, mut captures, mut troubles) = (Seams::default(), Vec::new(), Vec::new());
        for written in writers {
            for chunk in written.chunks(step).map(Some).chain([None]) {
                seams.push(chunk.unwrap_or_default());
                loop {
                    match seams.next(chunk.is_none()) {
                        Piece::Start => captures.push(Vec::new()),
                        Piece::Bytes(bytes) => captures.last_mut().unwrap().extend(bytes),
                        Piece::Nothing => break,
                        trouble => troubles.push(format!("{trouble:?}")),
                    }
                }
            }
        }
        (captures, troubles)
    }

    #[test]
    fn a_writer_can_die_at_any_byte() {
        let packets: [&[u8]; 2] = [&[7; 40], &[9; 52]];
        for (first, second) in [
            (pcap_of(&packets), pcap_of(&packets)),
            (pcap_of(&packets), pcapng_of(&packets)),
            (pcapng_of(&packets), pcap_of(&packets)),
            (pcapng_of(&packets), pcapng_of(&packets)),
        ] {
            let (whole, second) = (first[..2].concat(), second.concat());
            for cut in 1..first[2].len() {
                let written = [&whole, &first[2][..cut]].concat();
                let expected = (vec![whole.clone(), second.clone()], vec!["Cut".to_string()]);
                assert_eq!(split(&[&written, &second], 1), expected, "cut at {cut}");

                // A header that fills the gap exactly may as well be the end of the packet.
                let is_filled = pcap::opens(&whole) && first[2].len() - cut == pcap::HEADER_BYTES;
                if !is_filled {
                    let joined = [&written[..], &second].concat();
                    assert_eq!(split(&[&joined], 1000), expected, "joined at {cut}");
                }
            }
        }
    }

    #[test]
    fn a_capture_inside_a_packet_is_only_a_packet() {
        for inner in [pcap_of(&[&[7; 40]]).concat(), pcapng_of(&[&[7; 40]]).concat()] {
            // The fields of a block come before its packet.
            let inner = [vec![0; 20], inner].concat();
            for outer in [pcap_of(&[&inner, &[9; 40], &inner]), pcapng_of(&[&inner, &[9; 40]])] {
                for step in [1, 1000] {
                    assert_eq!(split(&[&outer.concat()], step), (vec![outer.concat()], vec![]));
                }
            }
        }
    }

    #[test]
    fn records_are_found_again_after_damage_or_truncation() {
        for parts in [pcap_of(&[&[7; 40], &[9; 40]]), pcapng_of(&[&[7; 40], &[9; 40]])] {
            let (before, whole) = (parts[..2].concat(), vec![parts.concat()]);
            for garbage in [[0; 101], [0xee; 101]] {
                let damaged = [&before[..], &garbage, &parts[2]].concat();
                assert_eq!(split(&[&damaged], 1), (whole.clone(), vec!["Damage".into()]));
            }
            assert_eq!(split(&[&before, &parts[2]], 1), (whole, vec![]));
        }
    }

    #[test]
    fn text_passes_and_a_capture_may_follow_it() {
        let capture = pcap_of(&[&[7; 40]]).concat();
        let (captures, troubles) = split(&[b"00\n11", &capture, b"22\n"], 1);
        assert_eq!(captures, [b"00\n11".to_vec(), capture, b"22\n".to_vec()]);
        assert_eq!(troubles, ["OpenLine"]);
    }
}
