//! A line that a stack sends to a co-process: one message in hex, then `name=value` fields.

use std::hash::BuildHasher;

use fgauth_core::error::ParseError;
use fgauth_core::hex::parse_hex;
use fgauth_core::nr::{Mib, Radio, Sender};

use super::{Census, Channel, Link, Packet};
use crate::Timestamp;

const FIELDS: &str = "time, sfn, sender, mib, pci and ssb-arfcn";
const MAX_SFN: u32 = 1023;
/// An error quotes a word of a request, so a word is kept short.
const MAX_FIELD_BYTES: usize = 256;

pub(crate) struct Request {
    pub message: Message,
    /// When it goes on air, or was received.
    pub time: Option<Timestamp>,
    /// The system frame number.
    pub sfn: Option<u16>,
    /// Whose MIB lines count for it.
    pub sender: Sender,
    /// The MIB of this one SIB1.
    pub mib: Option<Mib>,
    pub radio: Option<Radio>,
}

pub(crate) enum Message {
    /// A blank line, or a comment.
    Nothing,
    Mib(Mib),
    /// A BCCH-DL-SCH-Message, and whether it came without that wrapping.
    Sib1 {
        wrapped: Vec<u8>,
        bare: bool,
    },
    /// Other system information.
    Other,
}

#[derive(Default)]
struct Fields<'a> {
    time: Option<Timestamp>,
    sfn: Option<u16>,
    sender: Option<&'a str>,
    mib: Option<Mib>,
    pci: Option<u16>,
    ssb_arfcn: Option<u32>,
}

impl Request {
    pub fn parse(line: &[u8]) -> Result<Self, ParseError> {
        if line.trim_ascii().contains(&b'\r') {
            return Err(ParseError::new("it has a CR inside; end each line with LF or CRLF"));
        }
        let code = line.split(|&byte| byte == b'#').next().unwrap_or(line);
        let text = str::from_utf8(code).map_err(|_| ParseError::new("it is not UTF-8"))?;
        let text = text.trim_start_matches('\u{feff}');
        let is_space = |c: char| c.is_ascii_whitespace();
        let (hex, named) = match text.find('=') {
            Some(sign) => text.split_at(text[..sign].rfind(is_space).unwrap_or(0)),
            None => (text, ""),
        };
        let mut fields = Fields::default();
        for word in named.split_ascii_whitespace() {
            fields.add(word)?;
        }
        let Fields { time, sfn, mib, .. } = fields;
        let radio = Radio::from_pair(fields.pci, fields.ssb_arfcn)?;
        let sender = match (fields.sender, radio) {
            (Some(name), _) => {
                Sender::Token(foldhash::quality::FixedState::default().hash_one(name))
            }
            (None, Some(radio)) => Sender::Radio(radio),
            (None, None) => Sender::Flow(0),
        };
        let message = match (Message::of(&parse_hex(hex)?)?, mib) {
            (Message::Nothing, Some(mib)) => Message::Mib(mib),
            (Message::Nothing, None) if !named.is_empty() => {
                return Err(ParseError::new("it has fields and no message; the hex comes first"));
            }
            (Message::Mib(one), Some(other)) if one != other => {
                return Err(ParseError::new("it has two different MIBs"));
            }
            (message, _) => message,
        };
        Ok(Self { message, time, sfn, sender, mib, radio })
    }
}

impl Message {
    /// Tells what `data` is as for any other line of hex.
    fn of(data: &[u8]) -> Result<Self, ParseError> {
        if data.is_empty() {
            return Ok(Self::Nothing);
        }
        let link = Link::Hex { ragged: false };
        let packet = Packet { number: 1, time: None, link, interface: 0, data, snapped: false };
        let (mut census, mut message) = (Census::default(), Self::Other);
        census.pdus(&packet, |pdu| {
            if let Channel::Mib(mib) = pdu.channel {
                message = Self::Mib(mib);
            } else if let Channel::Sib1(_) = pdu.channel {
                message = Self::Sib1 { wrapped: pdu.bytes.into(), bare: pdu.bytes != data };
            }
        });
        match census.gaps().next() {
            Some(gap) => Err(ParseError::new(format!("it has {}", gap.why))),
            None => Ok(message),
        }
    }
}

impl<'a> Fields<'a> {
    fn add(&mut self, word: &'a str) -> Result<(), ParseError> {
        if word.len() > MAX_FIELD_BYTES {
            return Err(ParseError::new(format!(
                "a field has over {MAX_FIELD_BYTES} bytes; the hex comes first"
            )));
        }
        let Some((name, value)) = word.split_once('=').filter(|(_, value)| !value.is_empty())
        else {
            return Err(ParseError::new(format!(
                "`{word}` is not name=value; the hex comes first, and a field has no spaces"
            )));
        };
        let about = |why: ParseError| ParseError::new(format!("{name}: {why}"));
        let number = |most: u32| {
            let number = value.parse::<u32>().ok().filter(|number| *number <= most);
            number.ok_or_else(|| {
                ParseError::new(format!("{name}: `{value}` is not a number from 0 to {most}"))
            })
        };
        let was_given = match name.to_ascii_lowercase().as_str() {
            "time" => self.time.replace(value.parse().map_err(about)?).is_some(),
            "sfn" => self.sfn.replace(number(MAX_SFN)? as u16).is_some(),
            "sender" => self.sender.replace(value).is_some(),
            "mib" => self.mib.replace(value.parse().map_err(about)?).is_some(),
            "pci" => self.pci.replace(number(Radio::MAX_PCI.into())? as u16).is_some(),
            "ssb-arfcn" | "ssb_arfcn" => {
                self.ssb_arfcn.replace(number(Radio::MAX_ARFCN)?).is_some()
            }
            _ => {
                return Err(ParseError::new(format!("`{name}` is not a field; they are {FIELDS}")));
            }
        };
        if was_given {
            return Err(ParseError::new(format!("{name} is given twice")));
        }
        Ok(())
    }
}
