//! `fgauth attach`: UEs, followed through captures of their attach.

mod audit;
mod deciphered;
mod html;
mod inputs;
mod record;
mod text;
mod totals;
mod words;

use clap::Subcommand;
use fgauth_core::error::Result;

use super::Context;

#[derive(Subcommand)]
pub(super) enum Command {
    /// Say who was exposed and what was protected, and check every MAC
    ///
    /// Give all the captures of one run: NGAP, F1AP, MAC-NR, pdcp-nr or UERANSIM's RLS. NGAP holds
    /// the key to PDCP's MAC-Is. With --sims, NAS is checked too, and no NGAP is needed.
    ///
    /// A bad MAC makes the exit status 1. Findings and unchecked MACs do so only under --strict.
    #[command(after_help = "Examples:
  fgauth attach audit gnb_ngap.pcap gnb_mac.pcap
  fgauth attach audit n2.pcap --sims sims.csv --deciphered clear.pcapng
  fgauth attach audit n2.pcap --sims sims.csv --key 1=hn.pem --report attach.html")]
    Audit(audit::Options),
}

impl Command {
    pub fn run(self, context: &mut Context) -> Result<()> {
        match self {
            Self::Audit(command) => command.run(context),
        }
    }
}
