//! Recognises a capture's format from its content and reads it record by record.

use std::io;

use fgauth_core::error::{Error, Result};

use super::packet::{MAX_RECORD, Packet};
use super::record::{Record, Shape};
use super::{buried, diag, foreign, hexlines, pcap, pcapng};
use crate::host::source::{Next, Source};

enum Format {
    Pcap(pcap::State),
    Pcapng(pcapng::State),
    Diag(diag::State),
    /// With the bytes of the current line.
    Hex(Vec<u8>),
}

impl Format {
    /// Changes over if `head`, where a record should start, is that of a file that was joined on.
    #[inline]
    fn follow_join(&mut self, head: &[u8]) {
        match self {
            Self::Pcap(state) if pcap::opens(head) => state.header = None,
            Self::Pcap(state) if pcapng::opens(head) => {
                *self = Self::Pcapng(pcapng::State::new(state.interface.wrapping_add(1)));
            }
            Self::Pcapng(state) if pcap::opens(head) => {
                *self = Self::Pcap(pcap::State::new(state.next_interface()));
            }
            _ => {}
        }
    }
}

pub(crate) struct Reader {
    source: Source,
    format: Format,
    frames: u64,
    broken: Option<String>,
    doubt: Option<String>,
}

/// Why no record can be read now.
enum Stop {
    Pause,
    End,
    Broken(String),
    /// What a damaged gzip stream held is unknown, even if it seems only to be cut off.
    Gzip(String),
    Failed(io::Error),
}

impl Stop {
    /// What the reader gives for it. A break is noted in `broken`, and in `doubt` if it `hides`.
    fn settle<T>(
        self,
        (frames, position): (u64, u64),
        hides: bool,
        broken: &mut Option<String>,
        doubt: &mut Option<String>,
    ) -> Result<Next<T>> {
        match self {
            Self::Pause => Ok(Next::Pause),
            Self::End => Ok(Next::End),
            Self::Failed(cause) => Err(Error::input(format!("cannot read it: {cause}"))),
            Self::Broken(reason) | Self::Gzip(reason) if position == 0 => {
                Err(Error::input(format!("it breaks off within its header: {reason}"))
                    .hint("capture it or copy it again"))
            }
            Self::Broken(reason) | Self::Gzip(reason) => {
                *broken = Some(format!(
                    "it breaks off after frame {frames}, at byte {position}: {reason}"
                ));
                if hides {
                    doubt.get_or_insert(format!("what follows frame {frames} could not be read"));
                }
                Ok(Next::End)
            }
        }
    }
}

impl From<io::Error> for Stop {
    fn from(cause: io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::UnexpectedEof => Self::Gzip("its gzip stream is cut off".into()),
            io::ErrorKind::InvalidInput | io::ErrorKind::InvalidData => {
                Self::Gzip(format!("its gzip stream is damaged ({cause})"))
            }
            _ => Self::Failed(cause),
        }
    }
}

impl From<&str> for Stop {
    fn from(reason: &str) -> Self {
        Self::Broken(reason.into())
    }
}

impl Reader {
    pub fn new(mut source: Source) -> Result<Self> {
        let format = Self::recognise(&mut source)
            .map_err(|cause| Error::input(format!("cannot read it: {cause}")))?;
        if let Format::Hex(_) = format {
            foreign::refuse(source.buffered())?;
        }
        Ok(Self { source, format, frames: 0, broken: None, doubt: None })
    }

    fn recognise(source: &mut Source) -> io::Result<Format> {
        source.unzip()?;
        for (magic, ..) in pcap::MAGICS {
            if source.starts_with(magic)? {
                return Ok(Format::Pcap(pcap::State::new(0)));
            }
        }
        Ok(if source.starts_with(pcapng::MAGIC)? {
            Format::Pcapng(pcapng::State::new(0))
        } else if let Some(state) = diag::State::recognise(source)? {
            Format::Diag(state)
        } else {
            source.decode_text()?;
            Format::Hex(Vec::new())
        })
    }

