//! Commands about the tool itself: its config, completions and man pages.

use std::borrow::Cow;

use clap::Subcommand;
use fgauth_core::error::{Error, Result};
use serde::Serialize;
use serde_json::Value;

use super::Context;
use crate::cli::args::OutputPath;
use crate::host::files::{self, Access, NewFile};

#[derive(Subcommand)]
pub(super) enum Command {
    /// Look at the config file
    #[command(subcommand)]
    Config(ConfigCommand),
    /// Print completions for a shell
    #[command(
        after_help = "Example:\n  fgauth completions bash > ~/.local/share/bash-completion/completions/fgauth"
    )]
    Completions {
        /// The shell to write them for
        shell: clap_complete::Shell,
    },
    /// Write the man pages
    #[command(after_help = "Example:\n  fgauth man -o ~/.local/share/man/man1")]
    Man {
        /// The directory to write them to
        #[arg(short, long, value_name = "DIR")]
        out: OutputPath,
        /// Replace existing pages
        #[arg(long)]
        force: bool,
    },
}

#[derive(Subcommand)]
pub(super) enum ConfigCommand {
    /// Check the config file, and print what is in force and where it came from
    #[command(after_help = "Example:\n  fgauth config show --config configs/lab.toml")]
    Show,
}

/// The JSON records of these commands and of `demo`.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub(super) enum Record<'a> {
    Config { file: Option<Cow<'a, str>>, chosen_by: Option<&'a str> },
    Setting { key: &'a str, value: &'a Value, line: u64 },
    Man { pages: usize, dir: &'a str },
    Command { command: &'a str },
}

impl Command {
    pub fn run(self, context: &mut Context) -> Result<()> {
        match self {
            Self::Config(ConfigCommand::Show) => super::config::show(context),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut super::parser(), "fgauth", &mut script);
                context.out.raw(&script)
            }
            Self::Man { out, force } => {
                files::create_dir(&out, Access::Public)?;
                let mut root = super::parser().disable_help_subcommand(true);
                root.build();
                let mut pages = Vec::new();
                render_pages(&root, &mut pages)
                    .map_err(|cause| Error::io("write", &out, &cause))?;
                for (name, page) in &pages {
                    NewFile::create(&out.join(name), Access::Public, force)?.finish(page)?;
                }
                let (pages, dir) = (pages.len(), &out.to_string_lossy());
                let text = format_args!("wrote {pages} pages to {dir}");
                context.out.result(&Record::Man { pages, dir }, text)
            }
        }
    }
}

fn render_pages(
    command: &clap::Command,
    pages: &mut Vec<(String, Vec<u8>)>,
) -> std::io::Result<()> {
    // The examples and exit codes get sections of their own, with their lines kept as they are.
    let after = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let man = clap_mangen::Man::new(command.clone().after_help(None)).source("fgauth");
    let mut page = Vec::new();
    man.render(&mut page)?;
    for line in after.lines() {
        let roff = match line.strip_suffix(':').filter(|_| !line.starts_with(' ')) {
            Some(heading) => format!(".SH \"{}\"\n.nf\n", heading.to_uppercase()),
            None => format!(
                "\\&{}\n",
                line.strip_prefix("  ").unwrap_or(line).replace('\\', "\\e").replace('-', "\\-")
            ),
        };
        page.extend(roff.bytes());
    }
    pages.push((man.get_filename(), page));
    command.get_subcommands().try_for_each(|inner| render_pages(inner, pages))
}
