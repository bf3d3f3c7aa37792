//! `key show`.

use std::path::{Path, PathBuf};

use clap::Args;
use fgauth_core::error::{Error, Result};
use fgauth_core::sib1::Anchor;
use fgauth_core::sib1::keyfile::{
    Issued, KEYS, KeyRequest, PendingKey, REQUEST, REQUEST_SECRET, RESPONSES,
};
use fgauth_core::sib1::trust::{ANCHOR, ENDORSEMENT, Endorsement, REVOCATIONS, RevocationList};
use fgauth_core::text::joined;

use super::KeyRecord;
use crate::cli::output::Output;
use crate::cli::pkg::{Report, endorsement_record, list_record, print_anchor};
use crate::cli::table::{Table, or_dash};
use crate::cli::{load, now};

#[derive(Args)]
pub(in crate::cli) struct Show {
    /// The files to describe
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Check each cell key against this anchor
    #[arg(long, value_name = "ANCHOR")]
    trust: Option<PathBuf>,
}

impl Show {
    pub fn run(self, out: &mut Output) -> Result<()> {
        let anchor = self.trust.as_deref().map(|path| load(path, Anchor::parse)).transpose()?;
        for path in &self.files {
            let shown = load(path, |file| show(out, path, file, anchor.as_ref()));
            out.carry_on(path, shown)?;
        }
        Ok(())
    }
}

fn show(out: &mut Output, path: &Path, file: &[u8], anchor: Option<&Anchor>) -> Result<()> {
    let text = fgauth_core::text::decode(file).unwrap_or_default();
    let is = |format: fgauth_core::document::Format| {
        fgauth_core::document::declared(&text) == Some(format.name)
    };
    if is(ANCHOR) || Anchor::is_binary(file) {
        print_anchor(out, &Anchor::parse(file)?)
    } else if is(REQUEST) {
        let request = KeyRequest::parse(file)?;
        let (cell, fingerprint) = (request.cell, request.fingerprint());
        let record = Report::Request { cell, fingerprint, file: path.to_string_lossy() };
        out.result(&record, format_args!("request {fingerprint} of cell {cell}"))
    } else if is(REQUEST_SECRET) {
        let request = PendingKey::parse(file)?.request();
        let (cell, fingerprint) = (request.cell, request.fingerprint());
        let record = Report::RequestSecret { cell, fingerprint, file: path.to_string_lossy() };
        out.result(&record, format_args!("request-secret {fingerprint} of cell {cell}"))
    } else if is(ENDORSEMENT) {
        let made = Endorsement::parse(&text)?;
        let record = endorsement_record(&made, path);
        let Endorsement { home, plmns, until, partner, .. } = &made;
        let (home, partner) = (home.fingerprint(), partner.fingerprint());
        out.result(
            &record,
            format_args!("{home} endorses {partner} for {} until {until}", joined(plmns, ", ")),
        )
    } else if is(REVOCATIONS) {
        let list = RevocationList::parse(file)?;
        let (pkg, number, entries, due) =
            (list.authority.fingerprint(), list.number, list.revoked.count(), list.next_update);
        let record = list_record(&list, path);
        out.result(
            &record,
            format_args!(
                "revocation list {number} of {pkg}; entries: {entries}; the next is due at {due}"
            ),
        )
    } else {
        show_keys(
            out,
            path,
            &Issued::parse(if is(RESPONSES) { RESPONSES } else { KEYS }, file)?,
            anchor,
        )
    }
}

fn show_keys(
    out: &mut Output,
    path: &Path,
    keys: &[Issued],
    anchor: Option<&Anchor>,
) -> Result<()> {
    let mut table =
        Table::new(&["cell", "seq", "expiry", "PKG key", "window", "PCI", "ARFCN", "status"]);
    for issued in keys {
        let record = KeyRecord::new(issued, path);
        let mut status =
            record.request.map_or("a key".into(), |request| format!("the response to {request}"));
        if let (Issued::Key(key), Some(anchor)) = (issued, anchor) {
            let checked = anchor
                .params_for(&key.name, key.secret.params_digest())
                .and_then(|params| key.secret.check(params).map_err(Error::refused));
            checked.map_err(|error| error.about(format_args!("cell {}", key.cell())))?;
            status += " that matches the anchor";
        }
        if record.expiry <= now() {
            status += ", expired";
        }
        if out.json {
            out.record(&record)?;
        }
        let KeyRecord { cell, seq, expiry, key_id, window, pci, ssb_arfcn, .. } = record;
        table.row([
            cell.to_string(),
            seq.to_string(),
            expiry.to_string(),
            key_id.to_string(),
            or_dash(window),
            or_dash(pci),
            or_dash(ssb_arfcn),
            status,
        ]);
    }
    if let Some(issuer) = keys.first().map(Issued::issuer).filter(|_| !out.json) {
        out.line(format_args!(
            "{}: from PKG {}, for {}",
            path.display(),
            issuer.fingerprint,
            joined(&issuer.plmns, ", ")
        ))?;
        table.print(out)?;
    }
    Ok(())
}