    /// Whether this is text with lines of hex.
    pub fn is_text(&self) -> bool {
        matches!(self.format, Format::Hex(_))
    }

    /// Whether this is the log of a Qualcomm modem.
    pub fn is_diag(&self) -> bool {
        matches!(self.format, Format::Diag(_))
    }

    /// How many bytes have been read, after any unpacking.
    pub fn position(&self) -> u64 {
        self.source.position()
    }

    /// How many frames have been read.
    pub fn frames(&self) -> u64 {
        self.frames
    }

    /// Where and why the capture ended early, if it did.
    pub fn broken(&self) -> Option<&str> {
        self.broken.as_deref()
    }

    /// Where damage may have hidden whole records, if it may. A last record that is only cut off
    /// hides none.
    pub fn doubt(&self) -> Option<&str> {
        self.doubt.as_deref()
    }

    /// The next record. A capture that is cut off or damaged ends there, and [`Self::broken`] says so.
    #[inline]
    pub fn next(&mut self) -> Result<Next<Record<'_>>> {
        if self.broken.is_some() {
            return Ok(Next::End);
        }
        match self.measure() {
            Ok(Some((length, shape))) => Ok(Next::Item(self.take(length, shape))),
            Ok(None) => self.line(),
            Err(stop) => self.halt(stop),
        }
    }

    #[cold]
    fn halt<T>(&mut self, stop: Stop) -> Result<Next<T>> {
        let hides = match stop {
            Stop::Broken(_) => !self.rest_is_harmless(),
            _ => true,
        };
        let place = (self.frames, self.source.position());
        stop.settle(place, hides, &mut self.broken, &mut self.doubt)
    }

    /// The length and shape of the next record, which is then all buffered. `None` for text.
    #[inline]
    fn measure(&mut self) -> std::result::Result<Option<(usize, Shape)>, Stop> {
        let source = &mut self.source;
        if matches!(self.format, Format::Pcap(_) | Format::Pcapng(_)) {
            self.format.follow_join(peek(source, pcapng::HEAD_BYTES)?);
        }
        Ok(match &mut self.format {
            Format::Pcap(pcap::State { header: Some(header), .. }) => {
                let length = header.record_length(peek(source, pcap::RECORD_HEADER_BYTES)?);
                peek(source, length)?;
                Some((length, Shape::PcapPacket(*header)))
            }
            Format::Pcap(state) => {
                let header = state.open(peek(source, pcap::HEADER_BYTES)?);
                Some((
                    pcap::HEADER_BYTES,
                    Shape::PcapHeader(header.ok_or("it has no magic number")?),
                ))
            }
            Format::Pcapng(state) => {
                let length = state.block_length(source.buffered())?;
                let kind = state.admit(peek(source, length)?)?;
                Some((length, Shape::Block(state.order, kind)))
            }
            Format::Diag(state) => {
                let is_first = source.position() == 0;
                Some((diag_length(state, source)?, Shape::Diag { is_first }))
            }
            Format::Hex(_) => None,
        })
    }

    #[inline]
    fn take(&mut self, length: usize, shape: Shape) -> Record<'_> {
        let (raw, next) = self.source.buffered().split_at(length);
        let misframed = match (&self.format, shape) {
            (_, Shape::PcapPacket(header)) => header.is_misframed(raw, next),
            (Format::Pcapng(state), Shape::Block(_, kind)) => state.is_misframed(kind, raw),
            _ => false,
        };
        if misframed && self.doubt.is_none() {
            let position = self.source.position();
            self.doubt = Some(format!("the damaged record at byte {position} may hide others"));
        }
        let raw = self.source.take(length);
        let packet = match (&mut self.format, shape) {
            (Format::Pcap(state), Shape::PcapPacket(header)) => {
                self.frames += 1;
                Some(state.packet(header, raw, self.frames))
            }
            (Format::Pcapng(state), Shape::Block(_, kind)) => {
                state.packet(kind, raw, &mut self.frames)
            }
            (Format::Diag(state), _) => state.packet(raw, &mut self.frames),
            _ => None,
        };
        Record { raw, shape, packet, fault: None }
    }

    fn line(&mut self) -> Result<Next<Record<'_>>> {
        let Format::Hex(data) = &mut self.format else { unreachable!("only text has lines") };
        let place = (self.frames, self.source.position());
        let line = match crate::host::paste::next(&mut self.source) {
            Ok(Next::Item(line)) => line,
            Ok(Next::Pause) => return Ok(Next::Pause),
            Ok(Next::End) => return Ok(Next::End),
            Err(cause) => {
                return Stop::from(cause).settle(place, true, &mut self.broken, &mut self.doubt);
            }
        };
        let parsed = hexlines::parse(line.raw, data);
        let fault = parsed.as_ref().err().map(|why| (line.number, why.clone()));
        let packet = parsed.ok().filter(|_| !data.is_empty()).map(|link| {
            self.frames += 1;
            Packet { number: line.number, time: None, link, interface: 0, data, snapped: false }
        });
        Ok(Next::Item(Record { raw: line.raw, shape: Shape::Line, packet, fault }))
    }

    /// Whether all that is left after a break is part of one record, or too little to be any.
    fn rest_is_harmless(&mut self) -> bool {
        let mut ended = false;
        loop {
            let rest = self.source.buffered();
            // A crash can leave zeros where the last records should be.
            let harmless = rest.len() <= pcap::HEADER_BYTES
                || rest.iter().all(|&byte| byte == 0)
                || !buried::holds_other_format(rest)
                    && match &self.format {
                        Format::Diag(state) => state.is_cut(rest),
                        _ if diag::holds_nr_rrc(rest) => false,
                        Format::Pcap(state) => state.is_cut_record(rest),
                        Format::Pcapng(state) => state.is_cut_block(rest),
                        Format::Hex(_) => false,
                    };
            if ended || !harmless || rest.len() > MAX_RECORD {
                return ended && harmless;
            }
            match self.source.need(2 * rest.len() + 1) {
                Ok(next) => ended = next == Next::End,
                Err(_) => return false,
            }
        }
    }

    /// The next piece of what lies past the last whole record. It is empty at the end.
    pub fn remainder(&mut self) -> Result<&[u8]> {
        loop {
            match self.source.need(1).map_err(Stop::from) {
                Ok(Next::Pause) => {}
                Err(Stop::Failed(cause)) => {
                    return Err(Error::input(format!("cannot read it: {cause}")));
                }
                _ => return Ok(self.source.take(self.source.buffered().len())),
            }
        }
    }
}

