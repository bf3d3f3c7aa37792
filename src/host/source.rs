//! A stream of bytes or lines that says when its next read would wait.
//!
//! Live input is answered at once because its reader learns of each pause, and can finish and
//! flush what it holds before it blocks.

use std::io::{self, Cursor, Read};

/// The longest line of text that is used. Its reader refuses a longer one, and goes on.
pub(crate) const MAX_LINE: usize = 1 << 20;
/// A line that has not ended by now may never end, and so ends the stream.
const ENDLESS_LINE: usize = 32 << 20;
const CHUNK: usize = 1 << 18;

/// What a stream has to offer.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Next<T> {
    Item(T),
    /// Nothing has arrived yet. The next call waits for it.
    Pause,
    End,
}

/// One line of text, or those of a paragraph.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Line<'a> {
    /// Counted from 1.
    pub number: u64,
    /// The line with its ending, if it has one.
    pub raw: &'a [u8],
}

pub(crate) struct Source {
    reader: Box<dyn Read>,
    /// Whether a read would return at once.
    ready: Box<dyn Fn() -> bool>,
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    ended: bool,
    paused: bool,
    position: u64,
    lines: u64,
    /// How many bytes and lines of a paragraph are buffered.
    gathered: (usize, u64),
    /// How much of the buffer is known to hold no further line ending.
    searched: usize,
    after_return: bool,
    is_text: bool,
    /// Whether the end was brought about, so that a last line with no ending is only a part.
    pub stopped: fn() -> bool,
}

impl Source {
    /// A stream that may keep its reader waiting.
    pub fn live(reader: impl Read + 'static, ready: impl Fn() -> bool + 'static) -> Self {
        Self {
            reader: Box::new(reader),
            ready: Box::new(ready),
            buffer: vec![0; CHUNK],
            start: 0,
            end: 0,
            ended: false,
            paused: false,
            position: 0,
            lines: 0,
            gathered: (0, 0),
            searched: 0,
            after_return: false,
            is_text: false,
            stopped: || false,
        }
    }

    /// A stream that is all there.
    pub fn stored(reader: impl Read + 'static) -> Self {
        Self::live(reader, || true)
    }

    /// The bytes read and not yet taken.
    #[inline]
    pub fn buffered(&self) -> &[u8] {
        &self.buffer[self.start..self.end]
    }

    /// How many bytes have been taken.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// Takes `length` buffered bytes.
    #[inline]
    pub fn take(&mut self, length: usize) -> &[u8] {
        self.start += length;
        self.position += length as u64;
        &self.buffer[self.start - length..self.start]
    }

    /// Reads until `length` bytes are buffered. At the end, fewer may be.
    #[inline]
    pub fn need(&mut self, length: usize) -> io::Result<Next<()>> {
        if self.end - self.start >= length { Ok(Next::Item(())) } else { self.refill(length) }
    }

    fn refill(&mut self, length: usize) -> io::Result<Next<()>> {
        while self.end - self.start < length {
            if self.ended {
                return Ok(Next::End);
            }
            if !self.paused && !(self.ready)() {
                self.paused = true;
                return Ok(Next::Pause);
            }
            self.paused = false;
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
            if self.buffer.len() < length {
                self.buffer.resize(length + CHUNK, 0);
            }
            match self.reader.read(&mut self.buffer[self.end..]) {
                Ok(count) => (self.end, self.ended) = (self.end + count, count == 0),
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                Err(cause) => {
                    self.ended = true;
                    return Err(cause);
                }
            }
        }
        Ok(Next::Item(()))
    }

    /// Whether the stream starts with `magic`. It waits no longer than it takes to tell.
    pub fn starts_with(&mut self, magic: &[u8]) -> io::Result<bool> {
        while self.buffered().len() < magic.len() && magic.starts_with(self.buffered()) {
            if self.need(self.buffered().len() + 1)? == Next::End {
                break;
            }
        }
        Ok(self.buffered().starts_with(magic))
    }

