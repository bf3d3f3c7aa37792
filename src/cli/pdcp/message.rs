//! `pdcp mac` and `pdcp cipher`: one algorithm on one message.

use std::path::{Path, PathBuf};

use clap::Args;
use fgauth_core::error::{Error, ParseError, Result};
use fgauth_core::hex::parse_hex_array;

use super::keys::{self, Keys};
use super::lines::{Event, Lines};
use super::{Record, values};
use crate::cli::args::SecretText;
use crate::cli::output::{Output, Status};
use crate::host::paste::{self, Disguise};
use crate::host::text::counted;
use crate::pdcp::{self, Algorithm, Direction, Engine, Integrity, Key, MacI, Params};

#[derive(Args)]
pub(in crate::cli) struct Mac {
    /// The integrity algorithm
    #[arg(long, value_parser = values::algorithm("nia"), ignore_case = true)]
    alg: Algorithm,
    #[command(flatten)]
    inputs: Inputs,
    /// Exit with 1 unless the MAC-I is this
    #[arg(long, value_name = "HEX", value_parser = parse_mac)]
    expect: Option<MacI>,
}

#[derive(Args)]
pub(in crate::cli) struct Cipher {
    /// The ciphering algorithm
    #[arg(long, value_parser = values::algorithm("nea"), ignore_case = true)]
    alg: Algorithm,
    #[command(flatten)]
    inputs: Inputs,
}

#[derive(Args)]
struct Inputs {
    /// The message in hex, or - to read all of stdin as one message
    #[arg(value_name = "HEX", required = true)]
    message: Vec<String>,
    /// The 128-bit algorithm key. Other users of the machine can see it here
    #[arg(long, value_name = "HEX", conflicts_with = "key_file")]
    key: Option<SecretText>,
    /// Read the key, in hex, from FILE
    #[arg(long, value_name = "FILE")]
    key_file: Option<PathBuf>,
    /// COUNT, in decimal or after 0x in hex
    #[arg(long, value_name = "N", value_parser = values::count)]
    count: u32,
    /// BEARER, from 0 to 31: the radio bearer identity less one, so 0 for SRB1 and DRB1
    #[arg(long, value_name = "N", value_parser = values::bearer)]
    bearer: u8,
    /// The direction
    #[arg(long, value_parser = values::direction(), ignore_case = true)]
    direction: Direction,
    /// The length of the message in bits, in decimal or after 0x in hex [default: all of its bytes]
    #[arg(long, value_name = "N", value_parser = values::bits)]
    bits: Option<usize>,
    /// The implementation. All give the same answers
    #[arg(long, value_parser = values::engine(), ignore_case = true, default_value = "auto")]
    engine: Engine,
}

fn parse_mac(text: &str) -> std::result::Result<MacI, ParseError> {
    parse_hex_array(text).map(|mac| *mac)
}

impl Mac {
    pub fn run(self, out: &mut Output) -> Result<()> {
        let Self { alg, inputs, expect } = self;
        let integrity = Integrity::with_engine(alg, &inputs.key("nia", alg)?, inputs.engine);
        let Some((message, bits)) = inputs.message(out)? else { return Ok(()) };
        let mac = integrity.mac_bits(inputs.params()?, &message, bits).map_err(Error::input)?;
        let (name, text) = (format!("nia{}", alg.id()), hex::encode(mac));
        let matches = expect.map(|expected| expected == mac);
        out.result(&Record::Mac { alg: &name, bits, mac: &text, matches }, &text)?;
        match expect {
            None => Ok(()),
            Some(expected) if expected == mac => {
                out.note("the MAC-I is the one expected");
                Ok(())
            }
            Some(expected) => {
                let hint = if message.ends_with(&expected) {
                    "the message ends with that MAC-I; leave it off".into()
                } else if let Some(disguise) = Disguise::of(&message) {
                    format!("the message looks like {disguise}")
                } else {
                    "the MAC-I covers the header and the deciphered payload, and BEARER is the \
                     radio bearer identity less one; `fgauth pdcp unprotect` takes a whole PDU"
                        .into()
                };
                let expected = hex::encode(expected);
                Err(Error::refused(format!("the MAC-I is {text}, not {expected}")).hint(hint))
            }
        }
    }
}

