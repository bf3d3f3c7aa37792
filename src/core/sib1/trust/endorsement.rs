//! One PKG's word for a roaming partner.

use serde::Deserialize;

use super::anchor::{
    Anchor, {self},
};
use super::authority::{Authority, AuthorityKey, Statement};
use crate::Timestamp;
use crate::document::{Format, Hex};
use crate::error::Result;
use crate::nr::Plmn;

pub const ENDORSEMENT: Format = Format { name: "endorsement", version: 1, made_by: "pkg endorse" };

/// It names the partner by its authority, which outlasts rotations, and brings along the partner's
/// anchor as it was at the time.
#[derive(Debug)]
pub struct Endorsement {
    pub home: Authority,
    /// Rises with each endorsement that the home PKG makes.
    pub serial: u64,
    pub plmns: Vec<Plmn>,
    pub until: Timestamp,
    pub partner: Anchor,
    signature: [u8; 64],
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    authority: Authority,
    serial: u64,
    plmns: Vec<Plmn>,
    until: Timestamp,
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
        let unsigned =
            Self { home: home.public(), serial, plmns, until, partner, signature: [0; 64] };
        Self { signature: home.sign(&unsigned.statement()), ..unsigned }
    }

    fn statement(&self) -> Statement {
        let mut statement = Statement::new(b"fgauth/1/endorsement\0", &self.home);
        statement
            .bytes(&self.partner.authority.0)
            .number(self.serial)
            .time(self.until)
            .plmns(&self.plmns);
        statement
    }

    pub fn to_text(&self) -> String {
        let mut writer = ENDORSEMENT.writer(
            "A PKG's endorsement of a roaming partner. Public. Pass it to --trust beside the home \
             anchor.",
        );
        writer.text("authority", self.home).bare("serial", self.serial).list("plmns", &self.plmns);
        writer.text("until", self.until).text("signature", Hex(self.signature)).table("partner");
        self.partner.write(&mut writer, "partner.key");
        writer.finish().to_string()
    }

    /// Reads it, and checks its signature and that of the anchor in it.
    pub fn parse(text: &str) -> Result<Self> {
        let Stored { authority, serial, plmns, until, signature, partner } =
            ENDORSEMENT.parse(text)?;
        let endorsement = Self {
            home: authority,
            serial,
            plmns,
            until,
            partner: partner.read()?,
            signature: signature.0,
        };
        authority.verify(&endorsement.statement(), &endorsement.signature).map(|()| endorsement)
    }
}
