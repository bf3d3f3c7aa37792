//! What the messages mean: identification, authentication, and the change of keys.

use fgauth_core::nr::Plmn;

use super::context::{Context, Keys};
use super::{Arrival, Mobility, View};
use crate::attach::aka::{self, Challenge, State};
use crate::attach::carried;
use crate::attach::row::{
    Algorithms, Authentication, Diagnosis, Finding, Reason, SimFit, Stratum, add_once,
};
use crate::attach::ue::{Origin, Visit};
use crate::capture::Direction;
use crate::nas::{self, Message, Protected, Request, SecurityMode};
use crate::suci::nas::Found;

/// How many networks, and how many sets of capabilities, are kept for one UE.
const MAX_VARIANTS: usize = 4;
/// IMEI, IMEISV, MAC address and EUI-64, as types of identity.
const EQUIPMENT_IDENTITIES: [u8; 4] = [3, 5, 6, 7];

impl<'a> Mobility<'a> {
    /// Any message but those that [`Self::follow`] sees to itself. A message with nothing unique
    /// in it comes here once for each capture, so to act on one twice must change nothing.
    pub(super) fn take_step(
        &mut self,
        visit: &mut Visit<'_, 'a>,
        view: &View,
        arrival: &Arrival<'_>,
        message: Message<'_>,
        count: Option<u32>,
    ) {
        let in_clear = arrival.protected.is_none();
        match message {
            Message::Request(request) | Message::ServiceRequest(request) => {
                self.take_request(visit, request);
                if arrival.is_first {
                    self.derive_k_gnb(visit, count, Origin::Derived);
                }
            }
            Message::IdentityRequest(nas::SUCI) => self.asked_in_clear = in_clear,
            Message::IdentityRequest(kind) if in_clear && EQUIPMENT_IDENTITIES.contains(&kind) => {
                visit.find(Finding::IdentityBeforeSecurity(kind));
            }
            Message::IdentityResponse(identity) => {
                if self.identify(visit, identity) && self.asked_in_clear {
                    visit.find(Finding::IdentityBeforeSecurity(nas::SUCI));
                }
            }
            Message::SecurityModeComplete(first) => {
                self.derive_k_gnb(visit, count, Origin::Derived);
                if let Some(Ok(Message::Request(request))) = first.map(Message::read) {
                    self.take_request(visit, request);
                }
                self.compare_capabilities(visit);
                self.sent.clear();
                self.replayed = None;
            }
            _ => self.take_outcome(visit, view, message),
        }
    }

    fn take_request(&mut self, visit: &mut Visit<'_, 'a>, request: Request<'_>) {
        self.identify(visit, request.identity);
        if let Some(capabilities) = request.capabilities {
            self.add_sent(capabilities);
        }
    }

    /// Takes the identity that the UE gives, and says whether that exposes its SUPI.
    fn identify(&mut self, visit: &mut Visit<'_, 'a>, identity: &[u8]) -> bool {
        self.named_in(identity);
        let suci = match crate::suci::nas::identity(identity) {
            Ok(Found::Suci(suci)) => suci,
            Ok(_) => return false,
            Err(_) => {
                visit.row.damaged += 1;
                return false;
            }
        };
        let exposes = suci.exposed().is_ok_and(|supi| !supi.is_anonymous());
        if visit.row.suci.as_ref() != Some(&suci) {
            if let Some(supi) = (visit.given.deconceal)(&suci).filter(|supi| !supi.is_anonymous()) {
                visit.row.supi = Some(supi.to_string());
            }
            // The row shows the worst that the UE has sent.
            if exposes || !visit.row.exposed {
                visit.row.suci = Some(suci);
            }
        }
        if exposes {
            visit.row.exposed = true;
            visit.find(Finding::NullScheme);
        }
        exposes
    }

    pub(super) fn named_in(&mut self, identity: &[u8]) {
        if let Some(network) = nas::network(identity) {
            self.add_network(network);
        }
    }

    pub(super) fn add_network(&mut self, network: Plmn) {
        self.networks.truncate(MAX_VARIANTS - 1);
        add_once(&mut self.networks, network);
    }

    pub(super) fn add_sent(&mut self, capabilities: &[u8]) {
        self.sent.truncate(MAX_VARIANTS - 1);
        add_once(&mut self.sent, capabilities.into());
    }

    fn compare_capabilities(&self, visit: &mut Visit<'_, 'a>) {
        let Some(replayed) = &self.replayed else { return };
        // Bytes that are left out stand for no algorithm, as zeros do.
        let significant =
            |bytes: &'_ [u8]| bytes.iter().rposition(|&byte| byte != 0).map_or(0, |at| at + 1);
        for sent in &self.sent {
            if sent[..significant(sent)] != replayed[..significant(replayed)] {
                let (sent, replayed) = (sent.clone(), replayed.clone());
                visit.find(Finding::CapabilitiesDiffer { sent, replayed });
            }
        }
    }

