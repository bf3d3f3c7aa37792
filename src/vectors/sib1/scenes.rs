//! Small captures that earn each verdict, and their neighbours that just do not.

use fgauth_core::error::Result;
use fgauth_core::nr::{Plmn, Radio};
use fgauth_core::sib1::Verdict::{self, *};
use fgauth_core::sib1::trust::{
    AuthorityKey, Endorsement, PkgKey, RetiredKey, RevocationList, Revoked, RevokedCell, Withdrawal,
};
use fgauth_core::sib1::{Anchor, Entry, sample};
use fgauth_core::sib1::{Npn, NpnId};
use serde_json::{Value, json};

use super::recipe::Recipe;
use super::verify::{frame, outcome};
use super::{
    CELL, HOME, KEY_LIFE_MS, MIB, OTHER_CELL, PARTNER, RADIO, at, entry, message, with_field,
};
use crate::synth::Capture;
use crate::vectors::build::Builder;
use crate::vectors::e2ibs::{Pkg, SMALL, setup};
use crate::vectors::primitives::flipped;
use crate::vectors::values::Values;
use crate::vectors::with;

const YEAR_MS: i64 = 365 * 86_400_000;
const ANCHOR: &str = "sib1/anchor.toml";
const COMPACT: &str = "sib1/anchor.bin";
const ENDORSEMENT: &str = "sib1/endorsement.toml";
const CARD: &str = "sib1/card.bin";
const LATER_LIST: &str = "sib1/later-revocations.toml";
const LIST: &str = "sib1/revocations.toml";
/// From when the list's entries hold.
const REVOKED_MS: i64 = 10_000;

#[derive(Clone)]
struct Frame {
    millis: i64,
    pdu: Vec<u8>,
    radio: Option<(u16, u32)>,
    /// A MIB has none.
    verdict: Option<Verdict>,
}

fn sib1(millis: i64, pdu: Vec<u8>, verdict: Verdict) -> Frame {
    Frame { millis, pdu, radio: None, verdict: Some(verdict) }
}

fn mib(millis: i64, pdu: [u8; 3]) -> Frame {
    Frame { millis, pdu: pdu.into(), radio: None, verdict: None }
}

impl Recipe<'_> {
    /// The SIB1, signed and captured at this time.
    fn sent(&self, millis: i64, verdict: Verdict) -> Frame {
        sib1(millis, Self { signed_at: millis, ..self.clone() }.signed(), verdict)
    }

    fn naming(&self, entries: &[Entry]) -> Self {
        Self { unsigned: message(entries), ..self.clone() }
    }
}

struct Scenes<'a> {
    set: &'a mut Builder,
    /// What the verifier is given in the cases that follow.
    given: Value,
    count: usize,
}

impl Scenes<'_> {
    /// Starts the cases under a flag, for a verifier that trusts the home anchor alone.
    fn about(&mut self, flag: &'static str, note: &str) {
        self.set.flag(flag, note);
        self.given = json!({"trust": [ANCHOR]});
    }

    fn give(&mut self, more: Value) {
        self.given = with(&self.given, more);
    }

    fn one(&mut self, comment: &str, frame: Frame) -> Result<()> {
        self.add(comment, &[frame])
    }

    fn add(&mut self, comment: &str, frames: &[Frame]) -> Result<()> {
        let mut capture = Capture::new(frames.iter().any(|frame| frame.radio.is_some()));
        let mut listed = Vec::new();
        for Frame { millis, pdu, radio, verdict } in frames {
            let radio = radio.and_then(|(pci, arfcn)| Radio::new(pci, arfcn));
            capture.add(at(*millis), verdict.is_none(), radio, pdu)?;
            let first = if verdict.is_none() { pdu[0] & 0x81 } else { pdu[0] };
            let pdu = hex::encode([&[first], &pdu[1..]].concat());
            listed.push(frame(at(*millis), verdict.is_none(), pdu, radio));
        }
        let verdicts: Vec<_> = frames.iter().filter_map(|frame| frame.verdict).collect();
        let last = *verdicts.last().expect("a scene has a SIB1");
        self.count += 1;
        let path = self.set.attach(format!("sib1/{:02}-{last}.pcap", self.count), capture.take());
        let case = json!({"capture": path, "frames": listed, "verdicts": verdicts});
        self.set.add(comment, with(&with(&self.given, case), outcome(last)));
        Ok(())
    }
}

