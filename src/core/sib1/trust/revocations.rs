//! A PKG's signed list of what no longer holds.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::authority::{Authority, AuthorityKey, Statement};
use crate::Timestamp;
use crate::document::{Format, Hex};
use crate::error::{Error, Result};
use crate::nr::CellId;
use crate::sib1::block::KeyName;

pub const REVOCATIONS: Format =
    Format { name: "revocations", version: 1, made_by: "pkg revocations" };

/// The most entries that a list may have. It then takes 200 MB to read, beside its text.
pub const MAX_ENTRIES: usize = 4_000_000;
/// How many entries are parsed together. A TOML tree is thirty times the size of its text.
const ENTRIES_IN_PIECE: usize = 1000;
/// The size of a cell's entry in the signed statement.
const CELL_BYTES: usize = 25;

/// A cell's keys, up to a sequence number. It gives no reason, so it does not betray a warrant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct RevokedCell {
    pub cell: CellId,
    pub through_seq: u32,
    pub since: Timestamp,
    /// Whether the PKG also refuses the cell new keys. Only a restore reads this.
    pub barred: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct RetiredKey {
    pub key_id: u8,
    pub since: Timestamp,
}

/// The endorsements of a partner, up to a serial number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Withdrawal {
    pub partner: Authority,
    pub through_serial: u64,
    pub since: Timestamp,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Revoked {
    pub cells: Vec<RevokedCell>,
    pub keys: Vec<RetiredKey>,
    pub endorsements: Vec<Withdrawal>,
}

impl Revoked {
    pub fn count(&self) -> usize {
        self.cells.len() + self.keys.len() + self.endorsements.len()
    }

    /// Since when a cell's key is revoked. The cells have to be in order.
    pub(super) fn since(&self, key: &KeyName) -> Option<Timestamp> {
        let first = self.cells.partition_point(|entry| entry.cell < key.cell);
        let entries = self.cells[first..].iter().take_while(|entry| entry.cell == key.cell);
        entries.filter(|entry| key.seq <= entry.through_seq).map(|entry| entry.since).min()
    }
}

#[derive(Debug)]
pub struct RevocationList {
    pub authority: Authority,
    /// Rises with each list.
    pub number: u64,
    pub issued: Timestamp,
    pub next_update: Timestamp,
    pub revoked: Revoked,
    pub(super) signature: [u8; 64],
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Stored {
    authority: Authority,
    number: u64,
    issued: Timestamp,
    next_update: Timestamp,
    signature: Hex<64>,
    #[serde(default)]
    cell: Vec<RevokedCell>,
    #[serde(default)]
    pkg_key: Vec<RetiredKey>,
    #[serde(default)]
    endorsement: Vec<Withdrawal>,
}

impl Stored {
    /// Reads the head with the first entries, then the head again with each further piece.
    fn read(file: &[u8]) -> Result<Self> {
        let (mut cuts, mut entries) = (Vec::new(), 0);
        for (at, _) in file.windows(3).enumerate().filter(|(_, bytes)| bytes == b"\n[[") {
            cuts.extend((entries % ENTRIES_IN_PIECE == 0).then_some(at + 1));
            entries += 1;
            if entries > MAX_ENTRIES {
                return Err(Error::input(format!("it is over the limit of {MAX_ENTRIES} entries"))
                    .hint("check that it is the right file"));
            }
        }
        cuts.push(file.len());
        let (head, rest) = (&file[..cuts[0]], &cuts[1.min(cuts.len() - 1)..]);
        let mut whole: Self = REVOCATIONS.read(&file[..rest[0]])?;
        whole.cell.reserve_exact(entries.saturating_sub(whole.cell.len()));
        for cut in rest.windows(2) {
            let piece: Self =
                REVOCATIONS.read(&[head, &file[cut[0]..cut[1]]].concat()).map_err(|error| {
                    let skipped = file[head.len()..cut[0]].iter().filter(|&&byte| byte == b'\n');
                    error.lines_later(skipped.count() as u64)
                })?;
            whole.cell.extend(piece.cell);
            whole.pkg_key.extend(piece.pkg_key);
            whole.endorsement.extend(piece.endorsement);
        }
        Ok(whole)
    }
}

impl RevocationList {
    pub fn sign(
        authority: &AuthorityKey,
        number: u64,
        issued: Timestamp,
        next_update: Timestamp,
        revoked: Revoked,
    ) -> Self {
        let unsigned = Self {
            authority: authority.public(),
            number,
            issued,
            next_update,
            revoked,
            signature: [0; 64],
        };
        Self { signature: authority.sign(&unsigned.statement()), ..unsigned }
    }

    pub fn outranks(&self, other: &Self) -> bool {
        self.authority == other.authority && self.number > other.number
    }

    fn statement(&self) -> Statement {
        let Revoked { cells, keys, endorsements } = &self.revoked;
        let mut statement = Statement::new(b"fgauth/1/revocations\0", &self.authority);
        statement.number(self.number).time(self.issued).time(self.next_update).count(cells.len());
        statement.0.reserve_exact(CELL_BYTES * cells.len() + (1 << 16));
        for entry in cells {
            statement
                .number(entry.cell.value())
                .number(entry.through_seq.into())
                .time(entry.since)
                .bytes(&[entry.barred.into()]);
        }
        statement.count(keys.len());
        for entry in keys {
            statement.bytes(&[entry.key_id]).time(entry.since);
        }
        statement.count(endorsements.len());
        for entry in endorsements {
            statement.bytes(&entry.partner.0).number(entry.through_serial).time(entry.since);
        }
        statement
    }

    pub fn to_text(&self) -> String {
        let mut writer = REVOCATIONS
            .writer("A PKG's revocation list. Public. Pass the newest to --revocations.");
        writer
            .text("authority", self.authority)
            .bare("number", self.number)
            .text("issued", self.issued);
        writer.text("next-update", self.next_update).text("signature", Hex(self.signature));
        for entry in &self.revoked.cells {
            writer.entry("cell").text("cell", entry.cell).bare("through-seq", entry.through_seq);
            writer.text("since", entry.since).bare("barred", entry.barred);
        }
        for entry in &self.revoked.keys {
            writer.entry("pkg-key").bare("key-id", entry.key_id).text("since", entry.since);
        }
        for entry in &self.revoked.endorsements {
            writer
                .entry("endorsement")
                .text("partner", entry.partner)
                .bare("through-serial", entry.through_serial)
                .text("since", entry.since);
        }
        writer.finish().to_string()
    }

    /// As [`Self::parse`], with its cells in order. Its signature may not hold for that order.
    pub fn parse_for_lookup(file: &[u8]) -> Result<Arc<Self>> {
        let mut list = Self::parse(file)?;
        list.revoked.cells.sort_unstable_by_key(|entry| entry.cell);
        Ok(Arc::new(list))
    }

    /// Tells two lists apart that have one number, as they can after a restore.
    pub fn signature(&self) -> &[u8; 64] {
        &self.signature
    }

    /// Reads it, and checks that the authority which it names did sign it.
    pub fn parse(file: &[u8]) -> Result<Self> {
        let Stored {
            authority,
            number,
            issued,
            next_update,
            signature,
            cell,
            pkg_key,
            endorsement,
        } = Stored::read(file)?;
        let revoked = Revoked { cells: cell, keys: pkg_key, endorsements: endorsement };
        let list = Self { authority, number, issued, next_update, revoked, signature: signature.0 };
        authority.verify(&list.statement(), &list.signature).map(|()| list)
    }
}
