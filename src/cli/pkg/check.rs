//! `pkg check`.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use fgauth_core::duration::{Span, parse_duration};
use fgauth_core::error::Result;
use serde::Serialize;

use crate::Timestamp;
use crate::cli::now;
use crate::cli::output::{Output, Status};
use crate::cli::unlock::PkgArgs;
use crate::host::text::counted;
use crate::pkg::{Backup, State};

#[derive(Args)]
pub(in crate::cli) struct Check {
    /// The PKG's directory
    #[arg(long, value_name = "DIR", required_unless_present = "backup")]
    pkg: Option<PathBuf>,
    /// Read the PKG's passphrase from FILE, if one is needed, and do not ask for it
    #[arg(long, value_name = "FILE")]
    passphrase_file: Option<PathBuf>,
    /// Check this backup, which is left as it is, and not the PKG
    #[arg(long, value_name = "FILE")]
    backup: Option<PathBuf>,
    /// Fail unless there is a PKG key to issue from for this long
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    expires_within: Option<Duration>,
    /// Check nothing but that, which takes no passphrase
    #[arg(long, requires = "expires_within", conflicts_with = "archive")]
    expiry_only: bool,
    /// Also check this archive
    #[arg(long, value_name = "FILE", num_args = 1..)]
    archive: Vec<PathBuf>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "check")]
struct Checked {
    ok: bool,
    problems: Vec<String>,
    records: Option<u64>,
    head: Option<Head>,
    covered_until: Option<Timestamp>,
}

#[derive(Serialize)]
struct Head {
    record: i64,
    mac: String,
}

fn warn_of_lists(out: &mut Output, state: &State) {
    let publish = "run `fgauth pkg revocations`";
    if let Some((number, due)) = state.last_list.filter(|(_, due)| *due < now()) {
        out.warn(format_args!(
            "revocation list {number} is overdue: the next was due at {due}; {publish}"
        ));
    }
    if let Some(time) = state.unpublished_since {
        out.warn(format_args!(
            "a revocation made at {time} is unpublished: no list follows it; {publish}"
        ));
    }
}

impl Check {
    pub fn run(self, out: &mut Output) -> Result<()> {
        let place = self.backup.clone().or(self.pkg.clone()).expect("the parser demands one");
        let at = PkgArgs { pkg: place, passphrase_file: self.passphrase_file.clone() };
        let pkg =
            if self.backup.is_some() { Backup::open(&at.pkg)?.into_pkg() } else { at.open()? };
        let (mut problems, state, chain) = if self.expiry_only {
            (Vec::new(), pkg.overview()?.state, None)
        } else {
            let pkg = at.unseal(pkg)?;
            let mut audit = pkg.check()?;
            for path in &self.archive {
                audit.problems.extend(
                    pkg.check_archive(path)?
                        .map(|problem| format!("{}: {problem}", path.display())),
                );
            }
            (audit.problems, audit.state, Some((audit.records, audit.head)))
        };
        if !self.expiry_only && self.backup.is_none() && problems.is_empty() {
            warn_of_lists(out, &state);
        }
        let covered_until = state.covered_until(now());
        problems.extend(self.check_expiry(out, &state, covered_until));
        if !problems.is_empty() {
            out.raise(Status::No);
        }
        if out.json {
            let (records, head) = chain.unzip();
            let (ok, head) = (problems.is_empty(), head.map(|(record, mac)| Head { record, mac }));
            return out.record(&Checked { ok, problems, records, head, covered_until });
        }
        problems.iter().try_for_each(|problem| out.line(format_args!("problem: {problem}")))?;
        if let Some((records, (n, mac))) = chain.filter(|_| problems.is_empty()) {
            out.line(format_args!(
                "the ledger is intact: {}, ending with number {n}, MAC {mac}",
                counted(records, "record")
            ))?;
        }
        covered_until.filter(|_| problems.is_empty()).map_or(Ok(()), |end| {
            out.line(format_args!("there is a PKG key to issue from until {end}"))
        })
    }

    fn check_expiry(
        &self,
        out: &mut Output,
        state: &State,
        covered_until: Option<Timestamp>,
    ) -> Option<String> {
        let (now, rotate) = (now(), "run `fgauth pkg rotate`");
        let Some(within) = self.expires_within else {
            if covered_until.is_none() {
                out.warn(format_args!("no PKG key is in force; {rotate}"));
            } else {
                super::warn_of_gaps(out, state);
            }
            return None;
        };
        let live = || {
            state
                .endorsements
                .iter()
                .filter(|endorsed| endorsed.until > now && !state.is_withdrawn(endorsed))
        };
        for ending in live().filter(|ending| {
            live().all(|other| other.partner != ending.partner || other.until < now + within)
        }) {
            out.warn(format_args!(
                "the endorsement of {} ends at {}",
                ending.partner.fingerprint(),
                ending.until
            ));
        }
        match covered_until {
            None => Some(format!("no PKG key is in force; {rotate}")),
            Some(end) => (end < now + within).then(|| {
                format!(
                    "the PKG key expires at {end}, within {}, and no other takes over then; \
                     {rotate}",
                    Span(within)
                )
            }),
        }
    }
}