/// Writes the files of trust. The home PKG's key 2 and the endorsement end with the cell keys.
fn attach_trust(set: &mut Builder, [first, second, partner]: [&Pkg; 3]) {
    let key = |id, pkg: &Pkg, expiry| PkgKey {
        id,
        activation: at(-YEAR_MS),
        expiry: at(expiry),
        retired: None,
        params: pkg.master.params().clone(),
    };
    let [home, abroad] = ["home authority", "partner authority"]
        .map(|label| AuthorityKey::from_seed(set.array(label).into()));
    let keys = vec![key(1, first, YEAR_MS), key(2, second, KEY_LIFE_MS)];
    let anchor = Anchor::sign(&home, vec![HOME], keys);
    set.attach(ANCHOR.into(), anchor.to_text());
    set.attach(COMPACT.into(), anchor.to_binary());
    set.attach(CARD.into(), Anchor::sign(&home, vec![HOME], anchor.keys[1..].into()).to_binary());
    let later = RevocationList::sign(&home, 2, at(0), at(YEAR_MS), Revoked::default());
    set.attach(LATER_LIST.into(), later.to_text());
    let partner = Anchor::sign(&abroad, vec![PARTNER], vec![key(1, partner, YEAR_MS)]);
    let endorsement = Endorsement::sign(&home, 1, vec![PARTNER], at(KEY_LIFE_MS), partner);
    set.attach(ENDORSEMENT.into(), endorsement.to_text());
    let since = at(REVOKED_MS);
    let revoked = Revoked {
        cells: vec![RevokedCell { cell: CELL, through_seq: 7, since, barred: false }],
        keys: vec![RetiredKey { key_id: 2, since }],
        endorsements: vec![Withdrawal { partner: abroad.public(), through_serial: 1, since }],
    };
    set.attach(LIST.into(), RevocationList::sign(&home, 1, at(0), at(YEAR_MS), revoked).to_text());
}

pub(super) fn make(set: &mut Builder) -> Result<()> {
    let pkg = |label| Pkg::open(Values(&setup(set, label, SMALL)));
    let (first, second, abroad) = (pkg("first")?, pkg("second")?, pkg("partner")?);
    attach_trust(set, [&first, &second, &abroad]);
    set.group("a home network, 001-01, and its roaming partner, 999-70", json!({}))?;
    let home = Recipe::new(&first);
    let rotated = Recipe { key_id: 2, seq: 8, ..Recipe::new(&second) };
    let partner = Recipe::new(&abroad).naming(&[entry(&[PARTNER], CELL)]);

    let scenes = &mut Scenes { set, given: Value::Null, count: 0 };
    genuine(scenes, &home, &rotated, &partner)?;
    form(scenes, &home)?;
    signers(scenes, &home, &partner)?;
    lifetimes(scenes, &home, &rotated, &partner)?;
    freshness(scenes, &home, &partner)?;
    surroundings(scenes, &home)?;
    non_public(scenes, &home)?;
    limits(scenes, &home, &rotated)
}

fn genuine(
    scenes: &mut Scenes<'_>,
    home: &Recipe,
    rotated: &Recipe,
    partner: &Recipe,
) -> Result<()> {
    scenes.about("Genuine", "Every check passes.");
    scenes.one("an ordinary cell", home.sent(0, Valid))?;
    let padded = [&home.signed()[..], &[0, 0, 0x2b]].concat();
    scenes.one("padding is not signed", sib1(0, padded, Valid))?;
    scenes.one("the PKG's second key", rotated.sent(0, Valid))?;
    scenes.give(json!({"trust": [COMPACT]}));
    scenes.one("the anchor in its compact form", home.sent(0, Valid))?;
    scenes.give(json!({"trust": [ANCHOR, ENDORSEMENT]}));
    scenes.one("an endorsed partner's cell", partner.sent(0, Valid))
}

