//! `pkg show`, and how an anchor is described.

use std::path::Path;

use clap::Args;
use fgauth_core::error::Result;
use fgauth_core::nr::Plmn;
use fgauth_core::sib1::trust::PkgKey;
use fgauth_core::sib1::{Anchor, Fingerprint};
use fgauth_core::text::joined;
use serde::Serialize;

use crate::Timestamp;
use crate::cli::now;
use crate::cli::output::Output;
use crate::cli::table::Table;
use crate::cli::unlock::PkgArgs;
use crate::host::text::counted;

#[derive(Args)]
pub(in crate::cli) struct Show {
    #[command(flatten)]
    pub(super) at: PkgArgs,
}

#[derive(Serialize)]
pub(super) struct AnchorRecord<'a> {
    r#type: &'static str,
    fingerprint: Fingerprint,
    plmns: &'a [Plmn],
    keys: Vec<PkgKeyRecord>,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
}

#[derive(Serialize)]
struct PkgKeyRecord {
    key_id: u8,
    activation: Timestamp,
    expiry: Timestamp,
    retired: Option<Timestamp>,
    t: u32,
    k: u32,
    params: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<&'static str>,
}

impl<'a> AnchorRecord<'a> {
    pub fn new(anchor: &'a Anchor, file: Option<&Path>) -> Self {
        let key = |&PkgKey { id, activation, expiry, retired, ref params }: &PkgKey| {
            let (t, k, params) =
                (params.shape().t(), params.shape().k(), hex::encode(params.digest()));
            PkgKeyRecord { key_id: id, activation, expiry, retired, t, k, params, status: None }
        };
        let (fingerprint, keys) = (anchor.fingerprint(), anchor.keys.iter().map(key).collect());
        let file = file.map(|file| file.to_string_lossy().into());
        Self { r#type: "anchor", fingerprint, plmns: &anchor.plmns, keys, file }
    }
}

#[derive(Serialize)]
struct PkgRecord<'a> {
    #[serde(flatten)]
    anchor: AnchorRecord<'a>,
    sealed: bool,
    cells: u64,
    revoked_cells: u64,
    last_record: u64,
    last_list: Option<LastList>,
    partners: Vec<Partner<'a>>,
}

#[derive(Serialize)]
struct LastList {
    number: u64,
    next_update: Timestamp,
}

#[derive(Serialize)]
struct Partner<'a> {
    fingerprint: Fingerprint,
    plmns: &'a [Plmn],
    until: Timestamp,
    status: &'static str,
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
        return out.record(&AnchorRecord::new(anchor, None));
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
            let fingerprint = endorsed.partner.fingerprint();
            Partner { fingerprint, plmns: &endorsed.plmns, until: endorsed.until, status }
        });
        if out.json {
            let mut anchor = AnchorRecord { r#type: "pkg", ..AnchorRecord::new(anchor, None) };
            for (key, status) in anchor.keys.iter_mut().zip(statuses) {
                key.status = Some(status);
            }
            return out.record(&PkgRecord {
                anchor,
                sealed: overview.sealed,
                cells: overview.cells,
                revoked_cells: overview.barred_cells,
                last_record: overview.last_record,
                last_list: state
                    .last_list
                    .map(|(number, due)| LastList { number, next_update: due }),
                partners: partners.collect(),
            });
        }
        let mut table = heading(anchor);
        let secrets = if overview.sealed { "sealed under a passphrase" } else { "not sealed" };
        table.row(["secrets", secrets]);
        let (last, cells) = (overview.last_record, counted(overview.cells, "cell"));
        let ledger = format!("up to record {last}; {cells}, {} revoked", overview.barred_cells);
        table.row(["ledger".into(), ledger]);
        if let Some((number, due)) = state.last_list {
            table.row(["last list".into(), format!("number {number}; the next is due at {due}")]);
        }
        for Partner { fingerprint, plmns, until, status } in partners {
            let text = format!("{fingerprint} for {} until {until}: {status}", joined(plmns, ", "));
            table.row(["partner".into(), text]);
        }
        table.print(out)?;
        print_keys(out, anchor, statuses.map(String::from))
    }
}
