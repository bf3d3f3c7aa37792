//! Reads the config file and checks every key against the parser.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{Arg, ArgAction, Command};
use fgauth_core::error::{Error, Result};
use fgauth_core::text::{line_of, line_of_error};
use serde::de::DeserializeOwned;
use serde_json::Value;
use toml::de::{DeTable, DeValue, ValueDeserializer};

use super::{Config, SECTIONS, Setting, TOP_LEVEL};
use crate::cli::args::{OutputPath, SecretText, takes};
use crate::host::spelling::nearest;

/// Enough to list 250,000 cells. Parsed, a byte of TOML takes up to about 200.
const MAX_BYTES: u64 = 4 << 20;

/// Flags that make no sense in the file.
const NOT_KEYS: [&str; 4] = ["help", "version", "config", "no-config"];

pub(super) fn load(origin: (PathBuf, &'static str), root: &Command) -> Result<Config> {
    let mut text = crate::host::files::read_text(&origin.0, MAX_BYTES)?;
    rename_top_pkg(&mut text);
    let mut config = Config { origin: Some(origin), settings: Vec::new(), text };
    // First, so that the keys of a data table are few by the time that their lines are counted.
    SECTIONS.iter().try_for_each(|section| (section.check)(&config))?;
    let mut settings = Vec::new();
    read_table(&config, &parse(&config)?, "", root, &mut settings)?;
    settings.sort_by_key(|setting| setting.line);
    config.settings = settings;
    Ok(config)
}

/// What `pkg` at the top is called while the file is parsed. It is as long, so lines stay in place.
const TOP_PKG: &str = "p-g";

/// In TOML, `pkg = "dir"` at the top rules out a table `[pkg.setup]`. People write both all the
/// same, so the key gets out of the table's way.
fn rename_top_pkg(text: &mut String) {
    let mut start = 0;
    for line in text.split_inclusive('\n').take_while(|line| !line.trim_start().starts_with('[')) {
        let value = line
            .trim_start()
            .strip_prefix("pkg")
            .and_then(|rest| rest.trim_start().strip_prefix('='));
        if value.is_some_and(|value| value.trim_start().starts_with(['"', '\''])) {
            let at = start + line.len() - line.trim_start().len();
            return text.replace_range(at..at + TOP_PKG.len(), TOP_PKG);
        }
        start += line.len();
    }
}

fn toml_error(config: &Config, error: &toml::de::Error) -> Error {
    config.error(line_of_error(&config.text, error), error.message())
}

fn parse(config: &Config) -> Result<DeTable<'_>> {
    let hint = "a config is TOML: text stands in quotes, as in skew = \"50ms\"";
    DeTable::parse(&config.text)
        .map(toml::Spanned::into_inner)
        .map_err(|error| toml_error(config, &error).hint(hint))
}

pub(super) fn section<T: DeserializeOwned + Default>(config: &Config, name: &str) -> Result<T> {
    let root = toml::Spanned::new(0..0, DeValue::Table(parse(config)?));
    match name.split('.').try_fold(&root, |table, part| table.get_ref().get(part)) {
        Some(table) => T::deserialize(ValueDeserializer::from(table.clone()))
            .map_err(|error| toml_error(config, &error)),
        None => Ok(T::default()),
    }
}

fn dotted(table: &str, key: &str) -> String {
    if table.is_empty() { key.into() } else { format!("{table}.{key}") }
}

/// The options that may be keys in the table of `command`.
fn options<'a>(command: &'a Command, table: &str) -> Vec<&'a Arg> {
    fn anywhere<'a>(command: &'a Command, long: &str) -> Option<&'a Arg> {
        let own = command.get_arguments().find(|arg| arg.get_long() == Some(long));
        own.or_else(|| command.get_subcommands().find_map(|inner| anywhere(inner, long)))
    }
    if table.is_empty() {
        return TOP_LEVEL.iter().filter_map(|long| anywhere(command, long)).collect();
    }
    let is_key = |arg: &&Arg| arg.get_long().is_some_and(|long| !NOT_KEYS.contains(&long));
    command.get_arguments().filter(|_| !command.has_subcommands()).filter(is_key).collect()
}