fn form(scenes: &mut Scenes<'_>, home: &Recipe) -> Result<()> {
    scenes.about("Malformed", "One rule of form is broken. A whole block has a good signature.");
    let (signed, block) = (home.signed(), home.block());
    let two_octets = with_field(&home.unsigned, &[&[0x80, 110], &block[..]].concat());
    let edited = |edit| Recipe { edit, ..home.clone() }.signed();
    let cases = [
        ("the message ends inside the block", signed[..signed.len() - 10].to_vec()),
        ("a block of 109 bytes", home.holding(&block[..109])),
        ("a block of 111 bytes", home.holding(&[&block[..], &[0]].concat())),
        ("the block's length takes two octets", two_octets),
        ("bit 36 of the cell identity is set", edited(|header| header[2] |= 0x10)),
        ("the sequence number is zero", edited(|header| header[11..15].fill(0))),
        ("the window is zero", edited(|header| header[58..60].fill(0))),
        ("L is one byte past the data", edited(|header| header[61] += 1)),
        ("L ends before the place of the field", edited(|header| header[61] -= 1)),
    ];
    for (comment, pdu) in cases {
        scenes.one(comment, sib1(0, pdu, Malformed))?;
    }
    scenes.one("the signing time is zero", home.sent(KEY_LIFE_MS, Malformed))?;

    scenes.about("Unsigned", "There is no block of format 1.");
    scenes.one("no lateNonCriticalExtension", sib1(0, home.unsigned.clone(), Unsigned))?;
    scenes.one("an empty one", sib1(0, home.holding(&[]), Unsigned))?;
    scenes.one("one that starts with e2", sib1(0, edited(|header| header[0] = 0xe2), Unsigned))
}

fn signers(scenes: &mut Scenes<'_>, home: &Recipe, partner: &Recipe) -> Result<()> {
    scenes.about("UnknownPkg", "The signature is good, and no anchor has its key id and network.");
    scenes.one("key id 3", Recipe { key_id: 3, ..home.clone() }.sent(0, UnknownPkg))?;
    scenes.one("a partner without its endorsement", partner.sent(0, UnknownPkg))?;
    let longer = home.naming(&[entry(&[Plmn { long_mnc: true, ..HOME }], CELL)]);
    scenes.one("001-001 is not 001-01", longer.sent(0, UnknownPkg))?;

    scenes.about("BadSignature", "A signed byte was changed, or the wrong PKG made the key.");
    let tampered = sample::tampered(home.signed());
    scenes.one("q-RxLevMin was changed", sib1(0, tampered, BadSignature))?;
    let block = home.block();
    let places = [
        ("the key's expiry", 10),
        ("the sequence number", 14),
        ("the MIB", 49),
        ("the radio", 53),
        ("the signing time", 57),
        ("the window", 59),
        ("h", 62),
        ("s", 78),
    ];
    for (field, place) in places {
        // The window grows so that the second by which the expiry moves makes nothing else wrong.
        let (block, millis) = match place {
            10 => (Recipe { window_ms: 5000, ..home.clone() }.block(), 1000),
            _ => (block.clone(), 0),
        };
        let pdu = home.holding(&flipped(&block, place));
        scenes.one(&format!("{field} was changed"), sib1(millis, pdu, BadSignature))?;
    }
    scenes.give(json!({"trust": [ANCHOR, ENDORSEMENT]}));
    let posing = Recipe::new(partner.pkg).sent(0, BadSignature);
    scenes.one("a partner signs for the home network", posing)?;

    scenes.about("CellMismatch", "The signature is good, and the key is another cell's.");
    let moved = Recipe { cell: OTHER_CELL, ..home.clone() };
    scenes.one("a neighbour's key", moved.sent(0, CellMismatch))?;
    let twice = home.naming(&[entry(&[HOME], CELL), entry(&[HOME], OTHER_CELL)]);
    scenes.one("a second entry names another cell", twice.sent(0, CellMismatch))?;

    scenes.about("UnvouchedPlmn", "SIB1 also names a network that the signer does not hold.");
    let shared = home.naming(&[entry(&[HOME, PARTNER], CELL)]);
    scenes.one("in the signer's entry", shared.sent(0, UnvouchedPlmn))?;
    let apart = home.naming(&[entry(&[PARTNER], OTHER_CELL), entry(&[HOME], CELL)]);
    scenes.one("in an entry of its own", apart.sent(0, UnvouchedPlmn))?;
    scenes.give(json!({"plmn": HOME}));
    scenes.one("the signer's subscriber ignores it", apart.sent(0, Valid))?;
    scenes.give(json!({"plmn": PARTNER}));
    scenes.one("the other network's subscriber has no anchor", apart.sent(0, UnknownPkg))
}

