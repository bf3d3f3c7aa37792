//! `fgauth pdcp`: the NEA and NIA algorithms, their keys, and streams of PDCP PDUs.

mod bearer;
mod derive;
mod diagnose;
mod keys;
mod lines;
mod message;
mod protect;
mod unprotect;
mod values;
mod wireshark;

use clap::Subcommand;
use fgauth_core::error::Result;

use super::Context;

#[derive(Subcommand)]
pub(super) enum Command {
    /// Compute or check the MAC-I of one message
    ///
    /// For a PDCP PDU, the message is the header and the deciphered payload, without the MAC-I.
    #[command(after_help = "Examples:
  fgauth pdcp mac --alg nia2 --key-file int.key --count 3 --bearer 0 --direction dl 0003220810
  fgauth pdcp mac --alg nia2 --key-file int.key --count 3 --bearer 0 --direction dl \\
      --expect baa9b030 0003220810")]
    Mac(message::Mac),
    /// Cipher or decipher one message
    #[command(after_help = "Example:
  xxd -p payload.bin | fgauth pdcp cipher --alg nea3 --key-file enc.key \\
      --count 0x398a59b4 --bearer 21 --direction ul -")]
    Cipher(message::Cipher),
    /// Derive the algorithm keys from K_gNB or K_AMF, and print them
    #[command(after_help = "Examples:
  fgauth pdcp derive --key-file kgnb.txt --cipher nea2 --integrity nia2 -o ue.keys
  fgauth pdcp derive --key-file kgnb.txt --integrity nia2 --only rrc-int")]
    Derive(derive::Derive),
    /// Turn SDUs into protected PDUs, one line of hex each
    ///
    /// Never use a COUNT twice with the same keys, bearer and direction. To go on from an earlier
    /// run, pass the next COUNT that it reported to --count.
    #[command(after_help = "Example:
  fgauth pdcp protect sdus.txt --drb 1 --sn-bits 18 --direction dl \\
      --cipher nea2 --integrity nia2 --key-file ue.keys --pcap drb1.pcap > pdus.txt")]
    Protect(protect::Protect),
    /// Decipher and check PDUs, one line of hex each, and print their SDUs
    ///
    /// A PDU that is forged, replayed or malformed is reported with its line and gives no SDU.
    #[command(after_help = "Examples:
  fgauth pdcp unprotect pdus.txt --drb 1 --sn-bits 18 --direction dl \\
      --cipher nea2 --integrity nia2 --key-file ue.keys
  fgauth pdcp unprotect srb1.txt --srb 1 --direction dl --integrity-from 3 --cipher-from 4 \\
      --cipher nea2 --integrity nia2 --key-file kgnb.txt --json")]
    Unprotect(unprotect::Unprotect),
}

/// The JSON records, but for those of `unprotect`.
#[derive(serde::Serialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
enum Record<'a> {
    Mac { alg: &'a str, bits: usize, mac: &'a str, matches: Option<bool> },
    Cipher { alg: &'a str, bits: usize, output: &'a str },
    AlgorithmKey { name: &'a str, alg: &'a str, key: &'a str },
    KeyFile { file: &'a str, keys: usize },
    Pdu { line: u64, count: u32, sn: u32, pdu: &'a str },
    Summary { file: &'a str, pdus: u64, errors: u64, next_count: Option<u32> },
}

impl Command {
    pub fn run(self, Context { out, .. }: &mut Context) -> Result<()> {
        match self {
            Self::Mac(command) => command.run(out),
            Self::Cipher(command) => command.run(out),
            Self::Derive(command) => command.run(out),
            Self::Protect(command) => command.run(out),
            Self::Unprotect(command) => command.run(out),
        }
    }
}
