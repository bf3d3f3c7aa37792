//! `suci deconceal`.

use clap::Args;
use fgauth_core::error::Result;

use super::failure::Failure;
use super::lines::{self, Answer, Sought, Threads};
use super::opener::PrivateKeys;
use super::record::{Line, SuciRecord};
use super::remarks::Remark;
use crate::cli::Context;
use crate::host::text::{json_text, printable};
use crate::suci::Suci;

#[derive(Args)]
pub(in crate::cli) struct Deconceal {
    /// suci-..., a NAI, NAS in hex, or a line of a log; `-` reads one a line from stdin
    #[arg(required = true, value_name = "SUCI")]
    sucis: Vec<String>,
    #[command(flatten)]
    keys: PrivateKeys,
    /// How many digits the MNC has, where a NAI's realm leaves that open
    #[arg(long, value_name = "2|3", value_parser = super::parse_mnc_len)]
    mnc_len: Option<u8>,
    #[command(flatten)]
    threads: Threads,
}

impl Deconceal {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let opener = self.keys.load(context, lines::names_stdin(&self.sucis))?;
        let json = context.out.json;
        self.threads.answer(&mut context.out, &self.sucis, Sought::Suci, None, &|text, line| {
            let mut suci = text.parse::<Suci>().map_err(Failure::suci)?.with_mnc_len(self.mnc_len);
            let supi = opener.open(&suci)?;
            let text = if json {
                // The MSIN may have settled the length of the MNC.
                suci.home = supi.home().clone();
                let text = super::usual_text(&suci);
                json_text(&SuciRecord::new(Line { line }, &suci, &text, Some(&supi), ()))
            } else {
                printable(&supi.to_string()).into()
            };
            let mut remarks = Remark::on(&suci, Some(&supi));
            remarks.extend(Remark::on_mnc_len(&suci, self.mnc_len));
            Ok(Answer { text, remarks })
        })
    }
}
