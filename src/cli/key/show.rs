//! `key show`.

use std::path::{Path, PathBuf};

use clap::Args;
use fgauth_core::error::{Error, Result};
use fgauth_core::sib1::keyfile::{
    Issued, KEYS, KeyRequest, PendingKey, REQUEST, REQUEST_SECRET, RESPONSES,
};
use fgauth_core::sib1::trust::{ANCHOR, ENDORSEMENT, Endorsement, REVOCATIONS, RevocationList};
use fgauth_core::sib1::{Anchor, CellKey, Fingerprint};
use fgauth_core::text::joined;

use super::KeyRecord;
use super::entries::Listed;
use crate::cli::output::Output;
use crate::cli::pkg::{Report, endorsement_record, list_record, print_anchor};
use crate::cli::table::{Table, or_dash};
use crate::cli::{load, now};
use crate::host::text::counted;
use crate::pkg::{TOKEN, Token};

/// The bytes at the start of a file in which it declares its format.
const HEAD: usize = 1 << 16;

#[derive(Args)]
pub(in crate::cli) struct Show {
    /// The files to describe
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Check each key, response, list, endorsement and anchor against this anchor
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
    let text = fgauth_core::text::decode_lossy(&file[..file.len().min(HEAD)]);
    let is = |format: fgauth_core::document::Format| {
        fgauth_core::document::declared(&text) == Some(format.name)
    };
    if is(ANCHOR) || Anchor::is_binary(file) {
        let shown = Anchor::parse(file)?;
        warn_if_foreign(out, path, shown.fingerprint(), anchor);
        if !shown.keys.iter().any(|key| key.retired.is_none() && key.expiry > now()) {
            out.warn(format_args!(
                "{}: each of its PKG keys is expired or retired",
                path.display()
            ));
        }
        print_anchor(out, &shown)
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
    } else if is(TOKEN) {
        let Token { station, server, pkg, expiry, .. } = &Token::parse(file)?;
        warn_if_foreign(out, path, *pkg, anchor);
        if *expiry <= now() {
            out.warn(format_args!("{}: the token expired at {expiry}", path.display()));
        }
        let file = path.to_string_lossy();
        out.result(
            &Report::Token { station, server, pkg: *pkg, expiry: *expiry, file },
            format_args!("token of station {station} for PKG {pkg} at {server}, until {expiry}"),
        )
    } else if is(ENDORSEMENT) {
        let made = Endorsement::parse(&ENDORSEMENT.decode(file)?)?;
        let record = endorsement_record(&made, path);
        let Endorsement { home, plmns, until, partner, .. } = &made;
        let (home, partner) = (home.fingerprint(), partner.fingerprint());
        warn_if_foreign(out, path, home, anchor);
        if *until < now() {
            out.warn(format_args!("{}: the endorsement expired at {until}", path.display()));
        }
        out.result(
            &record,
            format_args!("{home} endorses {partner} for {} until {until}", joined(plmns, ", ")),
        )
    } else if is(REVOCATIONS) {
        let list = RevocationList::parse(file)?;
        let (pkg, number, entries, due) =
            (list.authority.fingerprint(), list.number, list.revoked.count(), list.next_update);
        warn_if_foreign(out, path, pkg, anchor);
        if due < now() {
            out.warn(format_args!(
                "{}: the list is overdue: the next was due at {due}",
                path.display()
            ));
        }
        let record = Listed::new(list_record(&list, path), &list.revoked);
        out.result(
            &record,
            format_args!(
                "revocation list {number} of {pkg}; entries: {entries}; the next is due at {due}"
            ),
        )?;
        if out.json { Ok(()) } else { record.print_entries(out) }
    } else {
        show_keys(
            out,
            path,
            &Issued::parse(if is(RESPONSES) { RESPONSES } else { KEYS }, file)?,
            anchor,
        )
    }
}

fn warn_if_foreign(out: &mut Output, path: &Path, author: Fingerprint, anchor: Option<&Anchor>) {
    if let Some(trusted) = anchor.map(Anchor::fingerprint).filter(|trusted| *trusted != author) {
        out.warn(format_args!(
            "{} is of another PKG, {author}, and not of the trusted {trusted}",
            path.display()
        ));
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
    let (mut expired, mut retired, mut unsigned) = (0, 0, 0);
    for issued in keys {
        let record = KeyRecord::new(issued, path);
        let mut status =
            record.request.map_or("a key".into(), |request| format!("the response to {request}"));
        if let Some(anchor) = anchor {
            let about = |error: Error| error.about(format_args!("cell {}", record.cell));
            match issued {
                Issued::Key(CellKey { name, secret, .. }) => {
                    let params = anchor.params_for(name, secret.params_digest()).map_err(about)?;
                    secret.check(params).map_err(|why| about(Error::refused(why)))?;
                    status += " that matches the anchor";
                }
                Issued::Response(response) => {
                    unsigned += u64::from(!response.check(anchor).map_err(about)?)
                }
            }
            if anchor.keys.iter().any(|key| key.id == record.key_id && key.retired.is_some()) {
                retired += 1;
            }
        }
        if record.expiry <= now() {
            status += ", expired";
            expired += 1;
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
    for (count, fault) in
        [(expired, "expired"), (retired, "from a retired PKG key"), (unsigned, "not signed")]
    {
        if count > 0 {
            let verb = if count == 1 { "is" } else { "are" };
            let noun = if matches!(keys[0], Issued::Key(_)) { "key" } else { "response" };
            out.warn(format_args!("{}: {} {verb} {fault}", path.display(), counted(count, noun)));
        }
    }
    Ok(())
}
