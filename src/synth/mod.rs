//! Test captures: made-up cells, attacks on them, and the verdicts and findings to expect.
//!
//! Those follow from how each frame was made. The verifier and the survey have no part in them.

mod attack;
mod capture;
mod cell;
mod route;
mod scenario;
mod story;

use std::sync::Arc;
use std::time::Duration;

use fgauth_core::e2ibs::{MasterKey, Shape};
use fgauth_core::error::{Error, Result};
use fgauth_core::nr::Mib;
use fgauth_core::secret::{MacKey, random};
use fgauth_core::sib1::block::KeyName;
use fgauth_core::sib1::trust::{AuthorityKey, PkgKey};
use fgauth_core::sib1::{
    Anchor, CellKey, Issuer, Sib1, SignOptions, Verdict, VerifyOptions, sample,
};

use self::attack::{Attack, Kind};
pub(crate) use self::capture::Capture;
use self::cell::Cell;
use self::route::Route;
pub(crate) use self::scenario::Scenario;
pub(crate) use self::story::ExpectedFinding;
use self::story::Story;
use crate::Timestamp;

/// The verdict that a SIB1 should get under the default settings, and what it should raise.
pub(crate) struct Expected {
    pub frame: u64,
    pub verdict: Verdict,
    pub case: &'static str,
    pub findings: Vec<ExpectedFinding>,
}

pub(crate) struct Synthesizer {
    scenario: Scenario,
    start: Timestamp,
    cells: Vec<Cell>,
    /// The way through the cells, if they are not all heard at once.
    route: Option<Route>,
    attacks: Vec<Attack>,
    master: MasterKey,
    /// The forger's PKG, which has the same key id.
    rogue: Option<MasterKey>,
    issuer: Arc<Issuer>,
    pub anchor: Anchor,
}

impl Synthesizer {
    pub fn new(scenario: Scenario, now: Timestamp) -> Result<Self> {
        let (cells, route) = match &scenario.drive {
            Some(drive) => (drive.cells()?, Some(drive.route(&scenario)?)),
            None => (scenario.cells()?, None),
        };
        let attacks = attack::plan(&scenario, &cells, route.as_ref())?;
        let start = scenario.start.unwrap_or(now).whole_millis();
        let expiry = (start + scenario.duration.0 + Duration::from_secs(365 * 86_400)).whole_secs();
        let keys_each = scenario.duration.0.as_nanos() / scenario.key_refresh().as_nanos();
        if start.secs() < 86_400 || u32::try_from(expiry.secs()).is_err() || keys_each > 1 << 30 {
            return Err(Error::input(
                "the scenario does not fit the years 1971 to 2105, or a cell's sequence numbers",
            )
            .hint("change `start`, `duration` or `key-refresh`"));
        }
        let seed = scenario.seed.map_or_else(
            || MacKey::sha256(&*random::<32>()),
            |seed| MacKey::sha256(&seed.to_be_bytes()),
        );
        let master = MasterKey::from_secret(&seed.tag(&[b"master"]), Shape::default());
        let rogue = attacks
            .iter()
            .any(|attack| attack.kind == Kind::Forged)
            .then(|| MasterKey::from_secret(&seed.tag(&[b"rogue"]), Shape::default()));
        let key = PkgKey {
            id: 1,
            activation: start.whole_secs(),
            expiry,
            retired: None,
            params: master.params().clone(),
        };
        let anchor = Anchor::sign(
            &AuthorityKey::from_seed(seed.tag(&[b"authority"])),
            vec![scenario.plmn],
            vec![key],
        );
        Ok(Self {
            scenario,
            start,
            cells,
            route,
            attacks,
            master,
            rogue,
            issuer: anchor.issuer().into(),
            anchor,
        })
    }

    /// Whether any cell signs, and so whether the anchor is of any use.
    pub fn signs(&self) -> bool {
        self.cells.iter().any(|cell| cell.signed)
    }

    /// How many SIB1s there will be.
    pub fn count(&self) -> u64 {
        let at_once = || self.scenario.rounds() as u64 * self.cells.len() as u64;
        self.route.as_ref().map_or_else(at_once, Route::count) + self.attacks.len() as u64
    }

