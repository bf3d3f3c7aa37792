//! Typed reading of the fields of a case or a group.

use std::fmt::Display;
use std::str::FromStr;
use std::time::Duration;

use fgauth_core::error::{Error, Result};
use serde_json::Value;

#[derive(Clone, Copy)]
pub(super) struct Values<'a>(pub &'a Value);

pub(super) fn missing(name: &str) -> Error {
    Error::input(format!("`{name}` is missing"))
}

/// Turns the reason why a field's value is of no use into an error that names the field.
pub(super) fn unusable<E: Display>(name: &str) -> impl Fn(E) -> Error {
    move |why| Error::input(format!("`{name}`: {why}"))
}

impl<'a> Values<'a> {
    fn get<T>(self, name: &str, read: impl FnOnce(&'a Value) -> Option<T>) -> Result<T> {
        let value = self.0.get(name).ok_or_else(|| missing(name))?;
        read(value).ok_or_else(|| unusable(name)("it is out of range"))
    }

    pub fn text(self, name: &str) -> Result<&'a str> {
        self.get(name, Value::as_str)
    }

    pub fn number<T: TryFrom<u64>>(self, name: &str) -> Result<T> {
        self.get(name, |value| value.as_u64()?.try_into().ok())
    }

    pub fn millis(self, name: &str) -> Result<Duration> {
        self.number(name).map(Duration::from_millis)
    }

    pub fn bytes(self, name: &str) -> Result<Vec<u8>> {
        hex::decode(self.text(name)?).map_err(unusable(name))
    }

    pub fn array<const N: usize>(self, name: &str) -> Result<[u8; N]> {
        self.bytes(name)?.try_into().map_err(|_| unusable(name)("it has the wrong length"))
    }

    pub fn parse<T: FromStr<Err: Display>>(self, name: &str) -> Result<T> {
        self.text(name)?.parse().map_err(unusable(name))
    }

    /// The strings of a list, which is empty if it is left out.
    pub fn texts(self, name: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        self.0[name].as_array().into_iter().flatten().filter_map(Value::as_str)
    }

    /// The item of `all` that has the field's value as its name.
    pub fn choice<T: Copy>(self, name: &str, names: &[&str], all: &[T]) -> Result<T> {
        self.get(name, |value| Some(*names.iter().zip(all).find(|(name, _)| value == **name)?.1))
    }

    /// What `read` makes of a field that may be left out.
    pub fn optional<T>(
        self,
        name: &str,
        read: impl FnOnce(Self, &str) -> Result<T>,
    ) -> Result<Option<T>> {
        self.0.get(name).map(|_| read(self, name)).transpose()
    }
}
