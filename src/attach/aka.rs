//! One run of 5G-AKA (TS 33.501 §6.1.3.2), held against the user's SIM keys.

use fgauth_core::nr::Plmn;
use subtle::ConstantTimeEq;

use super::milenage::{Milenage, SimKey, xor};
use super::row::{Diagnosis, Reason, SimFit};
use super::sims::Sim;
use super::{RootKey, Sims};
use crate::nas;

/// The causes for which a UE refuses a challenge (TS 24.501 §9.11.3.2).
const MAC_FAILURE: u8 = 20;
const SYNCH_FAILURE: u8 = 21;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    Open,
    /// With whether the answer is the given key's, if that can be told.
    Answered(Option<bool>),
    Failed,
    /// Its keys have been taken into use.
    Used,
}

pub(super) struct Challenge<'a> {
    pub fingerprint: u64,
    pub key_set: u8,
    pub state: State,
    /// `None` under EAP.
    pub fit: Option<SimFit>,
    abba: Vec<u8>,
    rand: [u8; 16],
    autn: [u8; 16],
    /// The key under which AUTN verifies.
    key: Option<&'a SimKey>,
    /// The serving network under which RES* does.
    network: Option<Plmn>,
}

/// A K_AMF that the challenge may have led to.
pub(super) struct Candidate<'a> {
    pub k_amf: RootKey,
    pub supi: &'a str,
}

impl<'a> Challenge<'a> {
    pub fn new(sent: nas::Challenge<'_>, fingerprint: u64, rows: &[&'a Sim]) -> Self {
        let (&rand, &autn) = sent.aka.unwrap_or((&[0; 16], &[0; 16]));
        let fits = |key: &SimKey| sequence_number(&key.run(&rand), &autn).is_some();
        let key = rows.iter().map(|sim| &sim.key).find(|key| fits(key));
        let fit = sent.aka.map(|_| match key {
            Some(_) => SimFit::Fits,
            None if rows.is_empty() => SimFit::NoRow,
            None if rows.iter().any(|sim| fits(&sim.key.mistaken_op())) => SimFit::OpAsOpc,
            None => SimFit::Differs,
        });
        let (key_set, abba) = (sent.key_set, sent.abba.into());
        Self { fingerprint, key_set, state: State::Open, fit, abba, rand, autn, key, network: None }
    }

    /// Whether a Security Mode Command may yet take its keys into use.
    pub fn is_pending(&self) -> bool {
        matches!(self.state, State::Open | State::Answered(_))
    }

    /// Whether RES* has shown the key and the serving network to be the UE's.
    pub fn is_confirmed(&self) -> bool {
        self.network.is_some()
    }

    /// Takes the UE's answer. `complete` says that the serving network is among `networks`.
    pub fn answer(&mut self, res_star: Option<&[u8]>, networks: &[Plmn], complete: bool) {
        let right = self.key.zip(res_star).and_then(|(key, res_star)| {
            let run = key.run(&self.rand);
            let (keys, res) = (RootKey::new(&run.keys()), run.res());
            let gives =
                |network: &Plmn| keys.res_star(*network, &self.rand, &res)[..].ct_eq(res_star);
            self.network = networks.iter().copied().find(|network| gives(network).into());
            (self.is_confirmed() || complete).then_some(self.is_confirmed())
        });
        self.state = State::Answered(right);
    }

    /// Why the UE refused it.
    pub fn diagnose_failure(&self, cause: u8, auts: Option<&[u8; 14]>) -> Diagnosis {
        match (cause, self.fit) {
            (MAC_FAILURE, Some(SimFit::Fits)) => Diagnosis::UeKey,
            (MAC_FAILURE, Some(SimFit::Differs | SimFit::OpAsOpc)) => Diagnosis::NetworkKey,
            (SYNCH_FAILURE, _) => Diagnosis::Sequence(auts.and_then(|auts| self.numbers(auts))),
            _ => diagnose_cause(cause),
        }
    }

    /// Why the network refused the answer.
    pub fn diagnose_rejection(&self) -> Diagnosis {
        match self.state {
            State::Answered(Some(true)) => Diagnosis::RightAnswerRefused,
            State::Answered(Some(false)) => Diagnosis::WrongAnswer,
            _ => Diagnosis::Refused,
        }
    }

    /// The network's sequence number, and the SIM's (TS 33.102 §6.3.3).
    fn numbers(&self, auts: &[u8; 14]) -> Option<(u64, u64)> {
        let run = self.key?.run(&self.rand);
        let (hidden, mac) = auts.split_first_chunk()?;
        let sims = xor(*hidden, run.resynchronisation_key());
        let verifies = bool::from(run.macs(sims, [0, 0])[8..].ct_eq(mac));
        let number = |bytes: [u8; 6]| bytes.iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte));
        verifies.then_some((number(sequence_number(&run, &self.autn)?), number(sims)))
    }

    /// Each K_AMF that it may lead to, the likeliest first. Without the SUPI, that of any row with
    /// the same key may be the one.
    pub fn candidates<'s>(
        &self,
        supi: Option<&'s str>,
        sims: &'s Sims,
        networks: &[Plmn],
    ) -> Result<impl Iterator<Item = Candidate<'s>>, Reason> {
        let key = self.key.ok_or(match self.fit {
            None => Reason::Eap,
            Some(SimFit::NoRow) => Reason::NoSim,
            Some(_) => Reason::WrongKey,
        })?;
        let mut supis = Vec::from_iter(supi);
        if supi.is_none() {
            let same_key = sims.of(None).into_iter().filter(|sim| sim.key.equals(key));
            supis.extend(same_key.filter_map(|sim| sim.supi.as_deref()));
        }
        if supis.is_empty() {
            return Err(Reason::NoSupi);
        }
        let keys = RootKey::new(&key.run(&self.rand).keys());
        let networks = self.network.map_or_else(|| networks.to_vec(), |network| vec![network]);
        Ok(networks.into_iter().flat_map(move |network| {
            let k_seaf = keys.k_seaf(network, &self.autn[..6]);
            let candidate = move |supi| Candidate { k_amf: k_seaf.k_amf(supi, &self.abba), supi };
            supis.clone().into_iter().map(candidate)
        }))
    }
}

/// Why a UE refused a challenge of which nothing more is known.
pub(super) fn diagnose_cause(cause: u8) -> Diagnosis {
    match cause {
        MAC_FAILURE => Diagnosis::KeysDiffer,
        SYNCH_FAILURE => Diagnosis::Sequence(None),
        _ => Diagnosis::Cause(cause),
    }
}

/// The SQN in `autn`, if its MAC verifies.
fn sequence_number(run: &Milenage, autn: &[u8; 16]) -> Option<[u8; 6]> {
    let (hidden, rest) = autn.split_first_chunk()?;
    let (amf, mac) = rest.split_first_chunk()?;
    let sqn = xor(*hidden, run.anonymity_key());
    bool::from(run.macs(sqn, *amf)[..8].ct_eq(mac)).then_some(sqn)
}