fn lifetimes(
    scenes: &mut Scenes<'_>,
    home: &Recipe,
    rotated: &Recipe,
    partner: &Recipe,
) -> Result<()> {
    let outliving = |recipe: &Recipe| {
        Recipe { expiry: KEY_LIFE_MS + 1000, ..recipe.clone() }.sent(0, PkgExpired)
    };
    let after_expiry = |recipe: &Recipe, late, verdict| Frame {
        millis: KEY_LIFE_MS + late,
        ..recipe.sent(KEY_LIFE_MS - 200, verdict)
    };
    scenes.about("PkgExpired", "The end of a PKG key or of an endorsement. No skew applies.");
    scenes.one("the cell key outlives the PKG key", outliving(rotated))?;
    scenes.one("the PKG key's last instant", after_expiry(rotated, 0, Valid))?;
    scenes.one("1 ms later", after_expiry(rotated, 1, PkgExpired))?;
    scenes.give(json!({"trust": [ANCHOR, ENDORSEMENT]}));
    scenes.one("the cell key outlives the endorsement", outliving(partner))?;
    scenes.one("1 ms after the endorsement", after_expiry(partner, 1, PkgExpired))?;

    scenes.about("KeyExpired", "The end of a cell key, while the signature's window is open.");
    let last =
        |late, verdict| Frame { millis: KEY_LIFE_MS + late, ..home.sent(KEY_LIFE_MS - 1, verdict) };
    scenes.one("49 ms after the expiry", last(49, Valid))?;
    scenes.one("50 ms after the expiry", last(50, KeyExpired))?;

    scenes.about("Revoked", "The list kills one cell's keys up to 7, PKG key 2 and the partner.");
    scenes.give(json!({"trust": [ANCHOR, ENDORSEMENT], "revocations": [LIST]}));
    scenes.one("1 ms before the entry holds", home.sent(REVOKED_MS - 1, Valid))?;
    scenes.one("the last key on the list", home.sent(REVOKED_MS, Verdict::Revoked))?;
    scenes.one("the next key", Recipe { seq: 8, ..home.clone() }.sent(REVOKED_MS, Valid))?;
    let other = Recipe { cell: OTHER_CELL, ..home.naming(&[entry(&[HOME], OTHER_CELL)]) };
    scenes.one("another cell", other.sent(REVOKED_MS, Valid))?;
    scenes.one("a retired PKG key", rotated.sent(REVOKED_MS, Verdict::Revoked))?;
    scenes.one("a withdrawn endorsement", partner.sent(REVOKED_MS, Verdict::Revoked))
}

fn freshness(scenes: &mut Scenes<'_>, home: &Recipe, partner: &Recipe) -> Result<()> {
    let heard = |millis, verdict| sib1(millis, home.signed(), verdict);
    scenes.about("Freshness", "The edges of a window of 200 ms.");
    scenes.one("50 ms before the signing time", heard(-50, Valid))?;
    scenes.one("51 ms before it", heard(-51, Future))?;
    scenes.one("249 ms after it", heard(249, Valid))?;
    scenes.one("250 ms after it", heard(250, Stale))?;
    scenes.add("a replay of a frame that passed", &[heard(0, Valid), heard(5000, Stale)])?;
    scenes.give(json!({"skewMs": 0}));
    scenes.one("200 ms after it, with no skew", heard(200, Stale))?;

    scenes.about("Superseded", "Key 8 is on air, and then key 7. The overlap is 60 s.");
    let newer = Recipe { seq: 8, ..home.clone() };
    scenes.add("60 s later", &[newer.sent(0, Valid), home.sent(60_000, Valid)])?;
    scenes.add("1 ms more", &[newer.sent(0, Valid), home.sent(60_001, Superseded)])?;
    let brief = Recipe { expiry: 30_000, ..newer.clone() }.sent(0, Valid);
    scenes.add("key 8 has expired", &[brief, home.sent(60_001, Valid)])?;
    let forged = Recipe { pkg: partner.pkg, ..newer }.sent(0, BadSignature);
    scenes.add("key 8 is forged", &[forged, home.sent(60_001, Valid)])
}