    /// The networks that may be serving the UE, the likeliest first.
    fn networks(&self, visit: &Visit<'_, 'a>, view: &View) -> Vec<Plmn> {
        let mut networks = view.serving.clone();
        for &network in visit.given.networks.iter().chain(&self.networks).chain(visit.broadcast) {
            add_once(&mut networks, network);
        }
        networks
    }

    pub(super) fn take_challenge(
        &mut self,
        visit: &mut Visit<'_, 'a>,
        view: &mut View,
        sent: nas::Challenge<'_>,
        is_new: bool,
    ) {
        // One that is sent again has another sequence number and MAC, if it has any.
        let fingerprint = carried::fingerprint((sent.key_set, sent.aka));
        view.challenge = Some(fingerprint);
        let is_known = self.challenge.as_ref().is_some_and(|last| {
            last.fingerprint == fingerprint && (sent.aka.is_some() || last.is_pending())
        });
        if !is_new || is_known {
            return;
        }
        let rows = visit.given.sims.of(visit.row.supi.as_deref());
        let challenge = Challenge::new(sent, fingerprint, &rows);
        visit.row.challenged = true;
        visit.connection.outdate_keys();
        if sent.aka.is_none() {
            visit.row.not_following(Reason::Eap);
        } else if !visit.given.sims.is_empty() {
            visit.row.sim = challenge.fit;
        }
        self.challenge = Some(challenge);
    }

