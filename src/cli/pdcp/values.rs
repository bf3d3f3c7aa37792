//! Algorithms, directions and numbers, as people type them.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use fgauth_core::error::ParseError;

use crate::pdcp::{Algorithm, Direction, Engine};

/// A parser for a fixed set of values, each with its name and aliases.
fn one_of<T: Copy + Send + Sync + 'static>(
    choices: Vec<(PossibleValue, T)>,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.iter().map(|(name, _)| name.clone())).map(move |text| {
        let chosen = choices.iter().find(|(name, _)| name.matches(&text, true));
        chosen.expect("the parser takes no other name").1
    })
}

/// Logs also write NEA2 as 128-NEA2, and LTE's name for it is EEA2.
fn algorithm_name(family: &str, algorithm: Algorithm) -> PossibleValue {
    let name = format!("{family}{}", algorithm.id());
    let lte = name.replacen('n', "e", 1);
    let aliases = [format!("128-{name}"), format!("128-{lte}"), lte, algorithm.id().to_string()];
    PossibleValue::new(name).aliases(aliases)
}

/// `family` is `nea` or `nia`.
pub(super) fn algorithm(family: &str) -> impl TypedValueParser<Value = Algorithm> {
    one_of(Algorithm::ALL.map(|each| (algorithm_name(family, each), each)).into())
}

/// An algorithm or `none`. It has to be said, so that no check is left out by oversight.
#[derive(Clone, Copy)]
pub(super) struct OrNone(pub Option<Algorithm>);

pub(super) fn integrity() -> impl TypedValueParser<Value = OrNone> {
    let algorithms = Algorithm::ALL.map(|each| (algorithm_name("nia", each), OrNone(Some(each))));
    one_of([(PossibleValue::new("none"), OrNone(None))].into_iter().chain(algorithms).collect())
}

pub(super) fn direction() -> impl TypedValueParser<Value = Direction> {
    one_of(vec![
        (PossibleValue::new("ul").aliases(["uplink", "0"]), Direction::Uplink),
        (PossibleValue::new("dl").aliases(["downlink", "1"]), Direction::Downlink),
    ])
}

pub(super) fn direction_name(direction: Direction) -> &'static str {
    match direction {
        Direction::Uplink => "ul",
        Direction::Downlink => "dl",
    }
}

pub(super) fn engine() -> impl TypedValueParser<Value = Engine> {
    one_of(vec![
        (PossibleValue::new("auto"), Engine::Auto),
        (PossibleValue::new("portable"), Engine::Portable),
        (PossibleValue::new("plain"), Engine::Plain),
    ])
}

/// A number in decimal, or in hex after `0x`.
fn number(text: &str, most: u32) -> Result<u32, ParseError> {
    let text = text.trim();
    let in_range = |value: &u32| *value <= most;
    let as_hex = |digits| u32::from_str_radix(digits, 16).ok().filter(in_range);
    let value = match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        Some(digits) => as_hex(digits),
        None => text.parse().ok().filter(in_range),
    };
    match value {
        // Logs pad hex with zeros, and nobody pads decimal that way on purpose.
        Some(decimal)
            if text.starts_with('0') && as_hex(text).is_some_and(|hex| hex != decimal) =>
        {
            Err(ParseError::new(format!("it could be decimal or hex; write {decimal} or 0x{text}")))
        }
        Some(value) => Ok(value),
        None if as_hex(text).is_some() => {
            Err(ParseError::new(format!("if it is hex, write 0x{text}")))
        }
        None => Err(ParseError::new(format!(
            "expected a number from 0 to {most}, in decimal or in hex after 0x"
        ))),
    }
}

pub(super) fn count(text: &str) -> Result<u32, ParseError> {
    number(text, u32::MAX)
}

/// A length, which is decimal even with zeros before it.
pub(super) fn bits(text: &str) -> Result<usize, ParseError> {
    text.parse().or_else(|_| count(text).map(|bits| bits as usize))
}

pub(super) fn bearer(text: &str) -> Result<u8, ParseError> {
    number(text, 31).map(|bearer| bearer as u8)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers() {
        for (text, value) in
            [("0", 0), ("07", 7), ("10", 10), ("0x10", 16), ("0XFFFFFFFF", u32::MAX)]
        {
            assert_eq!(count(text), Ok(value));
        }
        for (text, advice) in [
            ("00000010", "write 10 or 0x00000010"),
            ("398a59b4", "write 0x398a59b4"),
            ("4294967296", "from 0 to 4294967295"),
            ("-1", "from 0 to"),
            ("", "from 0 to"),
        ] {
            assert!(count(text).unwrap_err().to_string().contains(advice), "{text}");
        }
        assert!(bearer("32").is_err());
    }
}
