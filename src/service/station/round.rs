//! One visit to the server: asking for keys, checking them and installing them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use fgauth_core::document::Hex;
use fgauth_core::error::Error;
use fgauth_core::nr::CellId;
use fgauth_core::sib1::block::KeyName;
use fgauth_core::sib1::keyfile::{Issued, RESPONSES};
use fgauth_core::sib1::{Anchor, CellKey, Fingerprint};

use super::state::{Secret, State};
use super::{Event, Trouble, checked_anchor};
use crate::host::files::{self, Access, NewFile};
use crate::host::handover::keep_access;
use crate::host::turn::take_turn;
use crate::service::client::{Connection, Fault};
use crate::service::wire::{Answer, REQUEST_SPENT, Wish};

pub(super) fn key_path(out_dir: &Path, cell: CellId) -> PathBuf {
    out_dir.join(format!("{cell}.key"))
}

/// The key of this cell and PKG that the cell's file holds.
pub(super) fn installed(out_dir: &Path, cell: CellId, pkg: Fingerprint) -> Option<KeyName> {
    let path = Some(key_path(out_dir, cell)).filter(|path| path.is_file())?;
    let keys = CellKey::parse_file(&files::read(&path, files::SMALL).ok()?).ok()?;
    let ours = keys.iter().filter(|key| key.cell() == cell && key.issuer.fingerprint == pkg);
    ours.map(|key| key.name).max_by_key(|name| name.seq)
}

pub(super) enum Outcome {
    /// With how long the key has left, by the server's clock.
    Renewed(Duration),
    /// An old secret has served its turn, and is gone.
    DrawAgain,
    Failed(Trouble),
}

pub(super) struct Round<'a> {
    pub connection: Connection,
    pub state: &'a State,
    pub pkg: Fingerprint,
    /// Kept from round to round, so that its points are checked once.
    pub anchor: &'a mut Option<Anchor>,
    pub out_dir: &'a Path,
    pub tell: &'a mut dyn FnMut(Event),
}

impl Round<'_> {
    /// Renews as many cells as one request holds.
    pub async fn renew(&mut self, cells: &[CellId]) -> Result<Vec<(CellId, Outcome)>, Trouble> {
        let secrets = self.state.secrets(cells)?;
        let wish = |secret: &Secret| Wish {
            cell: secret.cell,
            request: Hex(secret.pending.request().point.encode()),
        };
        let reply = self.connection.keys(secrets.iter().map(wish).collect()).await?;
        let mut keys = Vec::new();
        for (secret, answer) in secrets.iter().zip(reply.answers) {
            keys.push(self.complete(secret, answer).await);
        }

        files::create_dir(self.out_dir, Access::Secret)?;
        let turn = take_turn(&key_path(self.out_dir, cells[0]));
        let (mut outcomes, mut used, mut drafts, mut fresh) = (vec![], vec![], vec![], vec![]);
        for (secret, key) in secrets.iter().zip(keys) {
            let outcome = match key.and_then(|key| self.draft(key)) {
                Ok((file, key)) => {
                    let left = key.name().expires().since(reply.time);
                    used.push(secret.cell);
                    drafts.push(file);
                    fresh.push(key);
                    Outcome::Renewed(left)
                }
                Err(trouble) if is_final(&trouble) => {
                    used.push(secret.cell);
                    if secret.is_new { Outcome::Failed(trouble) } else { Outcome::DrawAgain }
                }
                Err(trouble) => Outcome::Failed(trouble),
            };
            outcomes.push((secret.cell, outcome));
        }
        NewFile::commit_all(drafts)?;
        drop(turn);
        self.state.forget_secrets(&used)?;
        for key in fresh {
            let file = key_path(self.out_dir, key.name().cell);
            (self.tell)(Event::Renewed { key: Box::new(key), file });
        }
        Ok(outcomes)
    }

    async fn complete(&mut self, secret: &Secret, answer: Answer) -> Result<CellKey, Trouble> {
        let about = |error: Error| error.about("the server's response");
        let responses = match answer {
            Answer::Response(text) => Issued::parse(RESPONSES, text.as_bytes()).map_err(about)?,
            Answer::Refusal(code) => return Err(Fault::Refused(code).into()),
        };
        let [Issued::Response(response)] = &responses[..] else {
            return Err(Fault::Garbled.into());
        };
        let knows_it = |anchor: &Anchor| {
            anchor.fingerprint() == self.pkg
                && anchor.params_for(&response.name, &response.params).is_ok()
        };
        if !self.anchor.as_ref().is_some_and(knows_it) {
            *self.anchor = self.state.anchor();
        }
        let anchor = match self.anchor.as_ref().filter(|anchor| knows_it(anchor)) {
            Some(anchor) => anchor,
            None => {
                let anchor = checked_anchor(&self.connection.anchor().await?, self.pkg)?;
                self.state.save_anchor(&anchor)?;
                (self.tell)(Event::NewAnchor { key_id: response.name.key_id });
                self.anchor.insert(anchor)
            }
        };
        Ok(secret.pending.complete(&responses, anchor).map_err(about)?.key)
    }

    /// Writes the file that is to take the place of the cell's.
    fn draft(&mut self, key: CellKey) -> Result<(NewFile, Issued), Trouble> {
        if let Some(held) = installed(self.out_dir, key.cell(), self.pkg)
            && held.seq >= key.seq()
        {
            return Err(Trouble::NotRising { held: held.seq, offered: key.seq() });
        }
        let (path, key) = (key_path(self.out_dir, key.cell()), Issued::Key(key));
        let mut file = NewFile::create(&path, Access::Secret, true)?;
        file.write(key.to_file().as_bytes())?;
        if let Err(error) = keep_access(&file, &path) {
            (self.tell)(Event::Warning(error));
        }
        Ok((file, key))
    }
}

/// Whether asking again with the same secret could only end the same way.
fn is_final(trouble: &Trouble) -> bool {
    match trouble {
        Trouble::Server(Fault::Refused(code)) => code == REQUEST_SPENT,
        trouble => matches!(trouble, Trouble::NotRising { .. }),
    }
}
