//! Reads the config file and checks every key against the parser.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{Arg, ArgAction, Command};
use fgauth_core::document::check_room;
use fgauth_core::error::{Error, Result};
use fgauth_core::text::{line_of, line_of_error};
use serde::Deserialize;
use serde_json::Value;
use toml::de::{DeTable, DeValue, ValueDeserializer};

use super::{Config, Setting, TOP_LEVEL};
use crate::cli::args::{OutputPath, SecretText, takes};
use crate::cli::key_name::KeyName;
use crate::host::spelling::nearest;

/// Enough to list 250,000 cells.
const MAX_BYTES: u64 = 4 << 20;
/// Parsed, the tiniest table takes a kilobyte.
const MAX_TABLES: usize = 100_000;
/// For all flags together. As an argument, each takes about a kilobyte too.
const MAX_VALUES: usize = 300_000;

/// The tables that hold data, not flags.
const POLICY: &str = "policy";
const KEY_RING: &str = "suci.keys";

/// Flags that make no sense in the file.
const NOT_KEYS: [&str; 4] = ["help", "version", "config", "no-config"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
struct KeyId(u8);

impl TryFrom<String> for KeyId {
    type Error = &'static str;

    fn try_from(text: String) -> std::result::Result<Self, Self::Error> {
        // With one spelling for each number, TOML itself refuses an id that stands twice.
        let id = text.parse().ok().filter(|id: &u8| id.to_string() == text);
        id.map(Self).ok_or("a key id is a number from 0 to 255, as in 1 = \"hn.pem\"")
    }
}

/// The file, and what has been read from it so far.
struct Loader<'a> {
    file: &'a Path,
    text: &'a str,
    config: Config,
    values: usize,
}

