//! Text for people.

pub(crate) use fgauth_core::text::{counted, has_columns, printable};
