//! The logs of Qualcomm's modems, in the protocol that Qualcomm calls diag.
//!
//! The modem logs [`Item`]s. A .qmdl or .mi2log file has each in a frame of [`hdlc`], among the
//! modem's other messages, and a [`dlf`] file has them bare.

mod dlf;
pub(crate) mod hdlc;
mod item;

use std::io;

pub(crate) use self::item::Item;
pub(super) use self::item::holds_nr_rrc;
use super::foreign;
use super::packet::{Link, Packet};
use crate::Timestamp;
use crate::host::source::{Next, Source};

/// How far into a stream its first good frames may lie.
const LOOKAHEAD: usize = 1 << 16;

/// What a frame of a log holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Content {
    /// An [`Item`] whose length is right, with the number of the SIM that it is about.
    Item {
        sim: u8,
    },
    /// An event, a line of debugging text, or the answer to a command.
    Other,
    /// An item of NR RRC that only the modem's maker can read.
    Encrypted,
    BadCrc,
    /// Its lengths disagree, or take in another item.
    Misframed,
}

enum Container {
    Hdlc(hdlc::Frames),
    Dlf,
}

pub(super) struct State {
    container: Container,
    /// That of the last item. The frames between items are given it too.
    time: Option<Timestamp>,
}

impl State {
    /// A log has no header, so its first frames have to tell. Text is not kept waiting.
    pub fn recognise(source: &mut Source) -> io::Result<Option<Self>> {
        let mut ended = false;
        let container = loop {
            let head = source.buffered();
            let head = &head[..head.len().min(LOOKAHEAD)];
            // An archive may hold a log's bytes as they are.
            if foreign::has_magic(head) {
                return Ok(None);
            } else if hdlc::opens(head) {
                break Container::Hdlc(hdlc::Frames::default());
            } else if dlf::opens(head, ended) {
                break Container::Dlf;
            } else if ended || head.len() == LOOKAHEAD || is_text(head) {
                return Ok(None);
            }
            let more = head.len() + 1;
            ended = source.need(more)? == Next::End;
        };
        Ok(Some(Self { container, time: None }))
    }

    /// The length of the frame that `held` starts with, once it is all there.
    #[inline]
    pub fn length(&mut self, held: &[u8]) -> Result<Option<usize>, &'static str> {
        match &mut self.container {
            Container::Hdlc(frames) => Ok(frames.length(held)),
            Container::Dlf => dlf::length(held),
        }
    }

    /// Whether `rest`, with which the log ends, is a frame that lacks only its closing flag.
    pub fn is_whole(&self, rest: &[u8]) -> bool {
        matches!(self.container, Container::Hdlc(_)) && hdlc::is_whole(rest)
    }

    /// Whether `rest`, with which the log ends, is the start of one frame and no more.
    pub fn is_cut(&self, rest: &[u8]) -> bool {
        match self.container {
            Container::Hdlc(_) => hdlc::is_cut(rest),
            Container::Dlf => dlf::is_cut(rest),
        }
    }

    /// The packet in `raw`, the frame that [`Self::length`] has just measured.
    #[inline]
    pub fn packet<'a>(&'a mut self, raw: &'a [u8], frames: &mut u64) -> Option<Packet<'a>> {
        let (content, data) = match &mut self.container {
            Container::Hdlc(hdlc) => hdlc.open(raw)?,
            Container::Dlf => (dlf::content(raw), raw),
        };
        if let Content::Item { .. } = content {
            self.time = Item::at(data).map(Item::time);
        }
        *frames += 1;
        let link = Link::Diag(content);
        Some(Packet { number: *frames, time: self.time, link, interface: 0, data, snapped: false })
    }
}

/// Whether `head` has a byte order mark, or a whole line that is not blank.
fn is_text(head: &[u8]) -> bool {
    let has_line = || head.trim_ascii_start().iter().any(|byte| b"\r\n".contains(byte));
    fgauth_core::text::is_marked(head) || !foreign::is_binary(head) && has_line()
}