    /// Passes all that is not yet taken through a decoder.
    fn decode_with<D: Read + 'static>(&mut self, decoder: impl FnOnce(Box<dyn Read>) -> D) {
        let head = Cursor::new(self.buffered().to_vec());
        let rest = std::mem::replace(&mut self.reader, Box::new(io::empty()));
        self.reader = Box::new(decoder(Box::new(head.chain(rest))));
        (self.start, self.end, self.ended) = (0, 0, false);
    }

    /// Unpacks the stream if it is gzip.
    pub fn unzip(&mut self) -> io::Result<()> {
        if self.starts_with(b"\x1f\x8b")? {
            self.decode_with(flate2::read::MultiGzDecoder::new);
        }
        Ok(())
    }

    /// Makes the stream UTF-8 with no byte order mark, if it has such a mark.
    pub fn decode_text(&mut self) -> io::Result<()> {
        const LONGEST_MARK: usize = 3;
        if std::mem::replace(&mut self.is_text, true) {
            return Ok(());
        }
        // No mark starts with ASCII, so a short first line is not kept waiting.
        while self.buffered().len() < LONGEST_MARK
            && !self.buffered().first().is_some_and(u8::is_ascii)
            && self.need(self.buffered().len() + 1)? != Next::End
        {}
        if fgauth_core::text::is_marked(self.buffered()) {
            let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new();
            self.decode_with(|bytes| decoder.utf8_passthru(true).strip_bom(true).build(bytes));
            while self.need(1)? == Next::Pause {}
        }
        Ok(())
    }

    /// The next line, as UTF-8 if the stream is UTF-16. Lines end with LF, CRLF or CR.
    pub fn line(&mut self) -> io::Result<Next<Line<'_>>> {
        self.paragraph(|_| false, |_, _| false)
    }

    /// The next line. If it `opens` a paragraph, the result also holds each further line that
    /// `continues` the earlier ones, and so waits for the first that does not.
    pub fn paragraph(
        &mut self,
        opens: impl Fn(&[u8]) -> bool,
        continues: impl Fn(&[u8], &[u8]) -> bool,
    ) -> io::Result<Next<Line<'_>>> {
        self.decode_text()?;
        loop {
            let end = match self.line_end()? {
                Next::Item(end) => end,
                Next::Pause => return Ok(Next::Pause),
                Next::End if self.gathered.0 == 0 => return Ok(Next::End),
                Next::End => break,
            };
            let (earlier, line) = self.buffered()[..end].split_at(self.gathered.0);
            if !earlier.is_empty() && (earlier.len() > MAX_LINE || !continues(earlier, line)) {
                break;
            }
            let is_whole = earlier.is_empty() && !opens(line);
            self.after_return = line.ends_with(b"\r") && end == self.buffered().len();
            (self.gathered, self.searched) = ((end, self.gathered.1 + 1), end);
            if is_whole {
                break;
            }
        }
        let ((length, lines), number) = (std::mem::take(&mut self.gathered), self.lines + 1);
        self.searched = 0;
        self.lines += lines;
        Ok(Next::Item(Line { number, raw: self.take(length) }))
    }

    /// Where in the buffer the line ends that follows those gathered.
    fn line_end(&mut self) -> io::Result<Next<usize>> {
        loop {
            // A CR ends its line at once. If its LF comes with a later read, it is passed over here.
            if self.after_return
                && let Some(&next) = self.buffered().get(self.gathered.0)
            {
                self.after_return = false;
                let feed = usize::from(next == b'\n');
                if self.gathered.0 == 0 {
                    self.take(feed);
                } else {
                    self.gathered.0 += feed;
                    self.searched = self.gathered.0;
                }
            }
            let held = self.buffered();
            let found = held[self.searched..].iter().position(|byte| matches!(byte, b'\n' | b'\r'));
            if let Some(at) = found.map(|at| self.searched + at) {
                return Ok(Next::Item(at + 1 + usize::from(held[at..].starts_with(b"\r\n"))));
            }
            self.searched = held.len();
            if self.searched > ENDLESS_LINE {
                return Err(io::Error::other(format!(
                    "line {} is longer than {} MiB, and does not end within {}",
                    self.lines + self.gathered.1 + 1,
                    MAX_LINE >> 20,
                    ENDLESS_LINE >> 20
                )));
            }
            match self.need(self.searched + 1)? {
                Next::Item(()) => {}
                Next::Pause => return Ok(Next::Pause),
                Next::End if (self.stopped)() => {
                    (self.start, self.gathered, self.searched) = (self.end, (0, 0), 0);
                    return Ok(Next::End);
                }
                Next::End if self.searched == self.gathered.0 => return Ok(Next::End),
                Next::End => return Ok(Next::Item(self.searched)),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Hands out one byte a read.
    struct Trickle(Cursor<&'static [u8]>);

    impl Read for Trickle {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            let length = buffer.len().min(1);
            self.0.read(&mut buffer[..length])
        }
    }

    fn lines(mut source: Source) -> Vec<String> {
        let mut lines = Vec::new();
        loop {
            match source.line().unwrap() {
                Next::Item(line) => {
                    lines.push(format!("{}:{}", line.number, line.raw.trim_ascii().escape_ascii()))
                }
                Next::Pause => {}
                Next::End => return lines,
            }
        }
    }

    #[test]
    fn lines_are_the_same_however_they_end_and_arrive() {
        let samples: [&[u8]; 4] = [
            b"ab\n\nc\n",
            b"\xef\xbb\xbfab\r\n\r\nc",
            b"ab\r\rc\r",
            b"\xff\xfea\0b\0\r\0\n\0\n\0c\0",
        ];
        for bytes in samples {
            assert_eq!(lines(Source::stored(bytes)), ["1:ab", "2:", "3:c"]);
            assert_eq!(
                lines(Source::live(Trickle(Cursor::new(bytes)), || false)),
                ["1:ab", "2:", "3:c"]
            );
        }
    }

    #[test]
    fn a_pause_comes_before_each_wait() {
        let mut source = Source::live(&b"a\n"[..], || false);
        assert_eq!(source.line().unwrap(), Next::Item(Line { number: 1, raw: b"a\n" }));
        assert_eq!(source.line().unwrap(), Next::Pause);
        assert_eq!(source.line().unwrap(), Next::End);
    }

    #[test]
    fn an_endless_line_is_refused() {
        assert!(Source::stored(io::repeat(b'a')).line().is_err());
    }
}
