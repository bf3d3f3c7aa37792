//! `config show`.

use fgauth_core::error::Result;
use serde_json::json;

use crate::cli::Context;
use crate::cli::table::Table;

pub(in crate::cli) fn show(Context { out, config }: &mut Context) -> Result<()> {
    let Some((file, chosen_by)) = &config.origin else {
        return out.result(
            &json!({"type": "config", "file": null, "chosen_by": null}),
            "# no config file is in force",
        );
    };
    let record = json!({"type": "config", "file": file.to_string_lossy(), "chosen_by": chosen_by});
    out.result(&record, format_args!("# {}, from {chosen_by}", file.display()))?;
    let mut table = Table::default();
    for setting in &config.settings {
        let name = format!("{}.{}", setting.table, setting.key);
        let name = name.trim_start_matches('.');
        if out.json {
            out.record(&json!({
                "type": "setting",
                "key": name,
                "value": setting.shown,
                "line": setting.line,
            }))?;
        } else {
            table.row([format!("{name} = {}", setting.shown), format!("# line {}", setting.line)]);
        }
    }
    table.print(out)
}
