//! What an audit has learnt of one UE.

use std::mem::discriminant;

use super::suspects::{Suspects, UNPROVEN};
use super::{Event, Mac, Place, RootKey};
use crate::capture::framing::ngap::{Need, Protection};
use crate::capture::{Bearer, Direction};
use crate::suci::Suci;

/// A row keeps this many findings, data bearers and frames with a bad MAC.
const MAX_FINDINGS: usize = 64;
const MAX_DRBS: usize = 64;
const MAX_BAD_FRAMES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layer {
    Nas,
    /// With the bearer, if it is known.
    Pdcp(Option<Bearer>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Valid,
    Bad,
    Unchecked(Reason),
}

/// Why a MAC could not be checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reason {
    NoSim,
    WrongKey,
    NoSupi,
    NoServingNetwork,
    NoChallenge,
    NoSecurityMode,
    NoKgnb,
    NoBearer,
    NullIntegrity,
    UnknownAlgorithm,
    /// It fails, and the keys may have changed where the captures do not show it.
    OtherKeys,
    /// It fails, under keys that have verified no MAC.
    UnprovenKey,
    /// The message has none, and must have one.
    Unprotected,
    Handover,
    Reestablishment,
    Resume,
    Eap,
    Non3gpp,
}

/// The MACs of one layer.
#[derive(Clone, Debug, Default)]
pub(crate) struct Macs {
    pub valid: u64,
    pub bad: u64,
    pub reasons: Vec<(Reason, u64)>,
}

impl Macs {
    pub fn unchecked(&self) -> u64 {
        self.reasons.iter().map(|(_, count)| count).sum()
    }

    fn of(&mut self, verdict: Verdict) -> &mut u64 {
        match verdict {
            Verdict::Valid => &mut self.valid,
            Verdict::Bad => &mut self.bad,
            Verdict::Unchecked(reason) => {
                let at = self.reasons.iter().position(|(known, _)| *known == reason);
                let at = at.unwrap_or_else(|| {
                    self.reasons.push((reason, 0));
                    self.reasons.len() - 1
                });
                &mut self.reasons[at].1
            }
        }
    }

    /// Counts a message once, and gives the verdict that stands. An `earlier` verdict on it gives
    /// way only if it was unchecked and this one is valid.
    pub(super) fn count(&mut self, verdict: Verdict, earlier: Option<Verdict>) -> Verdict {
        match earlier {
            None => {}
            Some(earlier @ Verdict::Unchecked(_)) if verdict == Verdict::Valid => {
                self.take_back(earlier);
            }
            Some(earlier) => return earlier,
        }
        *self.of(verdict) += 1;
        verdict
    }

    fn take_back(&mut self, verdict: Verdict) {
        let count = self.of(verdict);
        *count = count.saturating_sub(1);
        self.reasons.retain(|(_, count)| *count > 0);
    }