/// The length of the next frame of a modem's log, which is then all buffered.
#[inline]
fn diag_length(state: &mut diag::State, source: &mut Source) -> std::result::Result<usize, Stop> {
    loop {
        if let Some(length) = state.length(source.buffered())? {
            return Ok(length);
        }
        let held = source.buffered().len();
        match read_on(source, held + 1) {
            Err(Stop::Broken(_)) if state.is_whole(source.buffered()) => return Ok(held),
            outcome => outcome?,
        }
    }
}

/// The first `length` bytes of the next record.
#[inline(always)]
fn peek(source: &mut Source, length: usize) -> std::result::Result<&[u8], Stop> {
    if source.buffered().len() < length || length > MAX_RECORD {
        read_on(source, length)?;
    }
    Ok(&source.buffered()[..length])
}

#[cold]
fn read_on(source: &mut Source, length: usize) -> std::result::Result<(), Stop> {
    if length > MAX_RECORD {
        return Err(Stop::Broken(format!(
            "a record claims {length} bytes, and the limit is {} MiB",
            MAX_RECORD >> 20
        )));
    }
    match source.need(length)? {
        Next::Item(()) => Ok(()),
        Next::Pause => Err(Stop::Pause),
        Next::End if source.buffered().is_empty() => Err(Stop::End),
        Next::End => Err("it is cut off inside a record".into()),
    }
}
