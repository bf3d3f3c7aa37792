//! Following one leg's PDCP: which protection each PDU has, and whether its MAC-I verifies.

mod configure;
mod open;

pub(super) use self::configure::RlcChange;
use self::open::{Job, Opener};
use super::carried::{self, SRB_HEADER_BYTES};
use super::keys::REAL_ALGORITHMS;
use super::row::{Algorithms, Drb, Finding, Layer, Reason, Stratum, Verdict};
use super::ue::{Origin, Visit};
use super::{Event, clear, counts};
use crate::capture::framing::ngap::Protection;
use crate::capture::{Bearer, Direction, LogicalChannel, PdcpHints};
use crate::pdcp::{Channel, MAC_BYTES, SnLength};
use crate::rrc;

const SRB1: Bearer = Bearer::Srb(1);
/// SecurityModeCommand and its answers are no longer than this.
const SECURITY_MODE_BYTES: usize = 4;

/// What a SecurityModeCommand set.
#[derive(Clone, Copy)]
pub(super) struct Mode {
    algorithms: Algorithms,
    /// Its own COUNT.
    command: u32,
}

/// How the PDUs of a data bearer are made. The arrays are by direction.
#[derive(Clone, Copy)]
pub(super) struct DrbLayout {
    session: Option<u8>,
    sn_bits: [Option<u8>; 2],
    sdap_header: [bool; 2],
    /// Unknown where only the capture's framing describes the bearer.
    protection: Option<Protection<bool>>,
    compressed: bool,
    /// Whether it is under a secondary node's key.
    secondary: bool,
}

struct BearerState {
    bearer: Bearer,
    layout: Option<DrbLayout>,
    /// The COUNT that each direction should have next.
    next: [u32; 2],
    /// Whether a reconfiguration may have been lost since a MAC-I of it last verified.
    doubtful: bool,
}

/// An RRC message out of PDCP.
pub(super) struct Sdu {
    pub bytes: Vec<u8>,
    /// Whether it is known not to be ciphertext.
    pub is_plain: bool,
    pub is_repeat: bool,
}

#[derive(Default)]
pub(super) struct Radio {
    mode: Option<Mode>,
    /// The COUNT of SecurityModeComplete.
    complete: Option<u32>,
    opener: Opener,
    bearers: Vec<BearerState>,
    /// Why a MAC-I may fail, until one verifies.
    doubt: Option<Reason>,
    /// Why one may fail from now on.
    abandoned: Option<Reason>,
    /// The logical channels that RRC has configured.
    pub channels: Vec<(u8, LogicalChannel)>,
    /// The low 39 bits of the 5G-S-TMSI, from RRCSetupRequest.
    pub tmsi_part: Option<u64>,
}

/// A data PDU that has been placed on its bearer.
struct Located<'p> {
    bearer: Bearer,
    channel: Channel,
    count: u32,
    bytes: &'p [u8],
    /// The leg.
    witness: u64,
}

impl Radio {
    pub fn doubt(&mut self, reason: Reason) {
        self.doubt = Some(reason);
    }

    /// A message that may have been a reconfiguration was not read.
    pub fn doubt_bearers(&mut self) {
        for state in self.bearers.iter_mut().filter(|state| state.layout.is_some()) {
            state.doubtful = true;
        }
    }

    pub fn abandon(&mut self, visit: &mut Visit<'_, '_>, reason: Reason) {
        self.abandoned = Some(reason);
        visit.row.not_following(reason);
    }

    pub fn is_abandoned(&self) -> bool {
        self.abandoned.is_some()
    }

    /// Whether the PDU is the first of a new connection, whose setup was lost.
    pub fn starts_again(&mut self, bearer: Bearer, direction: Direction, pdu: &[u8]) -> bool {
        (bearer, direction) == (SRB1, Direction::Uplink)
            && pdu.starts_with(&[0; SRB_HEADER_BYTES])
            && pdu.ends_with(&[0; MAC_BYTES])
            && self.state(SRB1).next[direction as usize] > 1
    }

