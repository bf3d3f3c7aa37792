//! `config show`.

use fgauth_core::error::Result;

use crate::cli::Context;
use crate::cli::meta::Record;
use crate::cli::table::Table;

pub(in crate::cli) fn show(Context { out, config }: &mut Context) -> Result<()> {
    let Some((file, chosen_by)) = &config.origin else {
        let record = Record::Config { file: None, chosen_by: None };
        return out.result(&record, "# no config file is in force");
    };
    let record = Record::Config { file: Some(file.to_string_lossy()), chosen_by: Some(chosen_by) };
    out.result(&record, format_args!("# {}, from {chosen_by}", file.display()))?;
    let mut table = Table::default();
    for setting in &config.settings {
        let name = format!("{}.{}", setting.table, setting.key);
        let name = name.trim_start_matches('.');
        if out.json {
            out.record(&Record::Setting { key: name, value: &setting.shown, line: setting.line })?;
        } else {
            table.row([format!("{name} = {}", setting.shown), format!("# line {}", setting.line)]);
        }
    }
    table.print(out)
}
