//! The options that describe a radio bearer, which `protect` and `unprotect` share.

use std::path::PathBuf;

use clap::{ArgGroup, Args, ValueEnum, value_parser};
use fgauth_core::error::{Error, Result};

use super::keys::{self, Keys, Name};
use super::values;
use crate::cli::args::SecretText;
use crate::host::files;
use crate::pdcp::{
    Algorithm, Channel, Cipher, Direction, Engine, Integrity, Purpose, Security, SnLength,
};

#[derive(Args, Clone)]
#[command(group = ArgGroup::new("radio_bearer").required(true))]
pub(super) struct Bearer {
    /// Lines of hex, or - for stdin
    #[arg(value_name = "FILE", default_value = "-")]
    pub input: PathBuf,
    /// The signalling radio bearer: 1 for SRB1. It takes the RRC keys
    #[arg(long, value_name = "ID", value_parser = value_parser!(u8).range(1..=5))]
    #[arg(group = "radio_bearer")]
    pub srb: Option<u8>,
    /// The data radio bearer, from 1 to 32. It takes the UP keys
    #[arg(long, value_name = "ID", value_parser = value_parser!(u8).range(1..=32))]
    #[arg(group = "radio_bearer")]
    pub drb: Option<u8>,
    /// The direction
    #[arg(long, value_parser = values::direction(), ignore_case = true)]
    pub direction: Direction,
    /// The length of a DRB's sequence numbers. An SRB's have 12 bits
    #[arg(long, value_name = "BITS")]
    pub sn_bits: Option<SnBits>,
    /// The directions in which the DRB's SDUs start with an SDAP header [default: none]
    #[arg(long, value_name = "WHERE", ignore_case = true, conflicts_with = "srb")]
    pub sdap: Option<Sdap>,
    /// The ciphering algorithm
    #[arg(long, value_name = "ALG", value_parser = values::algorithm("nea"), ignore_case = true)]
    pub cipher: Algorithm,
    /// The integrity algorithm. With none, a DRB's PDUs have no MAC-I
    #[arg(long, value_name = "ALG", value_parser = values::integrity(), ignore_case = true)]
    pub integrity: values::OrNone,
    /// The first COUNT that is ciphered. On SRB1, the one after the security mode message
    #[arg(long, value_name = "COUNT", value_parser = values::count, default_value = "0")]
    pub cipher_from: u32,
    /// The first COUNT with a real MAC-I. On SRB1, that of the security mode message
    #[arg(long, value_name = "COUNT", value_parser = values::count, default_value = "0")]
    pub integrity_from: u32,
    /// Read the keys from FILE: K_gNB in hex, or named keys as `pdcp derive` writes them
    #[arg(long, value_name = "FILE", conflicts_with_all = ["kgnb", "cipher_key", "integrity_key"])]
    key_file: Option<PathBuf>,
    /// Derive the keys from K_gNB. Other users of the machine can see a key that is an argument
    #[arg(long, value_name = "HEX")]
    #[arg(conflicts_with_all = ["cipher_key", "integrity_key"])]
    kgnb: Option<SecretText>,
    /// The ciphering key, K_RRCenc or K_UPenc
    #[arg(long, value_name = "HEX")]
    cipher_key: Option<SecretText>,
    /// The integrity key, K_RRCint or K_UPint
    #[arg(long, value_name = "HEX")]
    integrity_key: Option<SecretText>,
    /// The implementation. All give the same answers
    #[arg(long, value_parser = values::engine(), ignore_case = true, default_value = "auto")]
    engine: Engine,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum SnBits {
    #[value(name = "12")]
    Twelve,
    #[value(name = "18")]
    Eighteen,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Sdap {
    None,
    Ul,
    Dl,
    Both,
}

impl Bearer {
    pub fn channel(&self) -> Result<Channel> {
        let direction = self.direction;
        let channel = match (self.drb, self.sn_bits) {
            (None, Some(SnBits::Eighteen)) => {
                return Err(Error::input("an SRB's sequence numbers have 12 bits")
                    .hint("pass --sn-bits 12, or leave it out"));
            }
            (None, _) => Channel::srb(self.srb.unwrap_or_default(), direction),
            (Some(_), None) => {
                return Err(Error::input(
                    "a DRB's PDUs do not show how long their sequence numbers are",
                )
                .hint("pass --sn-bits 12 or 18, as pdcp-SN-SizeUL or pdcp-SN-SizeDL has it"));
            }
            (Some(id), Some(SnBits::Twelve)) => Channel::drb(id, direction, SnLength::Bits12),
            (Some(id), Some(SnBits::Eighteen)) => Channel::drb(id, direction, SnLength::Bits18),
        };
        let sdap_header = matches!(
            (self.sdap, direction),
            (Some(Sdap::Both), _)
                | (Some(Sdap::Ul), Direction::Uplink)
                | (Some(Sdap::Dl), Direction::Downlink)
        );
        Ok(channel.map_err(Error::input)?.with_sdap_header(sdap_header))
    }

    /// Those of the ciphering key and the integrity key.
    fn purposes(&self) -> (Purpose, Purpose) {
        match self.srb {
            Some(_) => (Purpose::RrcEnc, Purpose::RrcInt),
            None => (Purpose::UpEnc, Purpose::UpInt),
        }
    }

    pub fn keys(&self) -> Result<Keys> {
        keys::check_stdin(self.key_file.as_deref(), files::is_stdio(&self.input))?;
        let mut keys = self.key_file.as_deref().map(Keys::read).transpose()?.unwrap_or_default();
        let (enc, int) = self.purposes();
        keys.add_flag("--kgnb", Name::Gnb, self.kgnb.as_deref())?;
        keys.add_flag("--cipher-key", Name::Algorithm(enc), self.cipher_key.as_deref())?;
        keys.add_flag("--integrity-key", Name::Algorithm(int), self.integrity_key.as_deref())?;
        Ok(keys)
    }

    pub fn security(&self, keys: &Keys) -> Result<Security> {
        let key = |purpose, algorithm: Algorithm, family: &str, flag: &str| {
            keys.find(purpose, algorithm)?.ok_or_else(|| {
                let (name, id) = (Name::Algorithm(purpose).label(), algorithm.id());
                let hint = match &self.key_file {
                    Some(file) => format!("add a line for {name} or K_gNB to {}", file.display()),
                    None => format!("pass --key-file FILE, --kgnb HEX or {flag} HEX"),
                };
                Error::input(format!("{family}{id} needs {name}, which was not given")).hint(hint)
            })
        };
        let (enc, int) = self.purposes();
        let enc = key(enc, self.cipher, "NEA", "--cipher-key")?;
        let integrity = self.integrity.0.map(|algorithm| {
            let key = key(int, algorithm, "NIA", "--integrity-key");
            key.map(|key| Integrity::with_engine(algorithm, &key, self.engine))
        });
        let cipher = Cipher::with_engine(self.cipher, &enc, self.engine);
        let mut security = Security::new(cipher, integrity.transpose()?);
        (security.cipher_from, security.integrity_from) = (self.cipher_from, self.integrity_from);
        Ok(security)
    }
}