    fn state(&mut self, bearer: Bearer) -> &mut BearerState {
        let at =
            self.bearers.iter().position(|state| state.bearer == bearer).unwrap_or_else(|| {
                self.bearers.push(BearerState {
                    bearer,
                    layout: None,
                    next: [0; 2],
                    doubtful: false,
                });
                self.bearers.len() - 1
            });
        &mut self.bearers[at]
    }

    fn locate<'p>(
        &mut self,
        bearer: Bearer,
        channel: Channel,
        bytes: &'p [u8],
        witness: u64,
    ) -> Option<Located<'p>> {
        let next = self.state(bearer).next[channel.direction as usize];
        let count = counts::nearest(next, channel.read_sn(bytes)?, channel.sn_bits());
        Some(Located { bearer, channel, count, bytes, witness })
    }

    /// The mode in force. One that only another capture showed is taken on trust.
    fn mode(&mut self, visit: &Visit<'_, '_>) -> Option<Mode> {
        if self.mode.is_none() && visit.connection.mode.is_some() {
            self.mode = visit.connection.mode;
            self.doubt.get_or_insert(Reason::OtherKeys);
        }
        self.mode
    }

    /// Takes a PDU of a signalling bearer, and gives its message if that can be had.
    pub fn signalling(
        &mut self,
        visit: &mut Visit<'_, '_>,
        leg: u64,
        id: u8,
        hints: PdcpHints,
        bytes: &[u8],
    ) -> Option<Sdu> {
        let channel = Channel::srb(id, visit.direction.into()).ok()?;
        let located = self.locate(Bearer::Srb(id), channel, bytes, leg);
        let Some((pdu, (message, mac))) = located.zip(carried::split_signalling(bytes)) else {
            visit.row.damaged += 1;
            return None;
        };
        self.watch_security_mode(visit, &pdu, message);
        let mode = self.mode(visit);
        // The first COUNT that has a MAC-I. It is also the last that is not ciphered.
        let first = match visit.direction {
            _ if pdu.bearer != SRB1 => None,
            Direction::Uplink => Some(self.complete.unwrap_or(u32::MAX)),
            Direction::Downlink => Some(mode.map_or(u32::MAX, |mode| mode.command)),
        };
        if mac == [0; MAC_BYTES] && first.is_some_and(|first| pdu.count < first) {
            let is_repeat = self.account(visit, &pdu, None, false);
            return Some(Sdu { bytes: message.into(), is_plain: true, is_repeat });
        }
        let Some(Mode { mut algorithms, .. }) = mode else {
            let verdict = Verdict::Unchecked(self.abandoned.unwrap_or(Reason::NoSecurityMode));
            let is_repeat = self.account(visit, &pdu, Some(verdict), false);
            return Some(Sdu { bytes: message.into(), is_plain: false, is_repeat });
        };
        if self.doubt == Some(Reason::UnprovenKey) && self.is_complete(visit, &pdu) {
            algorithms.integrity = self.find_algorithm(visit, &pdu).unwrap_or(algorithms.integrity);
        }
        let is_ciphered = first != Some(pdu.count) && hints.ciphering_disabled != Some(true);
        let cipher = if is_ciphered { algorithms.cipher } else { 0 };
        let (mut plain, is_repeat) = self.open(visit, pdu, cipher, Some(algorithms.integrity))?;
        plain.truncate(plain.len() - MAC_BYTES);
        plain.drain(..SRB_HEADER_BYTES);
        Some(Sdu { bytes: plain, is_plain: true, is_repeat })
    }

    fn is_complete(&self, visit: &Visit<'_, '_>, pdu: &Located<'_>) -> bool {
        (pdu.bearer, visit.direction, Some(pdu.count)) == (SRB1, Direction::Uplink, self.complete)
    }

    /// Takes up the NIA under which SecurityModeComplete verifies, in case the command's was
    /// changed on its way.
    fn find_algorithm(&mut self, visit: &Visit<'_, '_>, complete: &Located<'_>) -> Option<u8> {
        for integrity in REAL_ALGORITHMS {
            let job = Job { channel: complete.channel, cipher: 0, integrity: Some(integrity) };
            let keys = &visit.connection.keys;
            if let Ok(Some(_)) = self.opener.verify(keys, job, complete.count, complete.bytes) {
                self.mode.as_mut()?.algorithms.integrity = integrity;
                return Some(integrity);
            }
        }
        None
    }

    /// Looks for the two messages that switch protection on, which are never ciphered.
    fn watch_security_mode(
        &mut self,
        visit: &mut Visit<'_, '_>,
        pdu: &Located<'_>,
        message: &[u8],
    ) {
        let is_awaited = match visit.direction {
            Direction::Uplink => self.complete.is_none() && self.mode(visit).is_some(),
            Direction::Downlink => {
                self.mode.is_none()
                    && visit.connection.mode.is_none_or(|mode| mode.command == pdu.count)
            }
        };
        if !is_awaited
            || pdu.bearer != SRB1
            || message.len() > SECURITY_MODE_BYTES
            || self.is_abandoned()
        {
            return;
        }
        match rrc::decode(carried::dcch(visit.direction), message) {
            Ok(rrc::Message::SecurityModeCommand(rrc::Algorithms {
                cipher,
                integrity: Some(integrity),
            })) => {
                let algorithms = Algorithms { cipher, integrity };
                self.mode = Some(Mode { algorithms, command: pdu.count });
                visit.connection.mode = self.mode;
                visit.selected(Stratum::Radio, algorithms);
                // What was lost may have been a change of K_AMF.
                let next = self.state(SRB1).next[Direction::Downlink as usize];
                if pdu.count > next || visit.connection.lost() > 0 {
                    visit.connection.outdate_keys();
                }
            }
            Ok(rrc::Message::SecurityModeComplete) => self.complete = Some(pdu.count),
            Ok(rrc::Message::SecurityModeFailure) if pdu.bytes.ends_with(&[0; MAC_BYTES]) => {
                (self.mode, visit.connection.mode) = (None, None);
            }
            _ => {}
        }
    }

    /// Takes a PDU of a data bearer.
    pub fn data(
        &mut self,
        visit: &mut Visit<'_, '_>,
        leg: u64,
        id: u8,
        hints: PdcpHints,
        bytes: &[u8],
    ) {
        let (bearer, side) = (Bearer::Drb(id), visit.direction as usize);
        if Channel::is_data_bearers_control(bytes) {
            return;
        }
        let layout = self.layout(visit, id);
        let sn_bits = layout.and_then(|layout| layout.sn_bits[side]).or(hints.sn_bits);
        let protection = layout.and_then(|layout| layout.protection);
        let drb = Drb {
            id,
            session: layout.and_then(|layout| layout.session),
            configured: protection,
            pdus: 0,
        };
        let length = match sn_bits {
            Some(12) => SnLength::Bits12,
            Some(18) => SnLength::Bits18,
            _ => {
                visit.row.drb_mut(drb).pdus +=
                    u64::from(!self.unplaced(visit, Some(bearer), bytes));
                return;
            }
        };
        let has_header = layout.map(|layout| layout.sdap_header[side]).or(hints.has_sdap_header);
        let has_mac = protection.map(|on| on.integrity).or(hints.has_mac) == Some(true);
        let Ok(channel) = Channel::drb(id, visit.direction.into(), length) else { return };
        let channel = channel.with_sdap_header(has_header == Some(true));
        let (start, mac_bytes) = (channel.clear_bytes(), if has_mac { MAC_BYTES } else { 0 });
        let located = self.locate(bearer, channel, bytes, leg);
        let Some(pdu) = located.filter(|_| bytes.len() >= start + mac_bytes) else {
            visit.row.damaged += 1;
            return;
        };
        if visit.connection.pdus.get(&pdu.fingerprint()).is_none() {
            visit.row.drb_mut(drb).pdus += 1;
        }

        let is_ours = layout.is_some_and(|layout| !layout.secondary);
        let (Some(Mode { algorithms, .. }), Some(on), true) =
            (self.mode(visit), protection, is_ours)
        else {
            let reason = if layout.is_some() { Reason::OtherKeys } else { Reason::NoBearer };
            let reason = if self.mode.is_none() { Reason::NoSecurityMode } else { reason };
            // A framing that says nothing of a MAC-I does not show that there is none.
            let may_have_mac = has_mac || protection.is_none() && hints.has_mac.is_none();
            if !self.account(visit, &pdu, may_have_mac.then_some(Verdict::Unchecked(reason)), false)
            {
                visit.events.push(Event::Opaque);
            }
            return;
        };
        let cipher =
            if on.cipher && hints.ciphering_disabled != Some(true) { algorithms.cipher } else { 0 };
        let opened = self.open(visit, pdu, cipher, has_mac.then_some(algorithms.integrity));
        if let (Some((plain, false)), true) = (opened, visit.given.decipher) {
            // An SDAP control PDU has nothing after its header.
            let packet = &plain[start..plain.len() - mac_bytes];
            let compressed = layout.is_some_and(|layout| layout.compressed);
            let dissector = if compressed { "data" } else { clear::user_dissector(packet) };
            if !packet.is_empty() {
                visit.events.push(Event::Clear(visit.at, dissector, packet.into()));
            }
        }
    }

    fn layout(&mut self, visit: &Visit<'_, '_>, id: u8) -> Option<DrbLayout> {
        let state = self.state(Bearer::Drb(id));
        if state.layout.is_none() {
            let shared = visit.connection.layouts.iter().find(|(known, _)| *known == id);
            state.layout = shared.map(|(_, layout)| *layout);
        }
        state.layout
    }

    /// Counts a PDU whose layout is not known, and so may have a MAC-I. Says whether it is a repeat.
    pub fn unplaced(
        &self,
        visit: &mut Visit<'_, '_>,
        bearer: Option<Bearer>,
        bytes: &[u8],
    ) -> bool {
        let fingerprint = carried::fingerprint((bearer, visit.direction, bytes));
        let earlier = visit.connection.pdus.get(&fingerprint).copied().flatten();
        let verdict = Verdict::Unchecked(self.abandoned.unwrap_or(Reason::NoBearer));
        visit.count(Layer::Pdcp(bearer), (0, None), verdict, earlier);
        visit.connection.pdus.entry(fingerprint, || Some(verdict));
        if earlier.is_none() {
            visit.events.push(Event::Opaque);
        }
        earlier.is_some()
    }

    /// Checks and counts a PDU. Gives it in the clear if it can be trusted, and whether it is a repeat.
    fn open(
        &mut self,
        visit: &mut Visit<'_, '_>,
        mut pdu: Located<'_>,
        cipher: u8,
        integrity: Option<u8>,
    ) -> Option<(Vec<u8>, bool)> {
        let job = Job { channel: pdu.channel, cipher, integrity };
        let (verdict, plain, under_known_key) = if integrity.is_some_and(|id| id != 0) {
            match self.opener.verify(&visit.connection.keys, job, pdu.count, pdu.bytes) {
                Ok(Some((count, plain))) => {
                    pdu.count = count;
                    self.verified(visit, &pdu);
                    (Some(Verdict::Valid), Some(plain), true)
                }
                Ok(None) => (Some(self.judge_failure(visit, &pdu)), None, false),
                Err(reason) => {
                    (Some(Verdict::Unchecked(reason)), None, self.doubts(visit).is_none())
                }
            }
        } else {
            let is_sure = self.doubts(visit).is_none();
            let is_wanted = cipher != 0 && (pdu.channel.signalling || visit.given.decipher);
            let keys = &visit.connection.keys;
            let plain = (is_sure && is_wanted)
                .then(|| self.opener.decipher(keys, job, pdu.count, pdu.bytes));
            (integrity.map(|_| Verdict::Unchecked(Reason::NullIntegrity)), plain.flatten(), is_sure)
        };
        let is_repeat = self.account(visit, &pdu, verdict, under_known_key);
        let is_readable = cipher == 0 && verdict != Some(Verdict::Bad);
        let plain = plain.or_else(|| is_readable.then(|| pdu.bytes.to_vec()));
        if plain.is_none() && !is_repeat {
            visit.events.push(Event::Opaque);
        }
        Some((plain?, is_repeat))
    }

    fn doubts(&self, visit: &Visit<'_, '_>) -> Option<Reason> {
        self.abandoned.or(visit.connection.doubt).or(self.doubt)
    }

    fn verified(&mut self, visit: &mut Visit<'_, '_>, pdu: &Located<'_>) {
        // The answer to a command that failed is not ciphered, so it does not show the NEA in use.
        let is_cipher_open =
            self.doubt == Some(Reason::UnprovenKey) && self.is_complete(visit, pdu);
        self.doubt = is_cipher_open.then_some(Reason::OtherKeys);
        self.state(pdu.bearer).doubtful = false;
        if visit.row.k_gnb.is_none() {
            visit.row.k_gnb = self.opener.proven().cloned();
        }
        if (pdu.bearer, visit.direction) == (SRB1, Direction::Uplink) {
            // SecurityModeComplete came before, if it was lost.
            self.complete.get_or_insert(pdu.count.saturating_sub(1));
        }
    }

    /// The verdict on a MAC-I that verifies under no key that we have.
    fn judge_failure(&mut self, visit: &mut Visit<'_, '_>, pdu: &Located<'_>) -> Verdict {
        // After a change of keys the signalling bearers count from 0 again.
        let sn = pdu.channel.sn_of(pdu.count);
        let next = self.state(pdu.bearer).next[visit.direction as usize];
        if pdu.channel.signalling && sn < 2 && next > sn + 1 && pdu.count != next {
            self.abandoned.get_or_insert(Reason::OtherKeys);
        }
        let is_sure = self.opener.proven().is_some()
            || visit.connection.keys.iter().any(|key| key.origin != Origin::Guessed);
        let doubt = self.doubts(visit).or(match self.state(pdu.bearer).doubtful {
            _ if !is_sure => Some(Reason::NoKgnb),
            true => Some(Reason::NoBearer),
            false => None,
        });
        let is_command = (pdu.bearer, visit.direction) == (SRB1, Direction::Downlink)
            && self.mode.is_some_and(|mode| mode.command == pdu.count);
        if is_command {
            // The key may be wrong, and the algorithms that it names may not be those in use.
            let reason = doubt.unwrap_or(Reason::UnprovenKey);
            self.doubt.get_or_insert(reason);
            return Verdict::Unchecked(reason);
        }
        doubt.map_or(Verdict::Bad, Verdict::Unchecked)
    }

    /// Counts a PDU and its MAC-I, unless it is a repeat, and says whether it is.
    fn account(
        &mut self,
        visit: &mut Visit<'_, '_>,
        pdu: &Located<'_>,
        verdict: Option<Verdict>,
        under_known_key: bool,
    ) -> bool {
        let (layer, direction, count) = (Layer::Pdcp(Some(pdu.bearer)), visit.direction, pdu.count);
        let fingerprint = pdu.fingerprint();
        let earlier = visit.connection.pdus.get(&fingerprint).copied();
        let stands = verdict.map(|verdict| {
            visit.count(layer, (pdu.witness, Some(count)), verdict, earlier.flatten())
        });
        *visit.connection.pdus.entry(fingerprint, || None) = stands.or(earlier.flatten());

        let next = self.state(pdu.bearer).next[direction as usize];
        if verdict == Some(Verdict::Bad) && count != next {
            // Its sequence number may be what is wrong with it.
            return earlier.is_some();
        }
        self.state(pdu.bearer).next[direction as usize] = next.max(count.saturating_add(1));
        if (pdu.bearer, direction) == (SRB1, Direction::Downlink) && count > next {
            self.doubt_bearers();
        }
        let used = visit.connection.used(pdu.bearer, direction);
        let twice = earlier.is_none() && used.witness(count) == Some(pdu.witness);
        // A COUNT that a bad PDU had is still free for the good one.
        used.add(count, if verdict == Some(Verdict::Bad) { 0 } else { pdu.witness });
        if twice && under_known_key {
            visit.find(Finding::CountReused { layer, direction, count });
        }
        earlier.is_some()
    }
}

impl Located<'_> {
    fn fingerprint(&self) -> u64 {
        carried::fingerprint((self.bearer, self.channel.direction, self.count, self.bytes))
    }
}
