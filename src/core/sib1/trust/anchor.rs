//! The trust anchor: a PKG's networks and public parameters, signed by its authority.

use std::sync::Arc;

use serde::Deserialize;

use super::authority::{Authority, AuthorityKey, Fingerprint, Statement};
use crate::Timestamp;
use crate::document::{Format, Hex, RECOPY, Writer};
use crate::e2ibs::PublicParams;
use crate::error::{Error, Result};
use crate::nr::Plmn;
use crate::sib1::Issuer;
use crate::sib1::block::KeyName;

pub const ANCHOR: Format = Format { name: "anchor", version: 1, made_by: "pkg export" };
/// How the signed statement starts. The compact form is that statement and its signature.
const LABEL: &[u8] = b"fgauth/1/anchor\0";

/// One generation of a PKG's master key.
#[derive(Clone, Debug)]
pub struct PkgKey {
    pub id: u8,
    pub activation: Timestamp,
    pub expiry: Timestamp,
    /// Since when it is known to have leaked.
    pub retired: Option<Timestamp>,
    pub params: Arc<PublicParams>,
}

#[derive(Clone, Debug)]
pub struct Anchor {
    pub authority: Authority,
    pub plmns: Vec<Plmn>,
    pub keys: Vec<PkgKey>,
    pub(super) signature: [u8; 64],
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Stored {
    fingerprint: Fingerprint,
    authority: Authority,
    plmns: Vec<Plmn>,
    signature: Hex<64>,
    #[serde(default)]
    key: Vec<StoredKey>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct StoredKey {
    key_id: u8,
    activation: Timestamp,
    expiry: Timestamp,
    retired: Option<Timestamp>,
    k: u32,
    points: Vec<Hex<32>>,
}

impl Anchor {
    pub fn sign(authority: &AuthorityKey, plmns: Vec<Plmn>, keys: Vec<PkgKey>) -> Self {
        let unsigned = Self { authority: authority.public(), plmns, keys, signature: [0; 64] };
        Self { signature: authority.sign(&unsigned.statement()), ..unsigned }
    }

    pub fn fingerprint(&self) -> Fingerprint {
        self.authority.fingerprint()
    }

    pub fn issuer(&self) -> Issuer {
        Issuer { fingerprint: self.fingerprint(), plmns: self.plmns.clone() }
    }

    /// The parameters that a cell key says it was issued under.
    pub fn params_for(&self, name: &KeyName, digest: &[u8; 32]) -> Result<&Arc<PublicParams>> {
        let key =
            self.keys.iter().find(|key| key.id == name.key_id && key.params.digest() == digest);
        key.map(|key| &key.params).ok_or_else(|| {
            Error::refused(format!(
                "anchor {} does not hold the PKG key {} that issued it",
                self.fingerprint(),
                name.key_id
            ))
            .hint(
                "it is from another PKG, or the anchor predates a rotation and has to be exported \
                 again",
            )
        })
    }

    /// Checks that every public point has the group's order.
    pub fn check_points(&self) -> Result<()> {
        let check = |key: &PkgKey| {
            key.params
                .check_points()
                .map_err(|why| Error::refused(format!("PKG key {}: {why}", key.id)))
        };
        self.keys.iter().try_for_each(check)
    }

    fn statement(&self) -> Statement {
        let mut statement = Statement::new(LABEL, &self.authority);
        statement.plmns(&self.plmns).count(self.keys.len());
        for key in &self.keys {
            statement
                .bytes(&[key.id])
                .time(key.activation)
                .time(key.expiry)
                .bytes(&[key.retired.is_some().into()]);
            if let Some(retired) = key.retired {
                statement.time(retired);
            }
            let points = key.params.points();
            statement
                .bytes(&[key.params.shape().k() as u8])
                .count(points.len())
                .bytes(points.as_flattened());
        }
        statement
    }

    /// SHA-256 of the compact form.
    pub(super) fn digest(&self) -> [u8; 32] {
        crate::secret::sha256(&[&self.to_binary()])
    }

    fn verified(self) -> Result<Self> {
        self.authority.verify(&self.statement(), &self.signature).map(|()| self)
    }

    pub fn to_text(&self) -> String {
        let mut writer = ANCHOR.writer(
            "A PKG's trust anchor. Public. Compare its fingerprint with the operator's before you \
             trust it.",
        );
        self.write(&mut writer, "key");
        writer.finish().to_string()
    }

    /// Writes the anchor's keys into the current table, with each PKG key as a `[[key_table]]`.
    pub(super) fn write(&self, writer: &mut Writer, key_table: &str) {
        writer.text("fingerprint", self.fingerprint()).text("authority", self.authority);
        writer.list("plmns", &self.plmns).text("signature", Hex(self.signature));
        for key in &self.keys {
            writer
                .entry(key_table)
                .bare("key-id", key.id)
                .text("activation", key.activation)
                .text("expiry", key.expiry);
            writer.optional("retired", key.retired).bare("k", key.params.shape().k());
            writer.column("points", key.params.points().iter().copied().map(Hex));
        }
    }

    /// The compact form, for a card.
    pub fn to_binary(&self) -> Vec<u8> {
        [&self.statement().0[..], &self.signature].concat()
    }

    pub fn is_binary(file: &[u8]) -> bool {
        file.starts_with(LABEL)
    }

    /// Reads either form, and checks its signature.
    pub fn parse(file: &[u8]) -> Result<Self> {
        let Some(body) = file.strip_prefix(LABEL) else {
            return ANCHOR.read::<Stored>(file)?.read();
        };
        let anchor = Cursor(body).anchor();
        let anchor = anchor.ok_or_else(|| Error::input("it is a damaged anchor").hint(RECOPY))?;
        let statement = &file[..file.len() - anchor.signature.len()];
        anchor.authority.verify_bytes(statement, &anchor.signature)?;
        Ok(anchor)
    }
}

impl Stored {
    pub fn read(self) -> Result<Anchor> {
        if self.fingerprint != self.authority.fingerprint() {
            return Err(Error::input(
                "its fingerprint is not that of its key, so it is forged, edited or damaged",
            )
            .hint("get it again from its PKG"));
        }
        let keys = self.key.into_iter().map(|key| {
            let params = PublicParams::new(key.k, key.points.iter().map(|point| point.0).collect());
            let params = params.map_err(|why| {
                Error::input(format!("PKG key {}: {why}", key.key_id)).hint(RECOPY)
            })?;
            Ok(PkgKey {
                id: key.key_id,
                activation: key.activation,
                expiry: key.expiry,
                retired: key.retired,
                params: params.into(),
            })
        });
        Anchor {
            authority: self.authority,
            plmns: self.plmns,
            keys: keys.collect::<Result<_>>()?,
            signature: self.signature.0,
        }
        .verified()
    }
}

/// Reads the compact form.
struct Cursor<'a>(&'a [u8]);

impl Cursor<'_> {
    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (taken, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*taken)
    }

    fn time(&mut self) -> Option<Timestamp> {
        Some(Timestamp::from_nanos(i64::from_be_bytes(self.take()?).into()))
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..u32::from_be_bytes(self.take()?)).map(|_| item(self)).collect()
    }

    fn points(&mut self) -> Option<Vec<[u8; 32]>> {
        let count = u32::from_be_bytes(self.take()?) as usize;
        let points = self.0.as_chunks().0.get(..count)?;
        self.0 = &self.0[size_of_val(points)..];
        Some(points.to_vec())
    }

    fn plmn(&mut self) -> Option<Plmn> {
        let (mcc, mnc) = (u16::from_be_bytes(self.take()?), u16::from_be_bytes(self.take()?));
        let plmn = Plmn { mcc, mnc: mnc & 0x7fff, long_mnc: mnc >> 15 == 1 };
        (plmn.to_string().parse() == Ok(plmn)).then_some(plmn)
    }

    fn key(&mut self) -> Option<PkgKey> {
        let ([id], activation, expiry) = (self.take()?, self.time()?, self.time()?);
        let retired = match self.take()? {
            [0] => None,
            [1] => Some(self.time()?),
            _ => return None,
        };
        let [k] = self.take()?;
        Some(PkgKey {
            id,
            activation,
            expiry,
            retired,
            params: PublicParams::new(k.into(), self.points()?).ok()?.into(),
        })
    }

    fn anchor(&mut self) -> Option<Anchor> {
        let anchor = Anchor {
            authority: Authority(self.take()?),
            plmns: self.list(Self::plmn)?,
            keys: self.list(Self::key)?,
            signature: self.take()?,
        };
        self.0.is_empty().then_some(anchor)
    }
}
