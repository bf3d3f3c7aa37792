//! Following one UE's NAS: checking and deciphering each message.

mod context;
mod procedures;

use std::borrow::Cow;

use fgauth_core::nr::Plmn;

use self::context::Context;
use super::aka::{Challenge, State};
use super::clear;
use super::row::{Authentication, Diagnosis, Finding, Layer, Reason, Row, Verdict};
use super::suspects::UNPROVEN;
use super::ue::Visit;
use crate::capture::Direction;
use crate::nas::{self, Message, Protected};

/// What one leg has seen of the UE's NAS. Its capture may lag behind another, or have lost frames.
#[derive(Default)]
pub(super) struct View {
    /// The fingerprint of the last challenge on it.
    pub challenge: Option<u64>,
    /// The context that it is known to use. Under any other, `doubt` is why a MAC may fail.
    trusted: Option<u64>,
    doubt: Option<Reason>,
    /// The context under which a MAC on it last verified.
    confirmed: Option<u64>,
    /// The readings of the PLMN that NGAP gives.
    pub serving: Vec<Plmn>,
    pub non_3gpp: bool,
    /// The same for legs of one kind in one input.
    pub witness: u64,
}

impl View {
    /// From now on a MAC that fails is unchecked, until one verifies.
    pub fn doubt(&mut self, reason: Reason) {
        (self.trusted, self.doubt) = (None, Some(reason));
    }

    fn trust(&mut self, context: &Context) {
        (self.trusted, self.doubt) = (Some(context.id), None);
    }
}

/// A NAS message on its way through the audit.
pub(super) struct Arrival<'m> {
    pub bytes: &'m [u8],
    pub protected: Option<Protected<'m>>,
    pub fingerprint: u64,
    /// Whether it was seen before, and the verdict that it got if it has a MAC.
    pub earlier: Option<Option<Verdict>>,
    /// Whether it opens its connection.
    pub is_first: bool,
}

/// What became of a message.
#[derive(Default)]
pub(super) struct Taken {
    pub verdict: Option<Verdict>,
    /// The 5G-S-TMSI that it gives the UE.
    pub assigned: Option<u64>,
    /// For a deciphered copy: what to put in its place.
    pub clear: Option<Vec<u8>>,
    /// And the message within it, to follow as a packet of its own.
    pub contained: Option<Vec<u8>>,
}

#[derive(Default)]
pub(super) struct Mobility<'a> {
    challenge: Option<Challenge<'a>>,
    context: Context,
    /// The networks that the UE's identities name.
    networks: Vec<Plmn>,
    /// The security capabilities that it sent, and those that came back, in its last registration.
    sent: Vec<Vec<u8>>,
    replayed: Option<Vec<u8>>,
    /// Whether it was asked for its SUCI with no protection.
    asked_in_clear: bool,
}

impl<'a> Mobility<'a> {
    pub fn is_challenged(&self) -> bool {
        self.challenge.is_some()
    }

    /// The UE is back on a new leg, and says that it holds these keys.
    pub fn resume(&self, view: &mut View, key_set: Option<u8>) {
        if self.context.proven && key_set.is_none_or(|said| Some(said) == self.context.key_set) {
            view.trust(&self.context);
        }
    }

    pub fn take(
        &mut self,
        visit: &mut Visit<'_, 'a>,
        view: &mut View,
        arrival: &Arrival<'_>,
    ) -> Taken {
        let Some(protected) = &arrival.protected else {
            let assigned = self.follow(visit, view, arrival, arrival.bytes, None);
            let verdict = nas::lacks_protection(arrival.bytes).then(|| {
                let verdict = Verdict::Unchecked(Reason::Unprotected);
                visit.count(Layer::Nas, (self.context.id, None), verdict, arrival.earlier.flatten())
            });
            return Taken { verdict, assigned, ..Taken::default() };
        };
        let is_command = visit.direction == Direction::Downlink
            && !protected.ciphered
            && self.take_command(visit, view, arrival, protected.body);
        let earlier = arrival.earlier.flatten();
        let (count, verdict) = self.check(visit.direction, view, protected, earlier.is_some());
        let stands = visit.count(Layer::Nas, (self.context.id, Some(count)), verdict, earlier);
        if stands != Verdict::Bad && Some(stands) != earlier {
            self.spend(visit, view, count, verdict, earlier.is_some());
        }
        if is_command && matches!(verdict, Verdict::Bad | UNPROVEN) {
            // The algorithms that it names may not be those in use.
            self.context.proven = false;
            view.doubt(view.doubt.unwrap_or(Reason::OtherKeys));
        }

        let mut taken = Taken { verdict: Some(stands), ..Taken::default() };
        let sure = verdict == Verdict::Valid
            || verdict == Verdict::Unchecked(Reason::NullIntegrity) && self.context.proven;
        let plain =
            self.plaintext(protected, visit.direction, count, sure || verdict == Verdict::Bad);
        if let (Ok(keys), true) = (&self.context.keys, sure) {
            visit.row.k_amf.get_or_insert_with(|| keys.k_amf.clone());
            visit.row.damaged += u64::from(plain.is_none() && Some(stands) != earlier);
        }
        if let Some(plain) = &plain {
            if stands != Verdict::Bad {
                // One that verifies only now has yet to be read.
                let earlier = arrival.earlier.filter(|_| Some(stands) == earlier);
                let arrival = Arrival { earlier, ..*arrival };
                taken.assigned = self.follow(visit, view, &arrival, plain, sure.then_some(count));
            }
            if visit.given.decipher {
                let keys = self.context.keys.as_ref().ok().filter(|_| sure && !protected.ciphered);
                taken.clear = Some(clear::nas(arrival.bytes, plain));
                taken.contained = clear::contained(plain, |container| {
                    if let Some(keys) = keys {
                        keys.decipher(container, visit.direction, count);
                    }
                });
            }
        }
        taken
    }

