//! A message that arrives in parts, each with its offset: IP fragments and RLC segments.

use std::ops::Range;

/// Parts that are further apart than this many holes are not believed to be one message.
const MAX_RUNS: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Part<'a> {
    pub offset: usize,
    pub bytes: &'a [u8],
    /// Whether the message ends with it.
    pub last: bool,
}

impl Part<'_> {
    pub fn end(&self) -> usize {
        self.offset + self.bytes.len()
    }

    /// Whether it is a part of this whole message.
    pub fn is_in(&self, message: &[u8]) -> bool {
        message.get(self.offset..self.end()) == Some(self.bytes)
            && self.last == (self.end() == message.len())
    }
}

#[derive(Default)]
pub(super) struct Assembly {
    bytes: Vec<u8>,
    /// What has come, as ranges that do not touch.
    runs: Vec<Range<usize>>,
    has_last: bool,
}

impl Assembly {
    /// Whether `part` agrees with all that has come, in its bytes and in where the message ends.
    pub fn admits(&self, part: Part<'_>) -> bool {
        let (end, known) = (part.end(), self.bytes.len());
        let fits = match (self.has_last, part.last) {
            (true, true) => end == known,
            (true, false) => end < known,
            (false, true) => end > known,
            (false, false) => true,
        };
        let agrees = |run: &Range<usize>| {
            let (from, to) = (run.start.max(part.offset), run.end.min(end));
            from >= to || self.bytes[from..to] == part.bytes[from - part.offset..to - part.offset]
        };
        fits && self.runs.len() < MAX_RUNS && self.runs.iter().all(agrees)
    }

    /// Adds a part that it [admits](Self::admits), and says whether the message is now whole.
    pub fn add(&mut self, part: Part<'_>) -> bool {
        let mut new = part.offset..part.end();
        self.bytes.resize(self.bytes.len().max(new.end), 0);
        self.bytes[new.clone()].copy_from_slice(part.bytes);
        self.has_last |= part.last;
        self.runs.retain(|run| {
            let touches = run.start <= new.end && new.start <= run.end;
            if touches {
                new = new.start.min(run.start)..new.end.max(run.end);
            }
            !touches
        });
        let whole = self.has_last && new.len() == self.bytes.len();
        self.runs.push(new);
        whole
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }
}