    pub fn add(&mut self, other: &Self) {
        self.valid += other.valid;
        self.bad += other.bad;
        for &(reason, count) in &other.reasons {
            *self.of(Verdict::Unchecked(reason)) += count;
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Authentication {
    #[default]
    NotSeen,
    Ok,
    Failed,
}

/// How the given SIM keys relate to the network's challenge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SimFit {
    Fits,
    NoRow,
    Differs,
    /// One would fit if what is given as its OPc were given as OP.
    OpAsOpc,
}

/// Why authentication failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Diagnosis {
    /// The UE refused a challenge that fits the given key.
    UeKey,
    /// The UE refused a challenge that does not fit the given key either.
    NetworkKey,
    /// The UE refused the challenge, and no key was given.
    KeysDiffer,
    /// With the network's sequence number and the SIM's, if the given key shows them.
    Sequence(Option<(u64, u64)>),
    /// The UE's answer is not the one that the given key makes.
    WrongAnswer,
    /// The network refused the answer that the given key makes.
    RightAnswerRefused,
    /// The network refused, and nothing shows why.
    Refused,
    /// The UE refused with this other cause.
    Cause(u8),
}

/// The n of NEAn and of NIAn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Algorithms {
    pub cipher: u8,
    pub integrity: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stratum {
    Nas,
    /// RRC, and the user plane with it.
    Radio,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Finding {
    NullScheme,
    NullCiphering(Stratum),
    NullIntegrity(Stratum),
    /// On this DRB, or else somewhere in this PDU session.
    UpIntegrityOff {
        drb: Option<u8>,
        session: Option<u8>,
    },
    /// With the kinds of protection that were required and are not given.
    UpWeaker {
        drb: Option<u8>,
        session: u8,
        lacks: Protection<bool>,
    },
    /// With the type of identity.
    IdentityBeforeSecurity(u8),
    CapabilitiesDiffer {
        sent: Vec<u8>,
        replayed: Vec<u8>,
    },
    CountReused {
        layer: Layer,
        direction: Direction,
        count: u32,
    },
    AuthenticationFailed(Diagnosis),
}

impl Finding {
    /// For one on a DRB: the same on its PDU session, as NGAP would show it.
    fn of_session(&self) -> Option<Self> {
        match *self {
            Self::UpIntegrityOff { drb: Some(_), session } => {
                Some(Self::UpIntegrityOff { drb: None, session })
            }
            Self::UpWeaker { drb: Some(_), session, lacks } => {
                Some(Self::UpWeaker { drb: None, session, lacks })
            }
            _ => None,
        }
    }

    /// Whether `other` adds nothing to it. One COUNT stands for all that a bearer uses again.
    fn covers(&self, other: &Self) -> bool {
        match (self, other) {
            (
                Self::CountReused { layer, direction, .. },
                Self::CountReused { layer: other_layer, direction: other_direction, .. },
            ) => (layer, direction) == (other_layer, other_direction),
            _ => self == other,
        }
    }
}

/// A PDU session, as NGAP shows it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Session {
    pub id: u8,
    /// `Some(None)` for a request that has no `securityIndication`.
    pub requested: Option<Option<Protection<Need>>>,
    /// What the gNB told the core.
    pub performed: Option<Protection<bool>>,
}

/// A data radio bearer.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Drb {
    pub id: u8,
    pub session: Option<u8>,
    /// What RRC switched on, even if with a null algorithm.
    pub configured: Option<Protection<bool>>,
    /// Distinct data PDUs.
    pub pdus: u64,
}

/// A DRB with its PDU session, or either alone.
pub(crate) struct UserPlane {
    pub drb: Option<u8>,
    pub session: Option<u8>,
    pub requested: Option<Option<Protection<Need>>>,
    /// What the gNB configured or, where the radio is not seen, what it told the core.
    pub on: Option<Protection<bool>>,
    pub pdus: u64,
}

#[derive(Debug)]
pub(crate) struct Row {
    pub first: Place,
    pub last: Place,
    /// The inputs that show it.
    pub inputs: Vec<usize>,
    pub connections: u64,
    pub in_ngap: bool,
    pub on_radio: bool,
    /// Whether the first message of its first connection was seen.
    pub from_start: bool,
    pub suci: Option<Suci>,
    pub supi: Option<String>,
    /// Whether a SUCI of the null scheme named it.
    pub exposed: bool,
    pub challenged: bool,
    pub authentication: Authentication,
    pub sim: Option<SimFit>,
    pub nas: Option<Algorithms>,
    pub rrc: Option<Algorithms>,
    pub sessions: Vec<Session>,
    pub drbs: Vec<Drb>,
    pub nas_macs: Macs,
    pub pdcp_macs: Macs,
    pub bad_frames: Vec<Place>,
    pub(super) suspects: Suspects,
    /// Messages that gaps in the sequence numbers show to be missing.
    pub lost: u64,
    /// Messages that could not be read.
    pub damaged: u64,
    pub not_followed: Vec<Reason>,
    pub findings: Vec<(Place, Finding)>,
    /// The first of each that is known to have been in use.
    pub k_amf: Option<RootKey>,
    pub k_gnb: Option<RootKey>,
}

