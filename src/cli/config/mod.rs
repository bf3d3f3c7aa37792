//! The config file. A key is a long flag's name in its command's table.
//!
//! The file is checked against the parser, and its keys join the command line as flags. So a
//! command has one set of options, and no setting is defined twice.

mod load;
mod show;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Command};
use fgauth_core::error::Result;

pub(super) use self::show::show;
use super::key_name::KeyName;
use crate::pkg::Policy;

/// Keys that may stand once at the top, for every command that has the flag.
const TOP_LEVEL: [&str; 2] = ["pkg", "passphrase-file"];

/// One key of the file.
pub(super) struct Setting {
    /// The dotted name of its table, empty at the top.
    pub table: String,
    pub key: String,
    pub line: u64,
    /// With paths resolved and a secret masked.
    pub shown: serde_json::Value,
    /// The same as command-line arguments.
    arguments: Vec<OsString>,
    /// Whether the command that runs was given those.
    in_force: bool,
}

#[derive(Default)]
pub(super) struct Config {
    /// The file, and what chose it.
    pub origin: Option<(PathBuf, &'static str)>,
    pub settings: Vec<Setting>,
    policy: Policy,
    /// The keys of `[suci.keys]`, in order of id.
    pub key_ring: Vec<KeyName>,
}

impl Config {
    /// The limits on what a PKG issues.
    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// Whether the value of this flag came from the file, and not from the command line.
    pub fn gave(&self, key: &str) -> bool {
        self.settings.iter().any(|setting| setting.in_force && setting.key == key)
    }

    /// A path from the file: relative to the file's directory, or to the home directory after `~/`.
    pub fn resolve(&self, path: &Path) -> PathBuf {
        match (path.strip_prefix("~").ok().zip(std::env::home_dir()), &self.origin) {
            (Some((rest, home)), _) => home.join(rest),
            (None, Some((file, _))) if !crate::host::files::is_stdio(path) => {
                file.with_file_name("").join(path)
            }
            _ => path.into(),
        }
    }
}

/// The file to read, and what chose it. The working directory has no say, since a config names
/// whom to trust.
fn locate(given: &ArgMatches) -> Option<(PathBuf, &'static str)> {
    let variable =
        |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    if on_command_line(given, "no_config") {
        return None;
    }
    if let Ok(Some(file)) = given.try_get_one::<PathBuf>("config") {
        return Some((file.clone(), "--config"));
    }
    if let Some(file) = variable("FGAUTH_CONFIG") {
        return Some((file, "FGAUTH_CONFIG"));
    }
    let directory =
        [variable("XDG_CONFIG_HOME"), std::env::home_dir().map(|home| home.join(".config"))];
    let file =
        directory.into_iter().flatten().find(|path| path.is_absolute())?.join("fgauth/config.toml");
    file.exists().then_some((file, "the user's config directory"))
}

fn on_command_line(given: &ArgMatches, id: &str) -> bool {
    given.value_source(id) == Some(ValueSource::CommandLine)
}

/// Whether two options exclude each other.
fn exclusive(command: &Command, a: &Arg, b: &Arg) -> bool {
    let conflicts = |a, b: &Arg| command.get_arg_conflicts_with(a).contains(&b);
    let alternatives = command.get_groups().any(|group| {
        !group.clone().is_multiple()
            && [a, b].iter().all(|arg| group.get_args().any(|id| id == arg.get_id()))
    });
    a == b || alternatives || conflicts(a, b) || conflicts(b, a)
}

/// Loads the config and adds its keys to `arguments`.
///
/// A key gives way to its own flag and to any flag that excludes it, and a key at the top gives
/// way in the same manner to the command's table.
pub(super) fn merge(arguments: &mut Vec<OsString>) -> Result<Config> {
    let mut root = super::parser().ignore_errors(true);
    // What fails even so is a request for help, which needs no config.
    let Ok(matches) = root.try_get_matches_from_mut(&*arguments) else {
        return Ok(Config::default());
    };
    let Some(origin) = locate(&matches) else { return Ok(Config::default()) };
    root.build();
    let mut config = load::load(origin, &root)?;

    let (mut command, mut given, mut path) = (&root, &matches, Vec::new());
    while let Some((name, inner)) = given.subcommand() {
        let Some(subcommand) = command.find_subcommand(name) else { break };
        (command, given) = (subcommand, inner);
        path.push(name);
    }
    let mut in_force: Vec<_> = command
        .get_arguments()
        .filter(|arg| on_command_line(given, arg.get_id().as_str()))
        .collect();
    let mut added = Vec::new();
    for table in [path.join("."), String::new()] {
        let stronger = in_force.clone();
        // The table's `force` is for the table's `out`, and not for a file that the user names.
        let redirected = stronger.iter().any(|arg| arg.get_long() == Some("out"))
            && config.settings.iter().any(|setting| setting.table == table && setting.key == "out");
        for setting in config.settings.iter_mut().filter(|setting| setting.table == table) {
            let option = command.get_arguments().find(|arg| arg.get_long() == Some(&setting.key));
            let Some(option) = option else { continue };
            let gives_way = stronger.iter().any(|other| exclusive(command, option, other))
                || (redirected && setting.key == "force");
            if !gives_way && !setting.arguments.is_empty() {
                added.append(&mut setting.arguments);
                setting.in_force = true;
                in_force.push(option);
            }
        }
    }
    // Right after the command's name, where no flag of the user's can be waiting for a value.
    let mut names = path.iter().peekable();
    let after_name = arguments
        .iter()
        .position(|word| names.next_if(|name| word == **name).is_some() && names.peek().is_none());
    let at = after_name.map_or(arguments.len(), |name| name + 1);
    arguments.splice(at..at, added);
    Ok(config)
}