impl Cipher {
    pub fn run(self, out: &mut Output) -> Result<()> {
        let Self { alg, inputs } = self;
        let cipher = pdcp::Cipher::with_engine(alg, &inputs.key("nea", alg)?, inputs.engine);
        let Some((mut data, bits)) = inputs.message(out)? else { return Ok(()) };
        cipher.apply_bits(inputs.params()?, &mut data, bits).map_err(Error::input)?;
        let (name, text) = (format!("nea{}", alg.id()), hex::encode(data));
        out.result(&Record::Cipher { alg: &name, bits, output: &text }, &text)
    }
}

impl Inputs {
    fn params(&self) -> Result<Params> {
        Params::new(self.count, self.bearer, self.direction).map_err(Error::input)
    }

    fn key(&self, family: &str, algorithm: Algorithm) -> Result<Key> {
        keys::check_stdin(self.key_file.as_deref(), self.message == ["-"])?;
        match (&self.key, &self.key_file) {
            (Some(text), _) => keys::from_flag("--key", text),
            (_, Some(path)) => Keys::read(path)?.only(family, algorithm),
            _ if algorithm == Algorithm::Null => Ok(keys::null()),
            _ => Err(Error::input("no key was given").hint("pass --key-file FILE or --key HEX")),
        }
    }

    /// The message and its length in bits, unless stdin had none.
    fn message(&self, out: &mut Output) -> Result<Option<(Vec<u8>, usize)>> {
        let mut bytes = if self.message == ["-"] {
            let bytes = read_stdin(out)?;
            if bytes.is_empty() && self.bits != Some(0) {
                out.warn("stdin holds no message; for an empty one, pass --bits 0");
                out.raise(Status::NothingToCheck);
                return Ok(None);
            }
            bytes
        } else {
            paste::bytes(&self.message.join(" ")).map_err(|why| {
                Error::input(format!("the message: {why}"))
                    .hint("write whole bytes in hex, or pass - and give a file on stdin")
            })?
        };
        let (given, bits) = (8 * bytes.len(), self.bits.unwrap_or(8 * bytes.len()));
        if bits > given {
            return Err(Error::input(format!("--bits is {bits}, but the message has {given}"))
                .hint("check that the message was copied whole"));
        }
        // Published test sets are padded to whole words. Any more is likelier a mistake.
        if given > bits.next_multiple_of(64) {
            out.warn(format_args!(
                "the message has {given} bits, and --bits takes the first {bits}"
            ));
        }
        bytes.truncate(bits.div_ceil(8));
        Ok(Some((bytes, bits)))
    }
}

fn read_stdin(out: &mut Output) -> Result<Vec<u8>> {
    /// Far more than any PDU, and little enough that an endless stream is refused at once.
    const LIMIT: usize = 1 << 20;
    let (mut message, mut lines) = (Vec::new(), 0);
    Lines::open(Path::new("-"))?.read(out, |_, event| match event {
        Event::Line { bytes, .. } if message.len() + bytes.len() > LIMIT => Err(Error::input(
            format!("stdin: the message is over the limit of {} MiB", LIMIT >> 20),
        )
        .hint("for many messages, use `fgauth pdcp protect` or `unprotect`")),
        Event::Line { bytes, .. } => {
            message.extend(bytes);
            lines += 1;
            Ok(())
        }
        Event::Fault(error) => Err(error),
        Event::Pause => Ok(()),
    })?;
    if lines > 1 {
        out.note(format_args!("read {} as one message", counted(lines, "line")));
    }
    Ok(message)
}
