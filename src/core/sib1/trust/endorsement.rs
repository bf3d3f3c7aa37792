//! One PKG's word for a roaming partner.

use serde::Deserialize;

use super::anchor::{self, Anchor};
use super::authority::{Authority, AuthorityKey, Statement};
use crate::Timestamp;
use crate::document::{Format, Hex};
use crate::error::{Error, Result};
use crate::nr::Plmn;

pub const ENDORSEMENT: Format = Format { name: "endorsement", version: 2, made_by: "pkg endorse" };

/// It names the partner by its authority, which outlasts rotations, and brings along the partner's
/// anchor as it was at the time.
#[derive(Clone, Debug)]
pub struct Endorsement {
    pub home: Authority,
    /// Rises with each endorsement that the home PKG makes.
    pub serial: u64,
    pub plmns: Vec<Plmn>,
    pub until: Timestamp,
    pub partner: Anchor,
    /// The digest of that anchor, which version 1 did not sign.
    pub(super) covered: Option<[u8; 32]>,
    pub(super) signature: [u8; 64],
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Stored {
    authority: Authority,
    serial: u64,
    plmns: Vec<Plmn>,
    until: Timestamp,
    anchor_digest: Option<Hex<32>>,
    signature: Hex<64>,
    partner: anchor::Stored,
}

impl Endorsement {
    pub fn sign(
        home: &AuthorityKey,
        serial: u64,
        plmns: Vec<Plmn>,
        until: Timestamp,
        partner: Anchor,
    ) -> Self {
        let covered = Some(partner.digest());
        let unsigned = Self {
            home: home.public(),
            serial,
            plmns,
            until,
            partner,
            covered,
            signature: [0; 64],
        };
        Self { signature: home.sign(&unsigned.statement()), ..unsigned }
    }

    fn statement(&self) -> Statement {
        let label = if self.covered.is_some() {
            b"fgauth/2/endorsement\0"
        } else {
            b"fgauth/1/endorsement\0"
        };
        let mut statement = Statement::new(label, &self.home);
        statement
            .bytes(&self.partner.authority.0)
            .number(self.serial)
            .time(self.until)
            .plmns(&self.plmns);
        if let Some(digest) = &self.covered {
            statement.bytes(digest);
        }
        statement
    }

    pub fn to_text(&self) -> String {
        let mut writer = ENDORSEMENT.writer(
            "A PKG's endorsement of a roaming partner. Public. Pass it to --trust beside the home \
             anchor.",
        );
        writer.text("authority", self.home).bare("serial", self.serial).list("plmns", &self.plmns);
        writer.text("until", self.until).optional("anchor-digest", self.covered.map(Hex));
        writer.text("signature", Hex(self.signature)).table("partner");
        self.partner.write(&mut writer, "partner.key");
        writer.finish().to_string()
    }

    /// Reads it, and checks its signature and that of the anchor in it.
    pub fn parse(text: &str) -> Result<Self> {
        let Stored { authority, serial, plmns, until, anchor_digest, signature, partner } =
            ENDORSEMENT.parse(text)?;
        let endorsement = Self {
            home: authority,
            serial,
            plmns,
            until,
            partner: partner.read()?,
            covered: anchor_digest.map(|digest| digest.0),
            signature: signature.0,
        };
        authority.verify(&endorsement.statement(), &endorsement.signature)?;
        if endorsement.covered.is_some_and(|digest| digest != endorsement.partner.digest()) {
            return Err(Error::input("the anchor in it is not the one that was endorsed")
                .hint("get it again from its PKG; a partner's newer anchor goes to --partner"));
        }
        Ok(endorsement)
    }
}
