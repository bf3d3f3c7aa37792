//! Vectors for the NEA and NIA algorithms, their keys, and PDCP.

pub(super) mod algorithms;
pub(super) mod derive;
pub(super) mod protect;
pub(super) mod unprotect;

use fgauth_core::error::Result;
use serde_json::{Value, json};

use super::build::Builder;
use super::field::Role::*;
use super::field::Type::*;
use super::field::{Field, U32};
use super::values::{Values, unusable};
use crate::pdcp::{
    Algorithm, Channel, Cipher, Direction, Engine, Integrity, Key, Security, SnLength,
};

const ENGINES: [Engine; 3] = [Engine::Plain, Engine::Portable, Engine::Auto];
const NAMES: [&str; 8] = ["NEA0", "NEA1", "NEA2", "NEA3", "NIA0", "NIA1", "NIA2", "NIA3"];
const NEA: &[&str] = NAMES.split_at(4).0;
const NIA: &[&str] = NAMES.split_at(4).1;

/// The fields of a radio bearer, which its group gives, and then those of a case.
const fn on_bearer<const N: usize, const ALL: usize>(own: [Field; N]) -> [Field; ALL] {
    let shared = [
        Field("bearerType", Shared, OneOf(&["srb", "drb"]), "Signalling or data."),
        Field("bearerId", Shared, U32, "The radio bearer identity, which is BEARER + 1."),
        Field("direction", Shared, Number(1), "0 is uplink and 1 is downlink."),
        Field("snBits", SharedOption, Number(18), "The bits of a DRB's sequence number."),
        Field("sdapHeader", SharedOption, Boolean, "Whether an SDU's first byte stays clear."),
        Field("ciphering", Shared, OneOf(NEA), "The ciphering algorithm."),
        Field("cipheringKey", Shared, Bytes(16), "Its key."),
        Field("integrity", SharedOption, OneOf(NIA), "The integrity algorithm, if there is one."),
        Field("integrityKey", SharedOption, Bytes(16), "Its key."),
    ];
    assert!(ALL == shared.len() + N);
    let (mut all, mut at) = ([shared[0]; ALL], 0);
    while at < ALL {
        all[at] = if at < shared.len() { shared[at] } else { own[at - shared.len()] };
        at += 1;
    }
    all
}

fn direction(values: Values<'_>) -> Result<Direction> {
    let downlink = values.number::<u8>("direction")? == 1;
    Ok(if downlink { Direction::Downlink } else { Direction::Uplink })
}

/// One direction of a radio bearer, with its algorithms and keys.
struct Bearer {
    channel: Channel,
    ciphering: (Algorithm, Key),
    integrity: Option<(Algorithm, Key)>,
}

impl Bearer {
    fn open(group: Values<'_>) -> Result<Self> {
        let (identity, direction) = (group.number("bearerId")?, direction(group)?);
        let channel = match (group.text("bearerType")?, group.optional("snBits", Values::number)?) {
            ("srb", None | Some(12u8)) => Channel::srb(identity, direction),
            ("drb", Some(12)) => Channel::drb(identity, direction, SnLength::Bits12),
            ("drb", Some(18)) => Channel::drb(identity, direction, SnLength::Bits18),
            _ => return Err(unusable("snBits")("an SRB has 12, and a DRB states 12 or 18")),
        };
        let keyed = |name: &str, names| {
            let key = Key::from_bytes(&group.array(&format!("{name}Key"))?);
            Ok((group.choice(name, names, &Algorithm::ALL)?, key))
        };
        let sdap = group.0["sdapHeader"] == true;
        Ok(Self {
            channel: channel.map_err(unusable("bearerId"))?.with_sdap_header(sdap),
            ciphering: keyed("ciphering", NEA)?,
            integrity: group.optional("integrity", |_, name| keyed(name, NIA))?,
        })
    }

    fn security(&self, engine: Engine) -> Security {
        let integrity = self.integrity.as_ref();
        Security::new(
            Cipher::with_engine(self.ciphering.0, &self.ciphering.1, engine),
            integrity.map(|(algorithm, key)| Integrity::with_engine(*algorithm, key, engine)),
        )
    }
}

/// The bearers that both files go through, each with a comment.
fn bearers(set: &Builder) -> [(&'static str, Value); 6] {
    let bearer = |comment,
                  (id, direction): (u8, u8),
                  sn_bits: Option<u8>,
                  nea: usize,
                  nia: Option<usize>| {
        let group = json!({
            "bearerType": if sn_bits.is_some() { "drb" } else { "srb" },
            "bearerId": id,
            "direction": direction,
            "snBits": sn_bits,
            "sdapHeader": (id == 32).then_some(true),
            "ciphering": NEA[nea],
            "cipheringKey": set.hex(&format!("{comment}: ciphering"), 16),
            "integrity": nia.map(|nia| NIA[nia]),
            "integrityKey": nia.map(|_| set.hex(&format!("{comment}: integrity"), 16)),
        });
        (comment, super::with(&json!({}), group))
    };
    [
        bearer("an SRB under AES", (1, 1), None, 2, Some(2)),
        bearer("a DRB under SNOW 3G", (1, 0), Some(12), 1, Some(1)),
        bearer("a DRB under ZUC", (4, 1), Some(18), 3, Some(3)),
        bearer("the last DRB, with an SDAP header", (32, 0), Some(18), 2, Some(2)),
        bearer("an SRB that is not ciphered", (2, 0), None, 0, Some(1)),
        bearer("a DRB without integrity protection", (2, 1), Some(12), 2, None),
    ]
}