impl Row {
    pub(super) fn new(at: Place) -> Self {
        Self {
            first: at,
            last: at,
            inputs: Vec::new(),
            connections: 0,
            in_ngap: false,
            on_radio: false,
            from_start: false,
            suci: None,
            supi: None,
            exposed: false,
            challenged: false,
            authentication: Authentication::NotSeen,
            sim: None,
            nas: None,
            rrc: None,
            sessions: Vec::new(),
            drbs: Vec::new(),
            nas_macs: Macs::default(),
            pdcp_macs: Macs::default(),
            bad_frames: Vec::new(),
            suspects: Suspects::default(),
            lost: 0,
            damaged: 0,
            not_followed: Vec::new(),
            findings: Vec::new(),
            k_amf: None,
            k_gnb: None,
        }
    }

    /// Whether the finding is new to the row.
    pub(super) fn add_finding(&mut self, at: Place, finding: &Finding) -> bool {
        let same_kind = |other: &Finding| discriminant(other) == discriminant(finding);
        // One of each kind always has room, so that no flood of others can hide it.
        let has_room = self.findings.len() < MAX_FINDINGS
            || !self.findings.iter().any(|(_, known)| same_kind(known));
        let is_new = has_room && !self.findings.iter().any(|(_, known)| known.covers(finding));
        if is_new {
            self.findings.push((at, finding.clone()));
        }
        is_new
    }

    pub(super) fn macs_mut(&mut self, layer: Layer) -> &mut Macs {
        if layer == Layer::Nas { &mut self.nas_macs } else { &mut self.pdcp_macs }
    }

    /// The event for a MAC that has been counted.
    pub(super) fn report(&mut self, mut mac: Mac) -> Event {
        if mac.verdict == Verdict::Bad && !mac.repeat {
            self.add_bad(mac.at);
            mac.supi = self.supi.clone();
        }
        Event::Mac(mac)
    }

    /// The event for a suspect, which is counted anew under its final verdict.
    pub(super) fn settle(&mut self, suspect: Mac) -> Event {
        let macs = self.macs_mut(suspect.layer);
        macs.take_back(UNPROVEN);
        macs.count(suspect.verdict, None);
        self.report(suspect)
    }

    fn add_bad(&mut self, at: Place) {
        if self.bad_frames.len() < MAX_BAD_FRAMES {
            add_once(&mut self.bad_frames, at);
        }
    }

    pub(super) fn not_following(&mut self, reason: Reason) {
        add_once(&mut self.not_followed, reason);
    }

    pub fn user_plane(&self) -> Vec<UserPlane> {
        let mut planes = Vec::new();
        for &Drb { id, session, configured: on, pdus } in &self.drbs {
            let requested = session.and_then(|id| self.session(id)?.requested);
            planes.push(UserPlane { drb: Some(id), session, requested, on, pdus });
        }
        for &Session { id, requested, performed: on } in &self.sessions {
            if !self.drbs.iter().any(|drb| drb.session == Some(id)) {
                planes.push(UserPlane { drb: None, session: Some(id), requested, on, pdus: 0 });
            }
        }
        planes
    }

    fn session(&self, id: u8) -> Option<&Session> {
        self.sessions.iter().find(|session| session.id == id)
    }

    pub(super) fn session_mut(&mut self, id: u8) -> &mut Session {
        let at = self.sessions.iter().position(|session| session.id == id).unwrap_or_else(|| {
            self.sessions.push(Session { id, requested: None, performed: None });
            self.sessions.len() - 1
        });
        &mut self.sessions[at]
    }

