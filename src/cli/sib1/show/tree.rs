//! A value as an indented tree. The labels on the way to a field make up its path in JSON.

use fgauth_core::error::Result;
use fgauth_core::nr::per::Value;
use fgauth_core::sib1::block::Header;
use fgauth_core::text::joined;

use super::message::BLOCK_FIELD;
use crate::cli::output::{DOUBTFUL, Output};

pub(super) struct Tree<'a> {
    pub out: &'a mut Output,
    pub block: Option<Header>,
}

impl Tree<'_> {
    pub fn fields(&mut self, value: &Value, depth: usize) -> Result<()> {
        value.fields().try_for_each(|(name, value)| self.field(name, value, depth))
    }

    fn field(&mut self, label: &str, value: &Value, depth: usize) -> Result<()> {
        let indent = "  ".repeat(depth);
        match value {
            Value::Unknown(extensions) => extensions.iter().try_for_each(|extension| {
                self.out.styled(DOUBTFUL, format_args!("{indent}{label}: {extension}"))?;
                self.out.line("")
            }),
            Value::Choice(name, chosen) if **chosen != Value::Null => {
                self.field(&format!("{label}.{name}"), chosen, depth)
            }
            Value::Sequence(fields) if !fields.is_empty() => {
                self.out.line(format_args!("{indent}{label}"))?;
                self.fields(value, depth + 1)
            }
            Value::List(items) if items.iter().any(|item| item.fields().next().is_some()) => {
                for (at, item) in items.iter().enumerate() {
                    self.field(&format!("{label}[{at}]"), item, depth)?;
                }
                Ok(())
            }
            _ => {
                let gloss = self.gloss(label, value).map(|gloss| format!(" ({gloss})"));
                self.out.line(format_args!("{indent}{label}: {value}{}", gloss.unwrap_or_default()))
            }
        }
    }

    /// What a value means, where the number alone would mislead.
    fn gloss(&self, name: &str, value: &Value) -> Option<String> {
        match name {
            "q-RxLevMin" | "q-RxLevMinSUL" => Some(format!("{} dBm", 2 * value.number("")?)),
            "q-RxLevMinOffset" => Some(format!("{} dB", 2 * value.number("")?)),
            "trackingAreaCode" | "trackingAreaCode-r16" => Some(value.number("")?.to_string()),
            "trackingAreaList-r17" => {
                Some(joined(value.items("").iter().filter_map(|tac| tac.number("")), ", "))
            }
            BLOCK_FIELD => self.block.map(|header| {
                format!(
                    "a signature block, not checked: key {} of cell {}, signed at {}",
                    header.key.seq,
                    header.key.cell,
                    header.signed_at()
                )
            }),
            _ => None,
        }
    }
}
