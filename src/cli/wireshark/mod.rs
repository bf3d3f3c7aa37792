//! `fgauth wireshark`.

use clap::Args;
use fgauth_core::error::Result;
use serde_json::json;

use super::destination::Destination;
use super::output::Output;
use crate::host::files::{Access, is_stdout};

const PLUG_IN: &str = include_str!("fgauth.lua");

#[derive(Args)]
pub(super) struct Wireshark {
    #[command(flatten)]
    to: Destination,
}

impl Wireshark {
    pub fn run(self, out: &mut Output) -> Result<()> {
        let path = &*self.to.out;
        self.to.create(out, Access::Public)?.finish(PLUG_IN.as_bytes())?;
        let record = json!({"type": "wireshark", "file": path.to_string_lossy()});
        out.result(&record, format_args!("wrote the plug-in to {}", self.to.name()))?;
        if is_stdout(path) {
            return Ok(());
        }
        if path.extension().is_none_or(|extension| extension != "lua") {
            out.warn("Wireshark loads a plug-in only if its name ends in .lua");
        }
        out.note(
            "Wireshark loads it from ~/.local/lib/wireshark/plugins, or with -X lua_script:FILE; \
             its display filter is `fgauth`",
        );
        Ok(())
    }
}