    /// The entry for a bearer. One that comes back with another session or protection gets a new one.
    pub(super) fn drb_mut(&mut self, drb: Drb) -> &mut Drb {
        let fits = |known: &Drb| {
            known.id == drb.id
                && (drb.configured.is_none()
                    || known.configured.is_none()
                    || (known.session, known.configured) == (drb.session, drb.configured))
        };
        let at = self.drbs.iter().rposition(fits).unwrap_or_else(|| {
            if self.drbs.len() == MAX_DRBS {
                self.drbs.remove(0);
            }
            self.drbs.push(Drb { pdus: 0, ..drb });
            self.drbs.len() - 1
        });
        let known = &mut self.drbs[at];
        known.session = known.session.or(drb.session);
        known.configured = known.configured.or(drb.configured);
        known
    }

    /// The findings on a DRB or a session that has this protection.
    pub(super) fn judge_user_plane(
        &self,
        drb: Option<u8>,
        session: Option<u8>,
        on: Protection<bool>,
    ) -> impl Iterator<Item = Finding> + use<> {
        let off = (!on.integrity).then_some(Finding::UpIntegrityOff { drb, session });
        let weaker = session.and_then(|session| {
            let need = self.session(session)?.requested??;
            let null = |pick: fn(Algorithms) -> u8| self.rrc.map(pick) == Some(0);
            let integrity = on.integrity && !null(|rrc| rrc.integrity);
            let cipher = on.cipher && !null(|rrc| rrc.cipher);
            let lacks = Protection {
                integrity: need.integrity == Need::Required && !integrity,
                cipher: need.cipher == Need::Required && !cipher,
            };
            (lacks.integrity || lacks.cipher).then_some(Finding::UpWeaker { drb, session, lacks })
        });
        off.into_iter().chain(weaker)
    }

    /// Judges what was left open: suspects, and a session whose DRB never showed or whose request
    /// came late.
    pub(super) fn conclude(&mut self, events: &mut Vec<Event>) {
        for suspect in std::mem::take(&mut self.suspects).settle() {
            events.push(self.settle(suspect));
        }
        let planes = self.user_plane();
        for (index, plane) in planes.iter().enumerate() {
            let is_replaced =
                planes[index + 1..].iter().any(|later| later.session == plane.session);
            if let Some(on) = plane.on.filter(|_| !is_replaced) {
                for finding in self.judge_user_plane(plane.drb, plane.session, on) {
                    self.add_finding(self.last, &finding);
                }
            }
        }
        let of_drbs = Vec::from_iter(self.findings.iter().filter_map(|(_, it)| it.of_session()));
        self.findings.retain(|(_, finding)| !of_drbs.contains(finding));
        self.inputs.sort_unstable();
    }

    /// Takes in what was learnt of the same UE under another row.
    pub(super) fn absorb(&mut self, other: Self) {
        self.in_ngap |= other.in_ngap;
        self.on_radio |= other.on_radio;
        self.exposed |= other.exposed;
        self.challenged |= other.challenged;
        self.suci = self.suci.take().or(other.suci);
        self.supi = self.supi.take().or(other.supi);
        if self.authentication == Authentication::NotSeen {
            self.authentication = other.authentication;
        }
        self.sim = self.sim.or(other.sim);
        self.nas = self.nas.or(other.nas);
        self.rrc = self.rrc.or(other.rrc);
        self.k_amf = self.k_amf.take().or(other.k_amf);
        self.k_gnb = self.k_gnb.take().or(other.k_gnb);
        self.nas_macs.add(&other.nas_macs);
        self.pdcp_macs.add(&other.pdcp_macs);
        self.suspects.absorb(other.suspects);
        self.connections += other.connections;
        self.lost += other.lost;
        self.damaged += other.damaged;
        for input in other.inputs {
            add_once(&mut self.inputs, input);
        }
        for session in other.sessions {
            let known = self.session_mut(session.id);
            known.requested = known.requested.or(session.requested);
            known.performed = known.performed.or(session.performed);
        }
        for drb in other.drbs {
            self.drb_mut(drb).pdus += drb.pdus;
        }
        for at in other.bad_frames {
            self.add_bad(at);
        }
        for reason in other.not_followed {
            self.not_following(reason);
        }
        for (at, finding) in other.findings {
            self.add_finding(at, &finding);
        }
    }
}

pub(super) fn add_once<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}