    /// A message's COUNT, and the verdict on its MAC.
    fn check(
        &mut self,
        direction: Direction,
        view: &mut View,
        message: &Protected<'_>,
        is_repeat: bool,
    ) -> (u32, Verdict) {
        let guess = self.context.guess(message, direction);
        let unchecked = |reason| (guess, Verdict::Unchecked(reason));
        let keys = match &self.context.keys {
            _ if view.non_3gpp => return unchecked(Reason::Non3gpp),
            _ if self.context.has_null_integrity() => return unchecked(Reason::NullIntegrity),
            Ok(keys) => keys,
            Err(reason) => return unchecked(*reason),
        };
        let mut verified = keys.verify(message, direction, guess);
        if verified.is_none() && view.doubt == Some(Reason::UnprovenKey) && !self.context.proven {
            verified = self.context.find_algorithm(message, direction, guess);
        }
        if let Some(count) = verified {
            self.context.proven = true;
            view.confirmed = Some(self.context.id);
            view.trust(&self.context);
            return (count, Verdict::Valid);
        }
        // These are the first messages under new keys, whose making was lost.
        let starts_again = (message.sequence == 1 || message.sequence == 0 && message.new_context)
            && self.context.used(direction).witness(message.sequence.into()) == Some(view.witness);
        if starts_again && !is_repeat {
            view.doubt(Reason::OtherKeys);
        } else if self.challenge.as_ref().is_some_and(Challenge::is_pending) {
            view.doubt(Reason::NoSecurityMode);
        } else if view.trusted == Some(self.context.id) && view.confirmed != view.trusted {
            view.doubt(Reason::UnprovenKey);
        }
        if view.trusted == Some(self.context.id) {
            (guess, Verdict::Bad)
        } else {
            unchecked(view.doubt.unwrap_or(Reason::OtherKeys))
        }
    }

    /// Notes that a message has used `count`.
    fn spend(
        &mut self,
        visit: &mut Visit<'_, 'a>,
        view: &View,
        count: u32,
        verdict: Verdict,
        is_repeat: bool,
    ) {
        let has_keys = self.context.keys.is_ok() && !self.context.has_null_integrity();
        let is_pending = self.challenge.as_ref().is_some_and(Challenge::is_pending);
        if view.non_3gpp || verdict != Verdict::Valid && (has_keys || is_pending) {
            // It may belong to another context.
            return;
        }
        let used = self.context.used(visit.direction);
        // Two captures may differ in one message, where one of them is damaged.
        let twice = used.witness(count).is_some_and(|first| has_keys || first == view.witness);
        used.add(count, view.witness);
        if twice && !is_repeat {
            let direction = visit.direction;
            visit.find(Finding::CountReused { layer: Layer::Nas, direction, count });
        }
    }

    /// The body in the clear, if it can be had. `keys_apply` says that it is under our keys.
    fn plaintext<'m>(
        &self,
        message: &Protected<'m>,
        direction: Direction,
        count: u32,
        keys_apply: bool,
    ) -> Option<Cow<'m, [u8]>> {
        if let (Ok(keys), true) = (&self.context.keys, keys_apply && message.ciphered) {
            let mut plain = message.body.to_vec();
            keys.decipher(&mut plain, direction, count);
            if nas::looks_plain(&plain) {
                return Some(plain.into());
            }
        }
        // No MAC covers the header, which says whether the body is ciphered.
        nas::looks_plain(message.body).then_some(message.body.into())
    }

    /// Acts on a message in the clear, and gives the 5G-S-TMSI that it assigns. `count` is its
    /// COUNT, if the keys are known to be those that protect it.
    fn follow(
        &mut self,
        visit: &mut Visit<'_, 'a>,
        view: &mut View,
        arrival: &Arrival<'_>,
        plain: &[u8],
        count: Option<u32>,
    ) -> Option<u64> {
        let is_new = arrival.earlier.is_none();
        match Message::read(plain) {
            Ok(Message::AuthenticationRequest(sent)) => {
                self.take_challenge(visit, view, sent, is_new)
            }
            Ok(Message::Assignment(guti)) => {
                self.named_in(guti);
                return nas::tmsi(guti);
            }
            Ok(Message::SecurityModeCommand(_)) if arrival.protected.is_none() => {
                self.take_command(visit, view, arrival, plain);
            }
            Ok(message) if is_new => self.take_step(visit, view, arrival, message, count),
            Ok(_) => {}
            Err(_) => visit.row.damaged += u64::from(is_new),
        }
        None
    }

    /// Takes in what was learnt of the same UE from another capture.
    pub fn absorb(&mut self, other: Self) {
        if self.challenge.is_none() {
            self.challenge = other.challenge;
        }
        if self.context.algorithms.is_none() && other.context.algorithms.is_some() {
            self.context = other.context;
        }
        for network in other.networks {
            self.add_network(network);
        }
        for capabilities in other.sent {
            self.add_sent(&capabilities);
        }
    }

    /// Settles what was still open.
    pub fn conclude(&self, row: &mut Row) {
        row.lost += self.context.lost();
        if self.challenge.as_ref().is_some_and(|last| last.state == State::Answered(Some(false))) {
            row.authentication = Authentication::Failed;
            row.add_finding(row.last, &Finding::AuthenticationFailed(Diagnosis::WrongAnswer));
        }
    }
}