    /// When each honest SIB1 is sent, with the index of its cell.
    fn schedule(&self) -> Box<dyn Iterator<Item = (Duration, usize)> + '_> {
        if let Some(route) = &self.route {
            return Box::new(route.schedule());
        }
        // The cells take turns, evenly spread over the period.
        let (cells, period) = (self.cells.len() as u128, self.scenario.period.0.as_nanos());
        Box::new((0..self.scenario.rounds() * cells).map(move |number| {
            (Duration::from_nanos((period * number / cells) as u64), (number % cells) as usize)
        }))
    }

    /// Hands `emit` each SIB1's expectation, with the bytes of the pcap file up to that frame.
    pub fn run(&self, mut emit: impl FnMut(&[u8], Expected) -> Result<()>) -> Result<()> {
        // Only GSMTAP can carry a PCI and an ARFCN, and only exported PDUs open in any Wireshark.
        let gsmtap = self.cells.iter().any(|cell| cell.radio.is_some());
        let (mut capture, mut story) = (Capture::new(gsmtap), Story::new(self.route.is_some()));
        let mut send = |at, cell: &Cell, attack: Option<Kind>, message: &[u8], verdict| {
            let (time, radio) = (self.time(at), cell.radio.filter(|_| gsmtap));
            if self.scenario.mib && attack.is_none_or(Kind::is_fake_cell) {
                capture.add(time, true, radio, &cell.mib())?;
            }
            let frame = capture.add(time, false, radio, message)?;
            let findings = story.tell(frame, Cell { radio, ..*cell }, attack);
            let case = attack.map_or("genuine", Kind::name);
            emit(&capture.take(), Expected { frame, verdict, case, findings })
        };
        let mut keys: Vec<Option<CellKey>> = self.cells.iter().map(|_| None).collect();
        let mut attacks = self.attacks.iter().peekable();
        for honest in self.schedule().map(Some).chain([None]) {
            while let Some(attack) =
                attacks.next_if(|attack| honest.is_none_or(|(at, _)| attack.at < at))
            {
                let (message, verdict) = self.hostile(attack)?;
                send(attack.at, &attack.sender, Some(attack.kind), &message, verdict)?;
            }
            let Some((at, index)) = honest else { break };
            let cell = &self.cells[index];
            if cell.signed {
                let name = self.key_name(cell, at);
                keys[index].take_if(|key| key.name != name);
                let key = keys[index].get_or_insert_with(|| self.key(&self.master, name));
                send(at, cell, None, &self.sign(cell, key, self.time(at))?, Verdict::Valid)?;
            } else {
                send(at, cell, None, &cell.sib1(self.scenario.plmn), Verdict::Unsigned)?;
            }
        }
        Ok(())
    }

    fn time(&self, offset: Duration) -> Timestamp {
        (self.start + offset).whole_millis()
    }

    /// The key that a cell uses at this offset. Number 1 is the one from before the start.
    fn key_name(&self, cell: &Cell, offset: Duration) -> KeyName {
        let refresh = self.scenario.key_refresh();
        let refreshes = (offset.as_nanos() / refresh.as_nanos()) as u32;
        let expiry = self.start + refresh * refreshes + self.scenario.key_lifetime.0;
        KeyName { key_id: 1, cell: cell.id, expiry: expiry.secs() as u32, seq: refreshes + 2 }
    }

    fn key(&self, master: &MasterKey, name: KeyName) -> CellKey {
        CellKey {
            name,
            issuer: Arc::clone(&self.issuer),
            defaults: SignOptions::default(),
            secret: master.extract(&name.encode()),
        }
    }

    fn sign(&self, cell: &Cell, key: &CellKey, at: Timestamp) -> Result<Vec<u8>> {
        let options = SignOptions::new(
            Mib::new(cell.mib()).filter(|_| self.scenario.mib),
            cell.radio,
            Some(self.scenario.window.0),
        );
        let message = cell.sib1(self.scenario.plmn);
        let draft = key
            .draft(&Sib1::decode(&message).map_err(Error::input)?, &message, at, &options)
            .map_err(Error::input)?;
        // With no randomness in the nonce, a seed fixes every byte of the capture.
        Ok(draft.seal(|bytes| key.secret.sign_with_aux(bytes, &[0; 32])).to_vec())
    }

    fn hostile(&self, attack: &Attack) -> Result<(Vec<u8>, Verdict)> {
        let (cell, now, skew) =
            (&self.cells[attack.victim], self.time(attack.at), VerifyOptions::default().skew);
        let (name, signed_at) =
            (self.key_name(cell, attack.at - attack.delay), self.time(attack.at - attack.delay));
        let copy = |master| self.sign(cell, &self.key(master, name), signed_at);
        Ok(match attack.kind {
            Kind::Tampered => (sample::tampered(copy(&self.master)?), Verdict::BadSignature),
            Kind::Forged => {
                (copy(self.rogue.as_ref().expect("a forgery has its PKG"))?, Verdict::BadSignature)
            }
            Kind::Expired => {
                let old = KeyName { seq: 1, expiry: self.start.secs() as u32 - 60, ..name };
                (
                    self.sign(
                        cell,
                        &self.key(&self.master, old),
                        old.expires() - self.scenario.window.0,
                    )?,
                    Verdict::KeyExpired,
                )
            }
            Kind::Replayed | Kind::Relayed => {
                let verdict = if now >= name.expires() + skew {
                    Verdict::KeyExpired
                } else if now >= signed_at + self.scenario.window.0 + skew {
                    Verdict::Stale
                } else if cell.radio.is_some() && attack.sender.radio != cell.radio {
                    Verdict::RadioMismatch
                } else {
                    // A quick copy on the same PCI and frequency cannot be told from the original.
                    Verdict::Valid
                };
                (copy(&self.master)?, verdict)
            }
            _ => (attack.sender.sib1(self.scenario.plmn), Verdict::Unsigned),
        })
    }
}
