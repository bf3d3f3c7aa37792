//! Recognises a capture's format from its content and reads it record by record.

use std::io;

use fgauth_core::error::{Error, Result};

use super::packet::{Link, Packet};
use super::record::{Record, Shape};
use super::{hexlines, pcap, pcapng};
use crate::host::source::{Next, Source};

/// The longest record that is read. Wireshark stops at 256 KiB for the link types that we know.
const MAX_RECORD: usize = 16 << 20;

enum Format {
    /// With its file header, once that has been read.
    Pcap(Option<pcap::Header>),
    Pcapng(pcapng::State),
    /// With the bytes of the current line.
    Hex(Vec<u8>),
}

pub(crate) struct Reader {
    source: Source,
    format: Format,
    frames: u64,
    broken: Option<String>,
}

/// Why no record can be read now.
enum Stop {
    Pause,
    End,
    Broken(String),
    Failed(io::Error),
}

impl From<io::Error> for Stop {
    fn from(cause: io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::UnexpectedEof => Self::Broken("its gzip stream is cut off".into()),
            io::ErrorKind::InvalidInput | io::ErrorKind::InvalidData => {
                Self::Broken(format!("its gzip stream is damaged ({cause})"))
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

/// Formats that we do not read, by magic number, and the tool that turns them into one we do.
const FOREIGN: [(&[u8], &str, &str); 6] = [
    (b"\x28\xb5\x2f\xfd", "compressed with zstd", "pipe it through zstdcat"),
    (b"\xfd7zXZ", "compressed with xz", "pipe it through xzcat"),
    (b"BZh", "compressed with bzip2", "pipe it through bzcat"),
    (b"\x04\x22\x4d\x18", "compressed with lz4", "pipe it through lz4cat"),
    (b"PK\x03\x04", "a zip archive", "unpack it first"),
    (b"SQLite format 3", "an SQLite database", "give a pcap or pcapng file, or lines of hex"),
];

/// Names what a stream is, if its first bytes show that it is not lines of hex.
fn refuse_other_kinds(head: &[u8]) -> Result<()> {
    let head = &head[..head.len().min(1 << 14)];
    if let Some((_, what, hint)) = FOREIGN.iter().find(|(magic, ..)| head.starts_with(magic)) {
        return Err(Error::input(format!("it is {what}, not a capture")).hint(hint));
    }
    if let Some(kind) = fgauth_core::document::declared(&String::from_utf8_lossy(head)) {
        return Err(Error::input(format!("it is an fgauth `{kind}` file, not a capture"))
            .hint("check the order of the arguments"));
    }
    let binary =
        head.iter().take(256).any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace());
    let (mut hex, mut prose, mut bytes) = (0, 0, Vec::new());
    for line in head.split(|byte| b"\r\n".contains(byte)) {
        prose += usize::from(hexlines::parse(line, &mut bytes).is_err());
        hex += usize::from(!bytes.is_empty());
    }
    let mut lines = head.split(|byte| b"\r\n".contains(byte));
    if !binary && hex == 0 && prose > 2 && lines.any(crate::host::text::has_columns) {
        return Err(Error::input("it is a table with several columns, not lines of hex")
            .hint("keep the column of messages alone, as with `cut -d, -f1`"));
    }
    if binary || (hex == 0 && prose > 2) {
        let hint = "convert a capture with `editcap -F pcapng` and a modem log with SCAT or \
                    QCSuper; text has one message in hex a line";
        return Err(Error::input("it is not pcap, pcapng or lines of hex").hint(hint));
    }
    Ok(())
}

impl Reader {
    pub fn new(mut source: Source) -> Result<Self> {
        let format = Self::recognise(&mut source)
            .map_err(|cause| Error::input(format!("cannot read it: {cause}")))?;
        if let Format::Hex(_) = format {
            refuse_other_kinds(source.buffered())?;
        }
        Ok(Self { source, format, frames: 0, broken: None })
    }

    fn recognise(source: &mut Source) -> io::Result<Format> {
        source.unzip()?;
        for (magic, ..) in pcap::MAGICS {
            if source.starts_with(magic)? {
                return Ok(Format::Pcap(None));
            }
        }
        Ok(if source.starts_with(pcapng::MAGIC)? {
            Format::Pcapng(pcapng::State::new())
        } else {
            source.decode_text()?;
            Format::Hex(Vec::new())
        })
    }

    /// Whether this is text with lines of hex.
    pub fn is_text(&self) -> bool {
        matches!(self.format, Format::Hex(_))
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

    /// The next record. A capture that is cut off or damaged ends there, and [`Self::broken`] says so.
    #[inline]
    pub fn next(&mut self) -> Result<Next<Record<'_>>> {
        if self.broken.is_some() {
            return Ok(Next::End);
        }
        let position = self.source.position();
        match read(&mut self.source, &mut self.format, &mut self.frames) {
            Ok(record) => Ok(Next::Item(record)),
            Err(Stop::Pause) => Ok(Next::Pause),
            Err(Stop::End) => Ok(Next::End),
            Err(Stop::Failed(cause)) => Err(Error::input(format!("cannot read it: {cause}"))),
            Err(Stop::Broken(reason)) if position == 0 => {
                Err(Error::input(format!("it breaks off within its header: {reason}"))
                    .hint("capture it or copy it again"))
            }
            Err(Stop::Broken(reason)) => {
                self.broken = Some(format!(
                    "it breaks off after frame {}, at byte {position}: {reason}",
                    self.frames
                ));
                Ok(Next::End)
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

/// The first `length` bytes of the next record.
#[inline]
fn peek(source: &mut Source, length: usize) -> std::result::Result<&[u8], Stop> {
    if length > MAX_RECORD {
        return Err(Stop::Broken(format!(
            "a record claims {length} bytes, and the limit is {} MiB",
            MAX_RECORD >> 20
        )));
    }
    match source.need(length)? {
        Next::Item(()) => Ok(&source.buffered()[..length]),
        Next::Pause => Err(Stop::Pause),
        Next::End if source.buffered().is_empty() => Err(Stop::End),
        Next::End => Err("it is cut off inside a record".into()),
    }
}

#[inline]
fn read<'a>(
    source: &'a mut Source,
    format: &'a mut Format,
    frames: &mut u64,
) -> std::result::Result<Record<'a>, Stop> {
    match format {
        Format::Pcap(slot @ None) => {
            let header = pcap::Header::parse(peek(source, pcap::HEADER_BYTES)?)
                .ok_or("it has no magic number")?;
            *slot = Some(header);
            Ok(Record {
                raw: source.take(pcap::HEADER_BYTES),
                shape: Shape::PcapHeader(header),
                packet: None,
                fault: None,
            })
        }
        Format::Pcap(Some(header)) => {
            let length = header.record_length(peek(source, pcap::RECORD_HEADER_BYTES)?);
            peek(source, length)?;
            let raw = source.take(length);
            *frames += 1;
            Ok(Record {
                raw,
                shape: Shape::PcapPacket(*header),
                packet: Some(header.packet(raw, *frames)),
                fault: None,
            })
        }
        Format::Pcapng(state) => {
            let length = state.block_length(peek(source, pcapng::HEAD_BYTES)?)?;
            let kind = state.admit(peek(source, length)?)?;
            let raw = source.take(length);
            Ok(Record {
                raw,
                shape: Shape::Block(state.order, kind),
                packet: state.packet(kind, raw, frames),
                fault: None,
            })
        }
        Format::Hex(data) => {
            let line = match source.line()? {
                Next::Item(line) => line,
                Next::Pause => return Err(Stop::Pause),
                Next::End => return Err(Stop::End),
            };
            let fault = hexlines::parse(line.raw, data).err().map(|why| (line.number, why));
            let packet = (!data.is_empty()).then(|| {
                *frames += 1;
                Packet {
                    number: line.number,
                    time: None,
                    link: Link::Hex,
                    interface: 0,
                    data,
                    snapped: false,
                }
            });
            Ok(Record { raw: line.raw, shape: Shape::Line, packet, fault })
        }
    }
}
