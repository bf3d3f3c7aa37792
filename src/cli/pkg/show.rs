//! `pkg show`, and how an anchor is described.

use clap::Args;
use fgauth_core::error::Result;
use fgauth_core::sib1::Anchor;
use fgauth_core::sib1::trust::PkgKey;
use fgauth_core::text::{counted, joined};
use serde_json::{Value, json};

use crate::cli::now;
use crate::cli::output::Output;
use crate::cli::table::Table;
use crate::cli::unlock::PkgArgs;

#[derive(Args)]
pub(in crate::cli) struct Show {
    #[command(flatten)]
    pub(super) at: PkgArgs,
}

pub(super) fn anchor_record(anchor: &Anchor) -> Value {
    let key = |key: &PkgKey| {
        let (shape, digest) = (key.params.shape(), hex::encode(key.params.digest()));
        json!({
            "key_id": key.id,
            "activation": key.activation,
            "expiry": key.expiry,
            "retired": key.retired,
            "t": shape.t(),
            "k": shape.k(),
            "params": digest,
        })
    };
    json!({
        "type": "anchor",
        "fingerprint": anchor.fingerprint(),
        "plmns": anchor.plmns,
        "keys": anchor.keys.iter().map(key).collect::<Value>(),
    })
}

fn heading(anchor: &Anchor) -> Table {
    let mut table = Table::default();
    table.row(["fingerprint".into(), anchor.fingerprint().to_string()]);
    table.row(["PLMNs".into(), joined(&anchor.plmns, ", ")]);
    table
}

fn print_keys(
    out: &mut Output,
    anchor: &Anchor,
    statuses: impl Iterator<Item = String>,
) -> Result<()> {
    let mut table = Table::new(&["key id", "activation", "expiry", "t", "k", "status"]);
    for (key, status) in anchor.keys.iter().zip(statuses) {
        let shape = key.params.shape();
        table.row([
            key.id.to_string(),
            key.activation.to_string(),
            key.expiry.to_string(),
            shape.t().to_string(),
            shape.k().to_string(),
            status,
        ]);
    }
    out.line("")?;
    table.print(out)
}

pub(in crate::cli) fn print_anchor(out: &mut Output, anchor: &Anchor) -> Result<()> {
    if out.json {
        return out.record(&anchor_record(anchor));
    }
    heading(anchor).print(out)?;
    let status = |key: &PkgKey| match key.retired {
        Some(since) => format!("retired as of {since}"),
        None => if key.expiry <= now() { "expired" } else { "unexpired" }.into(),
    };
    print_keys(out, anchor, anchor.keys.iter().map(status))
}

impl Show {
    pub fn run(self, out: &mut Output) -> Result<()> {
        let (overview, now) = (self.at.open()?.overview()?, now());
        let (state, anchor) = (&overview.state, &overview.anchor);
        let statuses = state.keys.iter().map(|key| state.status(key, now));
        let partners = state.endorsements.iter().map(|endorsed| {
            let status = if state.is_withdrawn(endorsed) {
                "withdrawn"
            } else if endorsed.until < now {
                "expired"
            } else {
                "active"
            };
            (endorsed.partner.fingerprint(), endorsed, status)
        });
        if out.json {
            let mut record = anchor_record(anchor);
            record["type"] = "pkg".into();
            for (key, status) in record["keys"].as_array_mut().into_iter().flatten().zip(statuses) {
                key["status"] = status.into();
            }
            record["sealed"] = overview.sealed.into();
            record["cells"] = overview.cells.into();
            record["revoked_cells"] = overview.barred_cells.into();
            record["last_record"] = overview.last_record.into();
            record["last_list"] = json!(
                state.last_list.map(|(number, due)| json!({"number": number, "next_update": due}))
            );
            record["partners"] = partners
                .map(|(fingerprint, endorsed, status)| {
                    json!({
                        "fingerprint": fingerprint,
                        "plmns": endorsed.plmns,
                        "until": endorsed.until,
                        "status": status,
                    })
                })
                .collect();
            return out.record(&record);
        }
        let mut table = heading(anchor);
        table.row([
            "secrets",
            if overview.sealed { "sealed under a passphrase" } else { "not sealed" },
        ]);
        table.row([
            "ledger".into(),
            format!(
                "up to record {}; {}, {} revoked",
                overview.last_record,
                counted(overview.cells, "cell"),
                overview.barred_cells
            ),
        ]);
        if let Some((number, due)) = state.last_list {
            table.row(["last list".into(), format!("number {number}; the next is due at {due}")]);
        }
        for (fingerprint, endorsed, status) in partners {
            table.row([
                "partner".into(),
                format!(
                    "{fingerprint} for {} until {}: {status}",
                    joined(&endorsed.plmns, ", "),
                    endorsed.until
                ),
            ]);
        }
        table.print(out)?;
        print_keys(out, anchor, statuses.map(String::from))
    }
}
