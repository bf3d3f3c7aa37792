//! `pkg archive`.

use clap::Args;
use fgauth_core::error::Result;

use super::Report;
use crate::Timestamp;
use crate::cli::destination::Destination;
use crate::cli::output::Output;
use crate::cli::unlock::PkgArgs;
use crate::cli::{now, parse_time};
use crate::host::files::Access;
use crate::host::text::counted;

#[derive(Args)]
pub(in crate::cli) struct Archive {
    #[command(flatten)]
    at: PkgArgs,
    #[command(flatten)]
    to: Destination,
    /// Move only the keys that expired before this time
    #[arg(long, value_name = "TIME", default_value = "now", value_parser = parse_time)]
    before: Timestamp,
}

impl Archive {
    pub fn run(self, out: &mut Output) -> Result<()> {
        let file = super::contested(&self.to, out, Access::Secret)?;
        let keys = self.at.unlock()?.archive(file, self.before, now())?;
        let record =
            Report::Archive { file: (keys > 0).then(|| self.to.out.to_string_lossy()), keys };
        match keys {
            0 => out.result(&record, "no record is old enough, so no archive was written"),
            _ => out.result(
                &record,
                format_args!("moved the records of {} to {}", counted(keys, "key"), self.to.name()),
            ),
        }
    }
}
