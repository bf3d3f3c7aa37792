//! `sib1 relay guard`.

use std::sync::Arc;
use std::time::Duration;

use clap::Args;
use fgauth_core::duration::parse_duration;
use fgauth_core::error::{Error, ParseError, Result};
use fgauth_core::sib1::verifier::Part;

use super::RelayArgs;
use crate::Timestamp;
use crate::cli::output::Output;
use crate::cli::sib1::judging::{JudgingArgs, Offset};
use crate::cli::{now, parse_time};
use crate::service::relay::{self, Rules};
use crate::service::trust::TrustFiles;

#[derive(Args)]
pub(in crate::cli) struct Guard {
    #[command(flatten)]
    relay: RelayArgs,
    #[command(flatten)]
    judging: JudgingArgs,
    /// Refuse a cell once it has sent no SIB1 for this long. UERANSIM sends one every 10s
    #[arg(long, value_name = "DURATION", default_value = "25s", value_parser = parse_silence)]
    silence: Duration,
    /// Refuse every cell while an anchor or list is damaged, missing, rolled back or overdue
    /// [default: warn, and go by the last good one]
    #[arg(long)]
    strict_trust: bool,
    /// Take this as the time of every SIB1, to play recorded ones back
    #[arg(long, value_name = "TIME", value_parser = parse_time, conflicts_with = "clock_offset")]
    at: Option<Timestamp>,
    /// Add this to the clock, such as 2s or -1h
    #[arg(long, value_name = "DURATION", allow_hyphen_values = true)]
    clock_offset: Option<Offset>,
}

fn parse_silence(text: &str) -> std::result::Result<Duration, ParseError> {
    const LONGEST: Duration = Duration::from_secs(3600);
    match parse_duration(text)? {
        span if span.is_zero() || span > LONGEST => {
            Err(ParseError::new("it has to be over 0s, and 1h at most"))
        }
        span => Ok(span),
    }
}

impl Guard {
    pub fn run(self, out: &mut Output) -> Result<()> {
        let (routes, policy) = (self.relay.routes()?, self.judging.policy());
        if policy.require.contains(&Part::Radio) {
            return Err(Error::input("UERANSIM has no PCI or ARFCN, so no signed cell would pass")
                .hint("leave radio out of --require"));
        }
        let files = TrustFiles::open(&self.judging.paths())?;
        if self.at.is_some() {
            out.warn("--at stops the clock, so a SIB1 of that time passes however late it comes");
        }
        let (at, offset) = (self.at, self.clock_offset.map_or(0, |offset| offset.0));
        let clock = move || at.unwrap_or_else(|| Timestamp::from_nanos(now().nanos() + offset));
        let (silence, strict_trust) = (self.silence, self.strict_trust);
        let rules = Rules { options: self.judging.options(), policy, silence, strict_trust };
        let guard = relay::Guard::new(files, rules, routes.len());
        self.relay.serve(&routes, Arc::new(clock), || guard, out)
    }
}
