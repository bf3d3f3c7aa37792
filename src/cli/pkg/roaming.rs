//! `pkg endorse`.

use std::path::PathBuf;

use clap::Args;
use fgauth_core::error::{Error, Result};
use fgauth_core::nr::Plmn;
use fgauth_core::sib1::trust::{ENDORSEMENT, Endorsement};
use fgauth_core::sib1::{Anchor, Fingerprint};
use fgauth_core::text::joined;

use super::events::describe;
use super::report::{endorsement_record, event_record};
use super::{PUBLISH, distinct};
use crate::Timestamp;
use crate::cli::args::OutputPath;
use crate::cli::destination::Destination;
use crate::cli::output::Output;
use crate::cli::unlock::PkgArgs;
use crate::cli::{input, load, now, parse_deadline, parse_time};
use crate::host::files::Access;

#[derive(Args)]
pub(in crate::cli) struct Endorse {
    #[command(flatten)]
    at: PkgArgs,
    /// The partner's anchor
    #[arg(value_name = "PARTNER_ANCHOR")]
    partner: PathBuf,
    /// Refuse the anchor unless it has this fingerprint, which the partner gave you another way
    #[arg(long, value_name = "HEX")]
    fingerprint: Option<Fingerprint>,
    /// The partner's networks to vouch for
    #[arg(long, num_args = 1.., value_delimiter = ',', required_unless_present = "withdraw")]
    plmn: Vec<Plmn>,
    /// When the endorsement ends: a time, or a duration from now
    #[arg(long, value_name = "TIME", value_parser = parse_deadline, required_unless_present = "withdraw")]
    until: Option<Timestamp>,
    /// The file to write, which verifiers pass to --trust
    #[arg(short, long, value_name = "FILE", required_unless_present = "withdraw")]
    out: Option<OutputPath>,
    /// Replace an existing file
    #[arg(long)]
    force: bool,
    /// Take back every endorsement of this partner so far, whatever its networks
    #[arg(long, conflicts_with = "out")]
    withdraw: bool,
    /// From when the withdrawal holds [default: now]
    #[arg(long, value_name = "TIME", value_parser = parse_time, conflicts_with = "out")]
    since: Option<Timestamp>,
}

impl Endorse {
    pub fn run(self, out: &mut Output) -> Result<()> {
        let partner = load(&self.partner, Anchor::parse)?;
        let found = partner.fingerprint();
        if let Some(expected) = self.fingerprint.filter(|expected| *expected != found) {
            let file = input::name(&self.partner);
            return Err(Error::refused(format!(
                "{file} has fingerprint {found}, not {expected}; nothing was changed"
            ))
            .hint("ask the partner for its anchor again, and confirm its fingerprint"));
        }
        let (Some(path), Some(until)) = (self.out, self.until) else {
            let since = self.since.unwrap_or(now().whole_millis());
            let event = self.at.unlock()?.withdraw(&partner, since, now())?;
            out.result(&event_record(&event), describe(&event))?;
            super::warn_if_future(out, since, "the endorsements hold until then");
            out.note(PUBLISH);
            return Ok(());
        };
        let to = Destination { out: path, force: self.force };
        let mut draft = super::contested(&to, out, Access::Public)?;
        let made = self.at.unlock()?.endorse(partner, distinct(self.plmn), until, now())?;
        draft.file.write(made.to_text().as_bytes())?;
        let read = |file: &[u8]| Endorsement::parse(&ENDORSEMENT.decode(file)?);
        let is_newer =
            |theirs: Endorsement| theirs.home == made.home && theirs.serial > made.serial;
        if !draft.commit_unless(|path| load(path, read).is_ok_and(is_newer))? {
            return super::overtaken(out, &to, "endorsement");
        }
        let partner = made.partner.fingerprint();
        out.result(
            &endorsement_record(&made, &to.out),
            format_args!(
                "endorsed {partner} for {} until {until}, in {}",
                joined(&made.plmns, ", "),
                to.name()
            ),
        )
    }
}
