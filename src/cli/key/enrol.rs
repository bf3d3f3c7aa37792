//! `key enrol`.

use std::path::PathBuf;

use clap::Args;
use fgauth_core::error::Result;
use fgauth_core::nr::CellId;
use fgauth_core::sib1::Fingerprint;
use serde::Serialize;

use super::troubles::in_words;
use crate::cli::load;
use crate::cli::output::Output;
use crate::host::text::counted;
use crate::pkg::{ServerAddress, Token};
use crate::service::station;

#[derive(Args)]
pub(in crate::cli) struct Enrol {
    /// The token that `pkg station add` wrote
    #[arg(long, value_name = "TOKEN")]
    token_file: PathBuf,
    /// Where the station keeps its TLS key and the anchor. It is made if it is missing
    #[arg(long, value_name = "DIR")]
    state: PathBuf,
    /// Reach the server here, and not where the token says. Its key has to be the same
    #[arg(long, value_name = "HOST:PORT")]
    server: Option<ServerAddress>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "enrolled")]
struct Record<'a> {
    station: &'a str,
    server: &'a str,
    pkg: Fingerprint,
    cells: &'a [CellId],
}

impl Enrol {
    pub fn run(self, out: &mut Output) -> Result<()> {
        let token = load(&self.token_file, Token::parse)?;
        let server = self.server.as_ref().map_or(&token.server, |server| &server.0);
        let enrolled = station::enrol(&token, server, &self.state)
            .map_err(|trouble| in_words(trouble, server, &self.state))?;
        let (station, pkg, cells) = (&enrolled.name, enrolled.pkg, &enrolled.cells);
        out.result(
            &Record { station, server, pkg, cells },
            format_args!("enrolled {station} with PKG {pkg}, for {}", counted(cells.len(), "cell")),
        )
    }
}