    /// The answers to a challenge, from either side.
    fn take_outcome(&mut self, visit: &mut Visit<'_, 'a>, view: &View, message: Message<'_>) {
        let networks = match message {
            Message::AuthenticationResponse(_) => self.networks(visit, view),
            _ => Vec::new(),
        };
        let is_current = |last: &Challenge<'_>| {
            last.is_pending() && view.challenge.is_none_or(|seen| seen == last.fingerprint)
        };
        let diagnosis = match (message, &mut self.challenge) {
            (_, Some(last)) if !is_current(last) => return,
            (Message::AuthenticationResponse(res_star), Some(last))
                if last.state == State::Open =>
            {
                last.answer(res_star, &networks, !view.serving.is_empty());
                if last.is_confirmed() {
                    visit.row.authentication = Authentication::Ok;
                }
                return;
            }
            (Message::AuthenticationResult { success: true }, Some(_)) => {
                visit.row.authentication = Authentication::Ok;
                return;
            }
            (Message::AuthenticationFailure { cause, auts }, Some(last)) => {
                last.diagnose_failure(cause, auts)
            }
            (Message::AuthenticationFailure { cause, .. }, None) => aka::diagnose_cause(cause),
            (Message::AuthenticationReject, Some(last)) => last.diagnose_rejection(),
            (Message::AuthenticationReject, None)
                if visit.row.authentication != Authentication::Failed =>
            {
                Diagnosis::Refused
            }
            (Message::AuthenticationResult { success: false }, _) => Diagnosis::Refused,
            _ => return,
        };
        if let Some(last) = &mut self.challenge {
            last.state = State::Failed;
        }
        visit.row.authentication = Authentication::Failed;
        visit.find(Finding::AuthenticationFailed(diagnosis));
    }

    /// If `body` is a Security Mode Command, takes its keys into use, and says so.
    pub(super) fn take_command(
        &mut self,
        visit: &mut Visit<'_, 'a>,
        view: &mut View,
        arrival: &Arrival<'_>,
        body: &[u8],
    ) -> bool {
        let Ok(Message::SecurityModeCommand(mode)) = Message::read(body) else { return false };
        let algorithms = Algorithms { cipher: mode.cipher, integrity: mode.integrity };
        let is_new = arrival.earlier.is_none();
        let names_context = self.context.key_set == Some(mode.key_set);
        // This capture has named the UE since another showed the command.
        let has_supi_now = matches!(self.context.keys, Err(Reason::NoSupi))
            && visit.row.supi.is_some()
            && view.challenge == Some(self.context.id);
        let ends_challenge = self.challenge.as_ref().is_some_and(|last| {
            (last.is_pending() || has_supi_now && last.fingerprint == self.context.id)
                && (last.key_set == mode.key_set || !names_context)
                && (is_new || view.challenge == Some(last.fingerprint))
        });
        let message = arrival.protected.as_ref().filter(|_| mode.integrity != 0);
        if ends_challenge {
            let context = self.context_of_challenge(visit, view, mode, message);
            visit.row.lost += std::mem::replace(&mut self.context, context).lost();
            visit.row.authentication = Authentication::Ok;
        } else if !is_new {
            return true;
        } else if !(names_context && !mode.horizontal && self.keeps_keys(view, algorithms, arrival))
        {
            let reason = if mode.horizontal { Reason::OtherKeys } else { Reason::NoChallenge };
            let context = Context::new(arrival.fingerprint, Err(reason));
            visit.row.lost += std::mem::replace(&mut self.context, context).lost();
        } else if self.context.algorithms != Some(algorithms) {
            // It does not verify, so it changes nothing.
            return true;
        }
        (self.context.key_set, self.context.algorithms) = (Some(mode.key_set), Some(algorithms));
        visit.selected(Stratum::Nas, algorithms);
        self.replayed = Some(mode.capabilities.into());
        self.compare_capabilities(visit);
        // In case the Security Mode Complete is lost.
        visit.connection.outdate_keys();
        let next = self.context.used(Direction::Uplink).next();
        self.derive_k_gnb(visit, Some(next), Origin::Guessed);
        true
    }

    /// The context that the pending challenge leads to. Where the SUPI or the serving network is
    /// open, the command's MAC decides.
    fn context_of_challenge(
        &mut self,
        visit: &mut Visit<'_, 'a>,
        view: &mut View,
        mode: SecurityMode<'_>,
        message: Option<&Protected<'_>>,
    ) -> Context {
        let networks = self.networks(visit, view);
        let Some(challenge) = &mut self.challenge else { return Context::default() };
        challenge.state = State::Used;
        let algorithms = Algorithms { cipher: mode.cipher, integrity: mode.integrity };
        let known_supi = visit.row.supi.clone();
        let doubt = if !challenge.is_confirmed() && view.serving.is_empty() {
            Some(Reason::NoServingNetwork)
        } else if known_supi.is_none() {
            Some(Reason::NoSupi)
        } else if !challenge.is_confirmed() || mode.horizontal || challenge.key_set != mode.key_set
        {
            Some(Reason::OtherKeys)
        } else {
            view.doubt.filter(|doubt| *doubt != Reason::NoSecurityMode)
        };

        let mut context = Context::new(challenge.fingerprint, Err(Reason::NoServingNetwork));
        context.used(Direction::Uplink).is_from_zero = true;
        match challenge.candidates(known_supi.as_deref(), &visit.given.sims, &networks) {
            Err(reason) => context.keys = Err(reason),
            Ok(candidates) => {
                for (index, candidate) in candidates.enumerate() {
                    let keys = Keys::new(candidate.k_amf, algorithms);
                    let verifies =
                        keys.as_ref().ok().zip(message).is_some_and(|(keys, message)| {
                            keys.verify(message, Direction::Downlink, message.sequence.into())
                                .is_some()
                        });
                    if verifies || index == 0 {
                        context.proven = verifies || doubt.is_none();
                        context.keys = keys;
                    }
                    if verifies {
                        visit.row.supi = Some(candidate.supi.into());
                        break;
                    }
                }
            }
        }
        match doubt {
            Some(reason) if !context.proven => view.doubt(reason),
            _ => view.trust(&context),
        }
        if context.keys.is_ok() && context.proven {
            visit.row.sim = Some(SimFit::Fits);
        }
        context
    }

    /// Whether a command with no challenge before it stays with the present K_AMF. If so, its
    /// algorithms take effect, unless its MAC fails.
    fn keeps_keys(
        &mut self,
        view: &mut View,
        algorithms: Algorithms,
        arrival: &Arrival<'_>,
    ) -> bool {
        let Some(message) = &arrival.protected else { return true };
        let context = &mut self.context;
        // Another capture has shown the command that follows this leg's challenge.
        let is_copy = view.challenge == Some(context.id)
            && context.used(Direction::Downlink).witness(0) != Some(view.witness);
        if is_copy && context.proven {
            view.trust(context);
        }
        let goes_on = message.sequence > 0 || is_copy;
        let Ok(old) = &context.keys else {
            context.algorithms = Some(algorithms);
            return goes_on;
        };
        let keys = Keys::new(old.k_amf.clone(), algorithms);
        let guess = context.guess(message, Direction::Downlink);
        let verifies = algorithms.integrity != 0
            && keys
                .as_ref()
                .is_ok_and(|keys| keys.verify(message, Direction::Downlink, guess).is_some());
        // A command for NIA0 cannot vouch for itself, and a UE that has keys refuses one.
        if verifies || context.has_null_integrity() {
            (context.keys, context.algorithms) = (keys, Some(algorithms));
        }
        verifies || goes_on
    }

    /// TS 33.501 §6.8.1.2.2: from the COUNT of the message that opened the connection, or of a
    /// later Security Mode Complete.
    fn derive_k_gnb(&self, visit: &mut Visit<'_, 'a>, count: Option<u32>, origin: Origin) {
        if let (Ok(keys), Some(count)) = (&self.context.keys, count) {
            visit.connection.add_key(keys.k_amf.k_gnb(count), origin);
        }
    }
}