fn read_table(
    config: &Config,
    entries: &DeTable<'_>,
    table: &str,
    command: &Command,
    settings: &mut Vec<Setting>,
) -> Result<()> {
    let options = options(command, table);
    let subcommands = || command.get_subcommands().filter(|inner| inner.get_name() != "help");
    for (key, value) in entries {
        let line = line_of(&config.text, key.span().start);
        let (key, value) = (key.get_ref().as_ref(), value.get_ref());
        let key = if table.is_empty() && key == TOP_PKG { "pkg" } else { key };
        let name = dotted(table, key);
        // `["pkg.setup"]` is the way to write that table in strict TOML.
        let subcommand =
            key.split('.').try_fold(command, |outer, part| outer.find_subcommand(part));
        let option = options.iter().find(|option| option.get_long() == Some(key));
        match (value, subcommand, option) {
            (DeValue::Table(inner), ..) if SECTIONS.iter().any(|section| section.name == name) => {
                list_data(config, inner, &name, settings);
            }
            (DeValue::Table(inner), Some(subcommand), _) => {
                read_table(config, inner, &name, subcommand, settings)?
            }
            // One config serves builds with and without that command.
            (DeValue::Table(_), None, _) if !cfg!(feature = "bench") && is_of_bench(&name) => {}
            (_, _, Some(option)) => {
                let (shown, arguments) = read_value(config, option, key, value)
                    .map_err(|why| config.error(line, format!("`{key}` {why}")))?;
                settings.push(Setting {
                    table: table.into(),
                    key: key.into(),
                    line,
                    shown,
                    arguments,
                });
            }
            _ => {
                let sections = SECTIONS
                    .iter()
                    .map(|section| section.name.rsplit_once('.').unwrap_or(("", section.name)));
                let tables = subcommands()
                    .map(Command::get_name)
                    .chain(sections.filter(|(parent, _)| *parent == table).map(|(_, name)| name));
                let keys = options.iter().filter_map(|option| option.get_long());
                let (what, hint) = match value {
                    DeValue::Table(_) => (
                        format!("table [{name}]"),
                        nearest(key, tables)
                            .map(|near| format!("did you mean [{}]?", dotted(table, near))),
                    ),
                    _ if table.is_empty() => (
                        format!("key `{key}` at the top"),
                        nearest(key, keys).map(|near| {
                            format!(
                                "did you mean `{near}`? Other flags go in their command's table, \
                                 such as [sib1.verify]"
                            )
                        }),
                    ),
                    _ => (
                        format!("key `{key}` in [{table}]"),
                        nearest(key, keys).map(|near| format!("did you mean `{near}`?")),
                    ),
                };
                let hint = hint.unwrap_or(
                    "a flag goes in the table of its whole command, such as [sib1.verify]".into(),
                );
                return Err(config.error(line, format!("unknown {what}")).hint(hint));
            }
        }
    }
    Ok(())
}

fn is_of_bench(table: &str) -> bool {
    table.split('.').next() == Some("bench")
}

/// Lists the keys of a data table, for `config show`.
fn list_data(config: &Config, entries: &DeTable<'_>, table: &str, settings: &mut Vec<Setting>) {
    for (key, value) in entries {
        let line = line_of(&config.text, key.span().start);
        let shown = serde::Deserialize::deserialize(ValueDeserializer::from(value.clone()))
            .unwrap_or_default();
        settings.push(Setting {
            table: table.into(),
            key: key.get_ref().to_string(),
            line,
            shown,
            arguments: Vec::new(),
        });
    }
}

/// A key's value as `config show` prints it and as arguments, or what is wrong with it.
fn read_value(
    config: &Config,
    option: &Arg,
    key: &str,
    value: &DeValue<'_>,
) -> std::result::Result<(Value, Vec<OsString>), String> {
    if !option.get_action().takes_values() {
        let on = value.as_bool().ok_or("is true or false, without quotes")?;
        return Ok((on.into(), on.then(|| format!("--{key}").into()).into_iter().collect()));
    }
    let items = match value {
        DeValue::Array(items) if matches!(option.get_action(), ArgAction::Append) => {
            items.iter().map(toml::Spanned::get_ref).collect()
        }
        _ => vec![value],
    };
    let secret = takes::<SecretText>(option);
    let (mut shown, mut arguments) = (Vec::<Value>::new(), Vec::new());
    for item in items {
        let text = match item {
            DeValue::String(text) => text.to_string(),
            // A cell identity keeps its 0x, and an option that wants decimal gets that.
            DeValue::Integer(number)
                if number.radix() == 16
                    && check(option, key, &format!("--{key}={number}").into()).is_ok() =>
            {
                number.to_string()
            }
            DeValue::Integer(number) => i128::from_str_radix(number.as_str(), number.radix())
                .map_err(|_| "is too large")?
                .to_string(),
            DeValue::Float(number) => number.to_string(),
            DeValue::Datetime(time) => time.to_string(),
            _ => return Err(format!("takes a string or a number, not this {}", item.type_str())),
        };
        let is_path = takes::<PathBuf>(option) || takes::<OutputPath>(option);
        let text = if is_path && !text.is_empty() {
            config.resolve(Path::new(&text)).into_os_string()
        } else {
            text.into()
        };
        let mut argument = OsString::from(format!("--{key}="));
        argument.push(&text);
        check(option, key, &argument).map_err(|why| {
            if secret { "is not valid".into() } else { format!("is not valid: {why}") }
        })?;
        shown.push(if secret { "(hidden)".into() } else { text.to_string_lossy().into() });
        arguments.push(argument);
    }
    Ok((if value.is_array() { shown.into() } else { shown.swap_remove(0) }, arguments))
}

/// Runs the option's own parser on one argument.
fn check(option: &Arg, key: &str, argument: &OsString) -> std::result::Result<(), String> {
    let alone = Arg::new("key")
        .long(key.to_owned())
        .value_parser(option.get_value_parser().clone())
        .value_delimiter(option.get_value_delimiter())
        .ignore_case(option.is_ignore_case_set());
    let Err(error) =
        Command::new("config").no_binary_name(true).arg(alone).try_get_matches_from([argument])
    else {
        return Ok(());
    };
    let choices: Vec<_> =
        option.get_possible_values().iter().map(|choice| choice.get_name().to_owned()).collect();
    Err(match std::error::Error::source(&error) {
        Some(cause) => cause.to_string(),
        None if choices.is_empty() => error.kind().to_string(),
        None => format!("it is one of {}", choices.join(", ")),
    })
}