/// Reads all of the file, so that a mistake in it is found whichever command runs.
pub(super) fn load((file, chosen_by): (PathBuf, &'static str), root: &Command) -> Result<Config> {
    let mut text = crate::host::files::read_text(&file, MAX_BYTES)?;
    rename_top_pkg(&mut text);
    check_room(&text, MAX_TABLES).map_err(|error| error.about(file.display()))?;
    let config = Config { origin: Some((file.clone(), chosen_by)), ..Config::default() };
    let mut loader = Loader { file: &file, text: &text, config, values: 0 };
    let hint = "a config is TOML: text stands in quotes, as in skew = \"50ms\"";
    let top = DeTable::parse(&text).map_err(|error| loader.toml_error(&error).hint(hint))?;
    // First, so that the keys of a data table are few by the time that their lines are counted.
    loader.config.policy = loader.data(top.get_ref(), POLICY)?;
    loader.read_key_ring(top.get_ref())?;
    loader.read_table(top.get_ref(), "", root)?;
    loader.config.settings.sort_by_key(|setting| setting.line);
    Ok(loader.config)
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

impl Loader<'_> {
    fn toml_error(&self, error: &toml::de::Error) -> Error {
        Error::input(error.message()).at(self.file.display(), line_of_error(self.text, error))
    }

    /// The data table with this dotted name, or the default if the file has none.
    fn data<'de, T: Deserialize<'de> + Default>(
        &self,
        top: &DeTable<'de>,
        name: &str,
    ) -> Result<T> {
        let found = match name.split_once('.') {
            Some((outer, inner)) => top.get(outer).and_then(|outer| outer.get_ref().get(inner)),
            None => top.get(name),
        };
        let Some(table) = found else { return Ok(T::default()) };
        T::deserialize(ValueDeserializer::from(table.clone())).map_err(|why| self.toml_error(&why))
    }

    fn read_key_ring(&mut self, top: &DeTable<'_>) -> Result<()> {
        for (KeyId(id), file) in self.data::<BTreeMap<KeyId, String>>(top, KEY_RING)? {
            let name = KeyName::file(&file);
            let path = self.config.resolve(&name.path);
            if file.is_empty() || name.inline().is_some() && !path.exists() {
                let cause = format!("key {id} of [{KEY_RING}] is not the name of a file");
                return Err(Error::input(cause).hint("put the key in a file, and name that"));
            }
            self.config.key_ring.push(KeyName { id: Some(id), path, ..name });
        }
        Ok(())
    }

    fn read_table(&mut self, entries: &DeTable<'_>, table: &str, command: &Command) -> Result<()> {
        let (options, is_data) = (options(command, table), [POLICY, KEY_RING].contains(&table));
        for (key, entry) in entries {
            let line = line_of(self.text, key.span().start);
            let placed = |error: Error| error.at(self.file.display(), line);
            let (key, value) = (key.get_ref().as_ref(), entry.get_ref());
            let key = if table.is_empty() && key == TOP_PKG { "pkg" } else { key };
            let name = dotted(table, key);
            // `["pkg.setup"]` is the way to write that table in strict TOML.
            let inner = key.split('.').try_fold(command, |outer, part| outer.find_subcommand(part));
            let inner = inner.or([POLICY, KEY_RING].contains(&&*name).then_some(command));
            let option = options.iter().find(|option| option.get_long() == Some(key));
            self.values += if option.is_some() { count_values(value) } else { 0 };
            let (shown, arguments) = match (value, inner, option) {
                _ if is_data => {
                    let shown = Value::deserialize(ValueDeserializer::from(entry.clone()));
                    (shown.unwrap_or_default(), Vec::new())
                }
                (DeValue::Table(entries), Some(inner), _) => {
                    self.read_table(entries, &name, inner)?;
                    continue;
                }
                // One config serves builds with and without that command.
                (DeValue::Table(_), ..) if !cfg!(feature = "bench") && is_of_bench(&name) => {
                    continue;
                }
                (_, _, Some(_)) if self.values > MAX_VALUES => {
                    let cause = format!("its flags are over the limit of {MAX_VALUES} values");
                    return Err(placed(Error::input(cause)));
                }
                (_, _, Some(option)) => read_value(&self.config, option, key, value)
                    .map_err(|why| placed(Error::input(format!("`{key}` {why}"))))?,
                _ => return Err(placed(unknown(command, table, key, value.is_table()))),
            };
            let (table, key) = (table.into(), key.into());
            let setting = Setting { table, key, line, shown, arguments, in_force: false };
            self.config.settings.push(setting);
        }
        Ok(())
    }
}

/// How many values a flag may get from this. Some flags split a string at its commas.
fn count_values(value: &DeValue<'_>) -> usize {
    match value {
        DeValue::Array(items) => items.iter().map(|item| count_values(item.get_ref())).sum(),
        DeValue::String(text) => text.split(',').count(),
        _ => 1,
    }
}

fn is_of_bench(table: &str) -> bool {
    table.split('.').next() == Some("bench")
}

/// The error for a key or a table that has no place in the table of `command`.
fn unknown(command: &Command, table: &str, key: &str, is_table: bool) -> Error {
    let data = [POLICY, KEY_RING].map(|name| name.rsplit_once('.').unwrap_or(("", name)));
    let data = data.into_iter().filter(|(outer, _)| *outer == table).map(|(_, name)| name);
    let tables = command.get_subcommands().map(Command::get_name).filter(|name| *name != "help");
    let near = nearest(key, options(command, table).into_iter().filter_map(Arg::get_long));
    let (what, hint) = if is_table {
        let near = nearest(key, tables.chain(data)).map(|near| dotted(table, near));
        (format!("table [{}]", dotted(table, key)), near.map(|it| format!("did you mean [{it}]?")))
    } else if table.is_empty() {
        let others = "Other flags go in their command's table, such as [sib1.verify]";
        (format!("key `{key}` at the top"), near.map(|it| format!("did you mean `{it}`? {others}")))
    } else {
        (format!("key `{key}` in [{table}]"), near.map(|it| format!("did you mean `{it}`?")))
    };
    let usual = "a flag goes in the table of its whole command, such as [sib1.verify]";
    Error::input(format!("unknown {what}")).hint(hint.as_deref().unwrap_or(usual))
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
