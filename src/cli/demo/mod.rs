//! `fgauth demo`: the real commands, run on files of its own.

mod live;
mod radio;
mod recorded;
mod stage;

use std::path::PathBuf;

use clap::{Args, Parser};
use fgauth_core::error::{Error, Result};

use super::config::Config;
use super::meta::Record;
use super::output::{GOOD, Output, Status};
use super::{Cli, Context, Global, interrupt};
use crate::host::files::{self, Access};

#[derive(Args)]
pub(super) struct Demo {
    /// Work in this new or empty directory, and leave the files there
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// Run the whole system on loopback, with a simulated radio: key server, cell, phone and monitor
    #[arg(long)]
    live: bool,
}

impl Demo {
    pub fn run(self, Context { out, .. }: &mut Context) -> Result<()> {
        // So that the scratch directory is removed whatever happens.
        interrupt::defer();
        let scratch;
        let dir = match &self.keep {
            Some(dir) if dir.read_dir().is_ok_and(|mut entries| entries.next().is_some()) => {
                return Err(Error::input(format!("{} is not empty", dir.display()))
                    .hint("name a new directory"));
            }
            Some(dir) => files::create_dir(dir, Access::Public).map(|()| dir.as_path())?,
            None => {
                scratch = tempfile::tempdir().map_err(|cause| {
                    Error::io("write in", &std::env::temp_dir(), &cause).hint("pass --keep DIR")
                })?;
                scratch.path()
            }
        };
        // So that the commands that are shown are exactly the ones that are run.
        std::env::set_current_dir(dir).map_err(|cause| Error::io("enter", dir, &cause))?;

        let files = match self.keep {
            Some(dir) => format!("The files are in {}", dir.display()),
            None if self.live => "`fgauth demo --live --keep DIR` leaves the files".into(),
            None => "`fgauth demo --keep DIR` leaves the files".into(),
        };
        if self.live { live::run(out, &files) } else { recorded::run(out, &files) }
    }
}

fn say(out: &mut Output, text: &str) -> Result<()> {
    if out.json {
        return Ok(());
    }
    out.styled(GOOD, format_args!("# {text}"))?;
    out.line("")
}

fn show(out: &mut Output, command: &str) -> Result<()> {
    out.result(&Record::Command { command }, format_args!("$ {command}"))?;
    out.flush()
}

fn check_interrupt() -> Result<()> {
    if interrupt::requested() {
        return Err(Error::input(format!("{} stopped the demo", interrupt::name())));
    }
    Ok(())
}

/// Shows a command and runs it, with no config.
fn step(out: &mut Output, arguments: &str, expected: Status) -> Result<()> {
    let command = format!("fgauth {arguments}");
    show(out, &command)?;
    let cli = Cli::try_parse_from(command.split(' ')).map_err(Error::input)?;
    let mut context = Context {
        out: Output::new(&Global { json: out.json, ..Global::default() }),
        config: Config::default(),
    };
    let result = cli.command.run(&mut context);
    let status = context.out.finish(result);
    out.text("")?;
    // If it was the pipe that closed, this is where we find out.
    out.flush()?;
    check_interrupt()?;
    if status != expected {
        let (status, expected) = (status as u8, expected as u8);
        return Err(Error::input(format!("`{command}` exited with {status}, not {expected}")));
    }
    Ok(())
}
