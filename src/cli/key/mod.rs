//! `fgauth key`.

mod delivery;
mod enrol;
mod entries;
mod extract;
mod network;
mod renew;
mod show;
mod split;
mod troubles;

use std::path::Path;

use clap::Subcommand;
use fgauth_core::duration::Span;
use fgauth_core::error::Result;
use fgauth_core::nr::CellId;
use fgauth_core::sib1::Fingerprint;
use fgauth_core::sib1::keyfile::Issued;
use serde::Serialize;

use super::Context;
use super::output::Output;
use crate::Timestamp;

#[derive(Subcommand)]
pub(super) enum Command {
    /// Issue a key to one cell, or to every cell of a network
    #[command(after_help = "Examples:
  fgauth key extract --pkg pkg --cell 0x0000019b0 -o cell.key
  fgauth key extract --pkg pkg --cell 0x0000019b0 --request cell.request -o cell.response
  fgauth key extract --pkg pkg --cells cells.csv --out-dir keys --quiet")]
    Extract(Box<extract::Extract>),
    /// At the base station: ask for a key that the PKG will never see
    #[command(after_help = "Example:\n  fgauth key request --cell 0x0000019b0 --secret \
                            cell.secret -o cell.request")]
    Request(split::Request),
    /// At the base station: turn the PKG's response into the key, and check it
    #[command(after_help = "Example:\n  fgauth key complete cell.response --secret cell.secret \
                            --trust anchor.toml -o cell.key")]
    Complete(split::Complete),
    /// At the base station: join a PKG's key service with a token
    #[command(after_help = "Example:\n  fgauth key enrol --token-file north.token --state state")]
    Enrol(enrol::Enrol),
    /// At the base station: fetch a fresh key for each cell from the key service
    #[command(after_help = "Examples:
  fgauth key renew --state state --out-dir keys
  fgauth key renew --state state --out-dir keys --follow --metrics fgauth.prom")]
    Renew(renew::Renew),
    /// Describe a key, request, response, token, anchor, endorsement or list, without its secrets
    #[command(after_help = "Examples:
  fgauth key show cell.key --trust anchor.toml
  fgauth key show anchor.toml")]
    Show(show::Show),
}

impl Command {
    pub fn run(self, context: &mut Context) -> Result<()> {
        match self {
            Self::Extract(command) => command.run(context),
            Self::Request(command) => command.run(&mut context.out),
            Self::Complete(command) => command.run(&mut context.out),
            Self::Enrol(command) => command.run(&mut context.out),
            Self::Renew(command) => command.run(&mut context.out),
            Self::Show(command) => command.run(&mut context.out),
        }
    }
}

/// The public side of a key or a response.
#[derive(Serialize)]
#[serde(tag = "type", rename = "key")]
struct KeyRecord {
    cell: CellId,
    seq: u32,
    expiry: Timestamp,
    key_id: u8,
    pkg: Fingerprint,
    window: Option<Span>,
    pci: Option<u16>,
    ssb_arfcn: Option<u32>,
    /// For a response, the request that it answers.
    request: Option<Fingerprint>,
    file: String,
}

impl KeyRecord {
    fn new(issued: &Issued, file: &Path) -> Self {
        let (name, defaults) = (issued.name(), issued.defaults());
        Self {
            cell: name.cell,
            seq: name.seq,
            expiry: name.expires(),
            key_id: name.key_id,
            pkg: issued.issuer().fingerprint,
            window: defaults.window.map(Span),
            pci: defaults.radio.map(|radio| radio.pci()),
            ssb_arfcn: defaults.radio.map(|radio| radio.ssb_arfcn()),
            request: if let Issued::Response(response) = issued {
                Some(Fingerprint::of_request(name.cell, &response.request))
            } else {
                None
            },
            file: file.to_string_lossy().into(),
        }
    }

    fn print(&self, out: &mut Output) -> Result<()> {
        let Self { cell, seq, expiry, file, .. } = self;
        let what = self
            .request
            .map_or(String::new(), |request| format!("the response to request {request}: "));
        out.result(
            self,
            format_args!("{what}key {seq} of cell {cell}, until {expiry}, is in {file}"),
        )
    }
}