fn surroundings(scenes: &mut Scenes<'_>, home: &Recipe) -> Result<()> {
    scenes.about("Mib", "The signed MIB against the one captured before the SIB1.");
    let covered = Recipe { mib: Some(MIB), ..home.clone() };
    let barred = [MIB[0], MIB[1], MIB[2] ^ 0x04];
    let renumbered = mib(0, [0x7e, MIB[1], MIB[2]]);
    scenes.add("only the frame number differs", &[renumbered, covered.sent(0, Valid)])?;
    scenes.add("the cell is barred", &[mib(0, barred), covered.sent(0, MibMismatch)])?;
    scenes.add("that MIB is over 30 s old", &[mib(0, barred), covered.sent(30_001, Valid)])?;
    scenes.add("the MIB is not covered", &[mib(0, barred), home.sent(0, Valid)])?;

    scenes.about("Radio", "The signed PCI and ARFCN against those that the capture records.");
    let covered = Recipe { radio: Some(RADIO), ..home.clone() };
    let on = |radio, frame| Frame { radio: Some(radio), ..frame };
    let (pci, arfcn) = RADIO;
    scenes.one("both match", on(RADIO, covered.sent(0, Valid)))?;
    scenes.one("another PCI", on((pci + 1, arfcn), covered.sent(0, RadioMismatch)))?;
    scenes.one("another ARFCN", on((pci, arfcn + 1), covered.sent(0, RadioMismatch)))?;
    scenes.one("the capture records neither", covered.sent(0, Valid))?;
    scenes.one("the radio is not covered", on(RADIO, home.sent(0, Valid)))
}

fn non_public(scenes: &mut Scenes<'_>, home: &Recipe) -> Result<()> {
    let adding = |plmn, id, cell| {
        let npn = Npn { plmn, id, tac: 7, cell, reserved: false };
        Recipe { unsigned: sample::with_npn(&[entry(&[HOME], CELL)], &[npn], 3), ..home.clone() }
    };
    scenes.about("NonPublic", "npn-IdentityInfoList counts as the ordinary list does.");
    for (kind, id) in [("an SNPN", NpnId::Nid(0x123)), ("a CAG", NpnId::Cag(5))] {
        let cases = [
            ("the signer's cell", adding(HOME, id, CELL).sent(0, Valid)),
            ("another cell", adding(HOME, id, OTHER_CELL).sent(0, CellMismatch)),
            ("another network", adding(PARTNER, id, CELL).sent(0, UnvouchedPlmn)),
        ];
        for (whose, frame) in cases {
            scenes.one(&format!("{kind} of {whose}"), frame)?;
        }
    }
    scenes.give(json!({"plmn": PARTNER}));
    let posing = adding(PARTNER, NpnId::Nid(0x123), CELL).sent(0, UnknownPkg);
    scenes.one("the SNPN's subscriber has no anchor", posing)
}

fn limits(scenes: &mut Scenes<'_>, home: &Recipe, rotated: &Recipe) -> Result<()> {
    scenes.about("ReplacedMib", "A MIB that was replaced before the signing time does not count.");
    let covered = Recipe { mib: Some(MIB), ..home.clone() };
    let barred = mib(160, [MIB[0], MIB[1], MIB[2] ^ 0x04]);
    let frames = [mib(0, MIB), covered.sent(0, Valid), barred, covered.sent(160, MibMismatch)];
    scenes.add("a true MIB, and then an altered one", &frames)?;

    scenes.about("LongWindow", "The verifier allows a window of 200 ms.");
    scenes.give(json!({"maxWindowMs": 200}));
    scenes.one("200 ms", home.sent(0, Valid))?;
    scenes
        .one("201 ms, and fresh", Recipe { window_ms: 201, ..home.clone() }.sent(0, LongWindow))?;

    scenes.about("Retired", "A retirement in any file that is given holds.");
    scenes.give(json!({"revocations": [LATER_LIST, LIST]}));
    scenes.one("a later list lacks it", rotated.sent(REVOKED_MS, Verdict::Revoked))?;
    scenes.give(json!({"trust": [ANCHOR, CARD], "revocations": []}));
    scenes.one("a card's anchor leaves out key 1", home.sent(0, Verdict::Revoked))?;
    scenes.one("and holds key 2", rotated.sent(0, Valid))
}
