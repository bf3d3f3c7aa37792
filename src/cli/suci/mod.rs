//! `fgauth suci`: subscriber identities, and the home network's keys.

mod cards;
mod compare;
mod conceal;
mod configs;
mod contents;
mod deconceal;
mod export;
mod failure;
mod inspect;
mod keygen;
mod keys;
mod lines;
mod listed;
mod log;
pub(super) mod opener;
mod peers;
mod record;
mod remarks;
mod rotation;
mod scan;

use clap::Subcommand;
use fgauth_core::error::Result;

use super::Context;
use crate::suci::{Form, Scheme, Suci};

#[derive(Subcommand)]
pub(super) enum Command {
    /// Make a key pair for the home network
    #[command(after_help = "Example:\n  fgauth suci keygen --scheme a -o hn.pem --public hn.pub")]
    Keygen(keygen::Keygen),
    /// Turn SUPIs into SUCIs
    #[command(after_help = "Examples:
  fgauth suci conceal imsi-001010123456789 --mnc-len 2 --key 1=hn.pub
  fgauth suci conceal nai-ada@example.com --key 1=hn.pub --format nai
  fgauth suci conceal - --mnc-len 2 --null --format nas < imsis.txt")]
    Conceal(conceal::Conceal),
    /// Turn SUCIs in any form into SUPIs
    #[command(after_help = "Examples:
  fgauth suci deconceal suci-0-001-01-0-0-0-0123456789
  fgauth suci deconceal - --key 1=hn.pem --key 2=old.pem < sucis.txt
  fgauth suci deconceal - --key /etc/open5gs/udm.yaml < amf.log")]
    Deconceal(deconceal::Deconceal),
    /// Print keys as a core, a UE simulator or a card wants them
    #[command(after_help = "Examples:
  fgauth suci export --key 1=hn.pem --for open5gs --out-dir hnet
  fgauth suci export --key 1=hn.pem --for ueransim
  fgauth suci export --key 1=a.pub --key 2=b.pub --for pysim")]
    Export(export::Export),
    /// Explain SUCIs, keys and card files, and say whether two keys match
    #[command(after_help = "Examples:
  fgauth suci inspect 0172241071ff000000012080f6
  fgauth suci inspect hn.pem hn.pub")]
    Inspect(inspect::Inspect),
    /// List the SUCIs in captures and logs, and flag subscribers who use the null scheme
    #[command(after_help = "Examples:
  fgauth suci scan n2.pcap --key 1=hn.pem
  fgauth suci scan amf.log --key udmcfg.yaml")]
    Scan(scan::Scan),
}

impl Command {
    pub fn run(self, context: &mut Context) -> Result<()> {
        match self {
            Self::Keygen(command) => command.run(context),
            Self::Conceal(command) => command.run(context),
            Self::Deconceal(command) => command.run(context),
            Self::Export(command) => command.run(context),
            Self::Inspect(command) => command.run(context),
            Self::Scan(command) => command.run(context),
        }
    }
}

fn parse_mnc_len(text: &str) -> std::result::Result<u8, &'static str> {
    text.parse().ok().filter(|length| matches!(length, 2 | 3)).ok_or("an MNC has 2 or 3 digits")
}

/// A SUCI as `suci-...`, or as the NAI that it came in if its MNC length is open.
pub(super) fn usual_text(suci: &Suci) -> String {
    suci.to_text(Form::Sbi).or_else(|_| suci.to_text(Form::Nai)).unwrap_or_default()
}

/// A scheme for people, known or not.
pub(super) fn scheme_title(id: u8) -> String {
    Scheme::from_id(id)
        .map_or_else(|| format!("unassigned scheme {id}"), |scheme| scheme.to_string())
}
