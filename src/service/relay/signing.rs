//! Signs the SIB1s that a gNB sends, and passes all else. What cannot be signed passes too, since a
//! cell that is off the air serves nobody.

use std::collections::BTreeSet;
use std::mem::{Discriminant, discriminant};
use std::time::Duration;

use fgauth_core::bounded::Recent;
use fgauth_core::nr::{Arrival, CellId, Sender};
use fgauth_core::sib1::block::KeyName;
use fgauth_core::sib1::decoder::{Decoder, networks};
use fgauth_core::sib1::pairing::MibLog;
use fgauth_core::sib1::signer::{Keyring, Period, Planner, Request, Sources};
use fgauth_core::sib1::{SignError, SignOptions};

use super::rls::{self, Body, Pdu};
use super::{Effects, Event, Fate, Filter, Link, Now};

const MAX_CELLS: usize = 1024;

pub(crate) trait Keys {
    /// The keys of this moment.
    fn ring(&self) -> &Keyring;

    /// Looks for new ones. No datagram waits for this.
    fn refresh(&mut self) {}
}

/// How a cell's SIB1s fare. A change of it is told.
#[derive(PartialEq)]
enum State {
    Signed { key: KeyName, covers_mib: bool },
    Unsigned(Discriminant<SignError>),
}

/// What has been told of a cell.
#[derive(Default)]
struct Told {
    state: Option<State>,
    expiring: Option<KeyName>,
}

pub(crate) struct Signing<K> {
    keys: K,
    given: SignOptions,
    period: Period,
    /// How long before a key's last signature to warn.
    notice: Duration,
    mibs: MibLog,
    decoder: Decoder,
    planner: Planner<Vec<u8>>,
    told: Recent<(usize, Option<CellId>), Told>,
    /// The routes whose gNB has sent something that is not RLS as we know it.
    foreign: BTreeSet<usize>,
}

impl<K: Keys> Signing<K> {
    pub fn new(keys: K, given: SignOptions, period: Period, notice: Duration) -> Self {
        Self {
            keys,
            given,
            period,
            notice,
            mibs: MibLog::default(),
            decoder: Decoder::default(),
            planner: Planner::new(MAX_CELLS),
            told: Recent::new(MAX_CELLS),
            foreign: BTreeSet::new(),
        }
    }

    fn sign(&mut self, message: &[u8], arrival: Arrival, effects: &mut Effects) -> Option<Vec<u8>> {
        let decoded = self.decoder.decode(message);
        let networks = networks(&decoded);
        let mib = self.mibs.sib1(arrival, &networks.entries).certain();
        let captured = SignOptions::new(mib, None, None);
        let sources = Sources { given: self.given, captured, ..Sources::default() };
        let planned = match &decoded {
            Ok(sib1) => {
                let request =
                    Request { message, sib1, at: arrival.time, sources, period: self.period };
                self.planner.plan(self.keys.ring(), &request, |draft, key| {
                    draft.seal(|bytes| key.secret.sign(bytes)).to_vec()
                })
            }
            Err(error) => Err(SignError::from(error.as_ref().clone())),
        };

        let (route, cell) = (arrival.interface as usize, networks.names.first().map(|name| name.1));
        let (told, mut warning) = (self.told.entry((route, cell), Told::default), None);
        let (state, event, signed) = match planned {
            Ok(planned) => {
                let header = planned.header;
                let (key, last_signature) = (header.key, header.key.expires() - header.window());
                let left = last_signature.since(arrival.time);
                if left < self.notice && told.expiring.replace(key) != Some(key) {
                    warning = Some(Event::KeyExpiring { route, key, left });
                }
                let state = State::Signed { key: header.key, covers_mib: header.mib.is_some() };
                (state, Event::Signing { route, header }, Some(planned.sealed))
            }
            Err(why) => {
                (State::Unsigned(discriminant(&why)), Event::NotSigning { route, cell, why }, None)
            }
        };
        if told.state.as_ref() != Some(&state) {
            told.state = Some(state);
            effects.events.push(event);
        }
        effects.events.extend(warning);
        signed
    }
}

impl<K: Keys> Filter for Signing<K> {
    fn downlink(&mut self, link: Link, datagram: &[u8], now: Now, effects: &mut Effects) -> Fate {
        let (head, pdu) = match rls::parse(datagram) {
            Ok((head, Body::Pdu(pdu))) => (head, pdu),
            Ok(_) => return Fate::Pass,
            Err(flaw) => {
                if self.foreign.insert(link.route) {
                    effects.events.push(Event::Foreign { route: link.route, flaw });
                }
                return Fate::Pass;
            }
        };
        let sender = Sender::Token(head.token.0);
        let arrival = Arrival { interface: link.route as u32, sender, time: now.wall };
        if let Some(mib) = pdu.mib() {
            self.mibs.mib(arrival, mib);
        } else if pdu.is_sib1()
            && let Some(signed) = self.sign(pdu.message, arrival, effects)
        {
            return Fate::Replace(head.pdu(Pdu { message: &signed, ..pdu }));
        }
        Fate::Pass
    }

    fn tick(&mut self, _: Now, _: &mut Vec<Event>) {
        self.keys.refresh();
    }
}
