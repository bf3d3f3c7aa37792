//! Shows a UE only the cells whose SIB1 passes. Whatever it cannot account for, it drops.

mod examiner;
mod sender;

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use foldhash::HashMap;

use self::examiner::Examiner;
pub(crate) use self::examiner::{Refusal, Rules, Standing};
use self::sender::{Proof, Sender};
use super::rls::{self, Body, Channel, Flaw, Head, Token, WEAKEST_DBM};
use super::{Cause, Effects, Event, Fate, Filter, Link, Now};
use crate::service::trust::TrustFiles;

/// For each gNB's address, and as many as a UE keeps.
pub(super) const MAX_CELLS: usize = 256;
/// How long a new UE listens for a valid cell before it is shown a lesser one.
pub(super) const SEARCH: Duration = Duration::from_secs(1);
/// A token that has not been heard for this long is free again. UEs forget it after 2 s.
const TOKEN_LASTS: Duration = Duration::from_secs(10);

pub(crate) struct Guard {
    examiner: Examiner,
    silence: Duration,
    /// For each route. No token is in two of them.
    senders: Vec<HashMap<Token, Sender>>,
}

impl From<Flaw> for Fate {
    fn from(flaw: Flaw) -> Self {
        Self::Drop(match flaw {
            Flaw::Unreadable => Cause::Unreadable,
            Flaw::UnknownVersion(_) => Cause::UnknownVersion,
        })
    }
}

impl Guard {
    pub fn new(files: TrustFiles, rules: Rules, routes: usize) -> Self {
        let senders = (0..routes).map(|_| HashMap::default()).collect();
        Self { silence: rules.silence, examiner: Examiner::new(files, rules), senders }
    }

    /// Makes room for a token that is new on this route.
    ///
    /// A UE sends to wherever it last heard a token from. So a second source must not get even a
    /// signal through under the token of the first.
    fn enter(&mut self, route: usize, head: Head, now: Instant) -> Result<(), Cause> {
        if self.senders.iter().any(|senders| senders.contains_key(&head.token)) {
            return Err(Cause::TokenReused);
        }
        let senders = &mut self.senders[route];
        if senders.len() >= MAX_CELLS {
            let unused = senders.iter().filter(|(_, sender)| !sender.is_in_use());
            let oldest = unused.min_by_key(|(_, sender)| sender.heard).map(|(token, _)| *token);
            senders.remove(&oldest.ok_or(Cause::TooManyCells)?);
        }
        senders.insert(head.token, Sender::new(route, head, now));
        Ok(())
    }

    fn sender(&mut self, link: Link, head: Head) -> &mut Sender {
        self.senders[link.route].get_mut(&head.token).expect("it has been entered")
    }

    fn has_valid_cell(&self, ue: SocketAddr, now: Instant) -> bool {
        let mut all = self.senders.iter().flat_map(HashMap::values);
        all.any(|sender| sender.is_valid() && sender.is_open_to(ue, now))
    }

    /// A UE takes the strongest cell that suits it. So one that passes only because its verdict is
    /// allowed is made the weakest, while the UE has a valid one.
    fn signal(&mut self, link: Link, head: Head, dbm: i32, now: Instant) -> Fate {
        let is_fallback = self.sender(link, head).is_fallback();
        if is_fallback && dbm > WEAKEST_DBM && self.has_valid_cell(link.ue, now) {
            return Fate::Replace(head.signal(WEAKEST_DBM));
        }
        Fate::Pass
    }

    fn sib1(
        &mut self,
        link: Link,
        head: Head,
        message: &[u8],
        now: Now,
        effects: &mut Effects,
    ) -> Fate {
        let mib = self.sender(link, head).view(link.ue).mib();
        let (cell, standing) = self.examiner.judge(message, mib, now.wall);
        let is_searching = self.senders.len() > 1 && now.steady < link.since + SEARCH;
        let until = now.steady + self.silence;

        let sender = self.sender(link, head);
        let is_admitted = matches!(standing, Standing::Admitted { .. });
        sender.settle(cell, standing, &mut effects.events);
        if is_admitted {
            sender.proof = Some(Proof { message: message.into(), mib, until });
        }
        if !is_admitted || is_searching && sender.is_fallback() {
            return Fate::Drop(Cause::NotAdmitted);
        }
        effects.to_ue.extend(sender.view(link.ue).open(until));
        Fate::Pass
    }
}

