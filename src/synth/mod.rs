//! Test captures: made-up cells, attacks on them, and the verdict that each SIB1 should get.
//!
//! A verdict follows from how its frame was made. The verifier has no part in it.

mod scenario;

use std::sync::Arc;
use std::time::Duration;

use fgauth_core::e2ibs::{MasterKey, Shape};
use fgauth_core::error::{Error, Result};
use fgauth_core::nr::{Mib, Radio};
use fgauth_core::secret::{MacKey, random};
use fgauth_core::sib1::block::KeyName;
use fgauth_core::sib1::trust::{AuthorityKey, PkgKey};
use fgauth_core::sib1::{
    Anchor, CellKey, Entry, Issuer, Sib1, SignOptions, Verdict, VerifyOptions, sample,
};

pub(crate) use self::scenario::Scenario;
use self::scenario::{Attack, Cell, Kind};
use crate::Timestamp;
use crate::capture::framing::{BCH_DISSECTOR, DL_SCH_DISSECTOR, gsmtap};
use crate::capture::{pcap, transport};

/// The MIB of every cell: 15 kHz, and not barred.
const MIB: [u8; 3] = [0x00, 0x06, 0x06];

/// The verdict that a SIB1 should get under the default settings.
pub(crate) struct Expected {
    pub frame: u64,
    pub verdict: Verdict,
    pub case: String,
}

pub(crate) struct Synthesizer {
    scenario: Scenario,
    start: Timestamp,
    cells: Vec<Cell>,
    attacks: Vec<Attack>,
    master: MasterKey,
    /// The forger's PKG, which has the same key id.
    rogue: Option<MasterKey>,
    issuer: Arc<Issuer>,
    pub anchor: Anchor,
}

impl Synthesizer {
    pub fn new(scenario: Scenario, now: Timestamp) -> Result<Self> {
        let cells = scenario.cells()?;
        let attacks = scenario.attacks(&cells)?;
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
        self.scenario.rounds() as u64 * self.cells.len() as u64 + self.attacks.len() as u64
    }

    /// Hands `emit` each SIB1's expectation, with the bytes of the pcap file up to that frame.
    pub fn run(&self, mut emit: impl FnMut(&[u8], Expected) -> Result<()>) -> Result<()> {
        // Only GSMTAP can carry a PCI and an ARFCN, and only exported PDUs open in any Wireshark.
        let gsmtap = self.cells.iter().any(|cell| cell.radio.is_some());
        let mut capture = Capture::new(gsmtap);
        let mut keys: Vec<Option<CellKey>> = self.cells.iter().map(|_| None).collect();
        let mut attacks = self.attacks.iter().peekable();
        let broadcasts = self.scenario.rounds() * self.cells.len() as u128;
        for number in 0..=broadcasts {
            // The cells take turns, evenly spread over the period.
            let at = Duration::from_nanos(
                (self.scenario.period.0.as_nanos() * number / self.cells.len() as u128) as u64,
            );
            while let Some(attack) =
                attacks.next_if(|attack| attack.at < at || number == broadcasts)
            {
                let (message, verdict) = self.hostile(attack)?;
                let frame = capture.add(self.time(attack.at), false, attack.radio, &message)?;
                emit(
                    &capture.take(),
                    Expected { frame, verdict, case: format!("{:?}", attack.kind).to_lowercase() },
                )?;
            }
            if number < broadcasts {
                let index = (number % self.cells.len() as u128) as usize;
                let (cell, time) = (&self.cells[index], self.time(at));
                let (message, verdict) = if cell.signed {
                    let name = self.key_name(cell, at);
                    keys[index].take_if(|key| key.name != name);
                    (
                        self.sign(
                            cell,
                            keys[index].get_or_insert_with(|| self.key(&self.master, name)),
                            time,
                        )?,
                        Verdict::Valid,
                    )
                } else {
                    (self.message(cell), Verdict::Unsigned)
                };
                if self.scenario.mib {
                    capture.add(time, true, cell.radio, &MIB)?;
                }
                let frame = capture.add(time, false, cell.radio, &message)?;
                emit(&capture.take(), Expected { frame, verdict, case: "genuine".into() })?;
            }
        }
        Ok(())
    }

    fn time(&self, offset: Duration) -> Timestamp {
        (self.start + offset).whole_millis()
    }

    fn message(&self, cell: &Cell) -> Vec<u8> {
        sample::sample(&[Entry::new(vec![self.scenario.plmn], Some(cell.tac), cell.id)], cell.band)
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
            Mib::new(MIB).filter(|_| self.scenario.mib),
            cell.radio,
            Some(self.scenario.window.0),
        );
        let message = self.message(cell);
        let draft = key
            .draft(&Sib1::decode(&message).map_err(Error::input)?, &message, at, &options)
            .map_err(Error::input)?;
        // With no randomness in the nonce, a seed fixes every byte of the capture.
        Ok(draft.seal(|bytes| key.secret.sign_with_aux(bytes, &[0; 32])).to_vec())
    }

    fn hostile(&self, attack: &Attack) -> Result<(Vec<u8>, Verdict)> {
        let (cell, now, skew) =
            (&self.cells[attack.cell], self.time(attack.at), VerifyOptions::default().skew);
        let (name, signed_at) =
            (self.key_name(cell, attack.at - attack.delay), self.time(attack.at - attack.delay));
        let copy = |master| self.sign(cell, &self.key(master, name), signed_at);
        Ok(match attack.kind {
            Kind::Unsigned => (self.message(cell), Verdict::Unsigned),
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
                } else if cell.radio.is_some() && attack.radio != cell.radio {
                    Verdict::RadioMismatch
                } else {
                    // A quick copy on the same PCI and frequency cannot be told from the original.
                    Verdict::Valid
                };
                (copy(&self.master)?, verdict)
            }
        })
    }
}

/// A pcap file being written.
pub(crate) struct Capture {
    header: pcap::Header,
    gsmtap: bool,
    frames: u64,
    bytes: Vec<u8>,
}

impl Capture {
    pub fn new(gsmtap: bool) -> Self {
        let header =
            pcap::Header::new(if gsmtap { transport::ETHERNET } else { transport::EXPORTED_PDU });
        let mut bytes = Vec::new();
        header.write(&mut bytes);
        Self { header, gsmtap, frames: 0, bytes }
    }

    /// Adds a MIB or a SIB1, and gives its frame number.
    pub fn add(
        &mut self,
        time: Timestamp,
        is_mib: bool,
        radio: Option<Radio>,
        message: &[u8],
    ) -> Result<u64> {
        let packet = if self.gsmtap {
            transport::loopback_datagram(
                gsmtap::PORT,
                &gsmtap::frame(if is_mib { gsmtap::BCH } else { gsmtap::DL_SCH }, radio, message),
            )
        } else {
            transport::export(if is_mib { BCH_DISSECTOR } else { DL_SCH_DISSECTOR }, message)
        };
        self.header.write_packet(time, &packet, &mut self.bytes).map_err(Error::input)?;
        self.frames += 1;
        Ok(self.frames)
    }

    /// The bytes that have been added since the last call.
    pub fn take(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.bytes)
    }
}
