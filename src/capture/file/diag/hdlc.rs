//! Diag messages as a serial line carries them: each with a CRC, escaped, and closed by a flag
//! (RFC 1662).

use crc::{CRC_16_IBM_SDLC, Crc, Table};
use memchr::{memchr, memchr2};

use super::{Content, Item, holds_nr_rrc};
use crate::capture::file::buried;

const FLAG: u8 = 0x7e;
const ESCAPE: u8 = 0x7d;
/// The bit that is flipped in the byte after an escape.
const FLIP: u8 = 0x20;
static CRC: Crc<u16, Table<16>> = Crc::<u16, Table<16>>::new(&CRC_16_IBM_SDLC);
const CRC_BYTES: usize = 2;
/// The longest item, escaped all through, and its headers. A longer run with no flag is split.
const MAX_FRAME: usize = (1 << 17) + 64;

/// A message's first byte says what it is. An item follows this one, a spare byte and its length.
const LOG: u8 = 0x10;
/// A wrapper of eight bytes, which names the SIM that another message is about.
const FOR_SIM: u8 = 0x98;
/// An encrypted item, and where it has its code.
const SECURE_LOG: u8 = 0x9e;
const SECURE_CODE: std::ops::Range<usize> = 22..24;
/// What else a modem sends unasked: events, four kinds of debugging text, and encrypted items.
const REPORTS: [u8; 6] = [0x60, 0x79, 0x92, 0x99, 0x9d, SECURE_LOG];

#[derive(Default)]
pub(super) struct Frames {
    /// How much of the next frame is known to hold no flag.
    searched: usize,
    /// Whether that part has an escape. Most frames have none, and are not copied.
    is_escaped: bool,
    unescaped: Vec<u8>,
}

impl Frames {
    #[inline]
    pub fn length(&mut self, held: &[u8]) -> Option<usize> {
        let held = &held[..held.len().min(MAX_FRAME)];
        if !self.is_escaped
            && let Some(at) = memchr2(FLAG, ESCAPE, &held[self.searched..])
        {
            self.searched += at;
            if held[self.searched] == FLAG {
                return Some(self.searched + 1);
            }
            self.is_escaped = true;
        }
        if self.is_escaped
            && let Some(at) = memchr(FLAG, &held[self.searched..])
        {
            return Some(self.searched + at + 1);
        }
        self.searched = held.len();
        (held.len() == MAX_FRAME).then_some(MAX_FRAME)
    }

    /// What the frame that was last measured holds. Two flags in a row hold nothing.
    #[inline]
    pub fn open<'a>(&'a mut self, raw: &'a [u8]) -> Option<(Content, &'a [u8])> {
        let mut frame = raw.strip_suffix(&[FLAG]).unwrap_or(raw);
        self.searched = 0;
        if frame.is_empty() {
            return None;
        }
        if std::mem::take(&mut self.is_escaped) {
            unescape(frame, &mut self.unescaped);
            frame = &self.unescaped;
        }
        Some(checked(frame).map_or((Content::BadCrc, frame), content))
    }
}

fn unescape(mut frame: &[u8], out: &mut Vec<u8>) {
    out.clear();
    while let Some(at) = memchr(ESCAPE, frame)
        && let [_, escaped, rest @ ..] = &frame[at..]
    {
        out.extend_from_slice(&frame[..at]);
        out.push(escaped ^ FLIP);
        frame = rest;
    }
    out.extend_from_slice(frame);
}

fn unescaped(frame: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    unescape(frame, &mut out);
    out
}

/// The message in a frame with no escapes, if its CRC is right.
#[inline]
fn checked(frame: &[u8]) -> Option<&[u8]> {
    let (message, crc) = frame.split_last_chunk::<CRC_BYTES>()?;
    (!message.is_empty() && CRC.checksum(message).to_le_bytes() == *crc).then_some(message)
}

/// The number of the SIM, and the message without the wrapper that gives it.
#[inline]
fn unwrapped(message: &[u8]) -> (u8, &[u8]) {
    match *message {
        // The first SIM is also written as 0 or -1.
        [FOR_SIM, _, _, _, sim @ 2..=4, _, _, _, ref inner @ ..] => (sim, inner),
        [FOR_SIM, _, _, _, _, _, _, _, ref inner @ ..] => (1, inner),
        _ => (1, message),
    }
}

/// The length of a message's item and the bytes that there are of it, if it states that twice.
#[inline]
fn logged(message: &[u8]) -> Option<(usize, &[u8])> {
    let [LOG, _, low, high, item @ ..] = message else { return None };
    let length = Item::at(item)?.length();
    (length == usize::from(u16::from_le_bytes([*low, *high]))).then_some((length, item))
}

#[inline]
fn content(message: &[u8]) -> (Content, &[u8]) {
    let (sim, inner) = unwrapped(message);
    if let Some((length, item)) = logged(inner)
        && length == item.len()
    {
        return (Content::Item { sim }, item);
    }
    let content = match inner {
        [SECURE_LOG, ..] if inner.get(SECURE_CODE) == Some(&Item::NR_RRC.to_le_bytes()) => {
            Content::Encrypted
        }
        _ if holds_nr_rrc(inner) => Content::Misframed,
        _ => Content::Other,
    };
    (content, message)
}

/// Whether `head` is of such a log: it has a frame with an item's lengths, or mostly right CRCs.
pub(super) fn opens(head: &[u8]) -> bool {
    let Some(end) = memchr::memrchr(FLAG, head) else { return false };
    let (mut good, mut bad, mut frame) = (0, 0, Vec::new());
    for raw in head[..end].split(|&byte| byte == FLAG).filter(|raw| !raw.is_empty()) {
        unescape(raw, &mut frame);
        let item = logged(unwrapped(&frame).1);
        if item.is_some_and(|(length, item)| length + CRC_BYTES == item.len()) {
            return true;
        }
        *(if checked(&frame).is_some() { &mut good } else { &mut bad }) += 1;
    }
    good > 1 && good > bad
}

pub(super) fn is_whole(rest: &[u8]) -> bool {
    checked(&unescaped(rest)).is_some()
}

pub(super) fn is_cut(rest: &[u8]) -> bool {
    let frame = unescaped(rest);
    let message = unwrapped(&frame).1;
    let is_one = match logged(message) {
        Some((length, item)) => item.len() < length + CRC_BYTES && !holds_nr_rrc(&item[1..]),
        None => message.first().is_none_or(|it| REPORTS.contains(it)) && !holds_nr_rrc(message),
    };
    is_one && !buried::holds_file(rest)
}

/// Appends the frame that carries `item`.
#[cfg(feature = "bench")]
pub(crate) fn write(item: &[u8], out: &mut Vec<u8>) {
    let message = [&[FOR_SIM, 1, 0, 0, 1, 0, 0, 0, LOG, 0], &item[..2], item].concat();
    for &byte in message.iter().chain(&CRC.checksum(&message).to_le_bytes()) {
        match byte {
            FLAG | ESCAPE => out.extend([ESCAPE, byte ^ FLIP]),
            _ => out.push(byte),
        }
    }
    out.push(FLAG);
}