impl Filter for Guard {
    fn uplink(&mut self, link: Link, datagram: &[u8], now: Now, effects: &mut Effects) -> Fate {
        let senders = &mut self.senders[link.route];
        match rls::parse(datagram) {
            Err(flaw) => flaw.into(),
            Ok((_, Body::Signal { .. })) => Fate::Drop(Cause::Unreadable),
            // A UE stays on a cell for as long as its heartbeats are answered. One answer with no
            // signal makes it forget what the cell has broadcast, and look for another.
            Ok((_, Body::Heartbeat)) => {
                for sender in senders.values_mut() {
                    if sender.take_back_from(link.ue, now.steady) {
                        effects.to_ue.push(sender.head.signal(WEAKEST_DBM - 1));
                    }
                }
                Fate::Pass
            }
            Ok(_) if senders.values().any(|it| it.is_open_to(link.ue, now.steady)) => Fate::Pass,
            // It camped before the guard was started.
            Ok(_) => {
                senders.values_mut().for_each(|sender| sender.note_known_to(link.ue));
                Fate::Drop(Cause::NotAdmitted)
            }
        }
    }

    fn downlink(&mut self, link: Link, datagram: &[u8], now: Now, effects: &mut Effects) -> Fate {
        let (head, body) = match rls::parse(datagram) {
            Ok(parsed) => parsed,
            Err(flaw) => return flaw.into(),
        };
        if !self.senders[link.route].contains_key(&head.token)
            && let Err(cause) = self.enter(link.route, head, now.steady)
        {
            return Fate::Drop(cause);
        }
        let sender = self.sender(link, head);
        // Otherwise a SIB1 that the UE ignores could open the way for PDUs that it reads.
        if sender.head != head {
            return Fate::Drop(Cause::UnknownVersion);
        }
        sender.heard = now.steady;
        let view = sender.view(link.ue);
        match body {
            Body::Heartbeat => Fate::Drop(Cause::Unreadable),
            Body::Signal { dbm } => self.signal(link, head, dbm, now.steady),
            Body::Pdu(pdu) if pdu.channel == Channel::BCH => {
                let Some(mib) = pdu.mib() else {
                    return Fate::Drop(Cause::Unreadable);
                };
                view.hold(mib, datagram);
                Fate::Hold
            }
            Body::Pdu(pdu) if pdu.is_sib1() => self.sib1(link, head, pdu.message, now, effects),
            Body::Pdu(_) | Body::Receipt if view.is_open(now.steady) => Fate::Pass,
            Body::Pdu(_) | Body::Receipt => Fate::Drop(Cause::NotAdmitted),
        }
    }

    fn forget(&mut self, link: Link) {
        self.senders[link.route].values_mut().for_each(|sender| sender.forget(link.ue));
    }

    fn tick(&mut self, now: Now, events: &mut Vec<Event>) {
        let has_changed = self.examiner.refresh(now.wall, events);
        for senders in &mut self.senders {
            for sender in senders.values_mut() {
                let refusal = match &sender.proof {
                    Some(proof) if now.steady >= proof.until => Some(Refusal::Silent),
                    Some(proof) if has_changed => {
                        self.examiner.review(&proof.message, proof.mib, now.wall)
                    }
                    _ => None,
                };
                if let Some(refusal) = refusal {
                    sender.settle(sender.cell, Standing::Refused(refusal), events);
                }
            }
            senders.retain(|_, it| it.proof.is_some() || now.steady < it.heard + TOKEN_LASTS);
        }
    }
}
