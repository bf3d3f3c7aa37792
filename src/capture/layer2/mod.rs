//! MAC and RLC, which lie between a captured transport block and a UE's PDCP PDUs.

pub(super) mod mac;
mod reassembly;
mod rlc;

use std::time::Duration;

use fgauth_core::bounded::Recent;
use fgauth_core::nr::Sender;

use self::reassembly::{Entity, Reassembly};
use self::rlc::Content;
pub(crate) use self::rlc::Rlc;
use super::miss::Unreadable;
use super::repeats::Repeats;
use super::{Bearer, Channel, Dedicated, Direction, PdcpHints, Pdu};
use crate::Timestamp;

const REMEMBERED_UES: usize = 16384;
/// How soon a message with no sequence number of its own has to come again to be a repeat.
const REPEAT_WITHIN: Duration = Duration::from_millis(200);

/// What RRC has set up on a logical channel. A direction that is not used has no mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LogicalChannel {
    pub bearer: Bearer,
    pub uplink: Option<Rlc>,
    pub downlink: Option<Rlc>,
}

impl LogicalChannel {
    /// What a channel is before anything configures it (TS 38.331 §9.2.1).
    fn by_default(lcid: u8) -> Option<Self> {
        let mode = Some(Rlc::Am12);
        (1..=3).contains(&lcid).then_some(Self {
            bearer: Bearer::Srb(lcid),
            uplink: mode,
            downlink: mode,
        })
    }
}

/// Where a UE's message was seen.
#[derive(Clone, Copy)]
pub(super) struct Seen {
    pub frame: u64,
    pub time: Option<Timestamp>,
    pub interface: u32,
    pub sender: Sender,
    pub ue: u32,
    pub direction: Direction,
}

impl Seen {
    pub fn pdu(self, kind: Dedicated, bytes: &[u8]) -> Pdu<'_> {
        let Self { frame, time, interface, sender, .. } = self;
        let (direction, ue) = (Some(self.direction), Some(self.ue));
        let channel = Channel::Dedicated(kind);
        Pdu { frame, time, interface, sender, direction, ue, channel, bytes }
    }
}

/// One direction of a UE's bearer.
struct Leg {
    /// `None` in a framing that names bearers and not channels.
    lcid: Option<u8>,
    bearer: Bearer,
    direction: Direction,
    entity: Entity,
}

/// The state of every UE's radio bearers.
pub(super) struct Layer2 {
    ues: Recent<(Sender, u32), Vec<Leg>>,
    reassembly: Reassembly,
    repeats: Repeats,
}

impl Default for Layer2 {
    fn default() -> Self {
        let ues = Recent::new(REMEMBERED_UES);
        Self { ues, reassembly: Reassembly::default(), repeats: Repeats::default() }
    }
}

type Visit<'a> = &'a mut dyn FnMut(Pdu<'_>);

impl Layer2 {
    /// Sets up, changes or releases a logical channel. What does not change keeps its state.
    pub fn configure(&mut self, ue: (Sender, u32), lcid: u8, channel: Option<LogicalChannel>) {
        let wanted = |direction| {
            let channel = channel?;
            let uplink = direction == Direction::Uplink;
            Some((channel.bearer, if uplink { channel.uplink? } else { channel.downlink? }))
        };
        self.close(ue, |leg| {
            leg.lcid == Some(lcid) && wanted(leg.direction) != Some((leg.bearer, leg.entity.mode))
        });
        let legs = self.ues.entry(ue, Vec::new);
        for direction in [Direction::Uplink, Direction::Downlink] {
            if let Some((bearer, mode)) = wanted(direction)
                && !legs.iter().any(|leg| (leg.lcid, leg.direction) == (Some(lcid), direction))
            {
                let entity = self.reassembly.open(mode);
                legs.push(Leg { lcid: Some(lcid), bearer, direction, entity });
            }
        }
    }

    pub fn reestablish(&mut self, ue: (Sender, u32), lcid: u8) {
        for leg in self.ues.entry(ue, Vec::new).iter_mut().filter(|leg| leg.lcid == Some(lcid)) {
            self.reassembly.close(&leg.entity);
            leg.entity = self.reassembly.open(leg.entity.mode);
        }
    }

    fn close(&mut self, ue: (Sender, u32), is_closed: impl Fn(&Leg) -> bool) {
        if self.ues.get(&ue).is_some() {
            for leg in self.ues.entry(ue, Vec::new).extract_if(.., |leg| is_closed(leg)) {
                self.reassembly.close(&leg.entity);
            }
        }
    }

    /// Passes on a message that needs no reassembly, unless it has just been seen.
    pub fn whole(&mut self, seen: Seen, kind: Dedicated, bytes: &[u8], visit: Visit<'_>) {
        let ue = (seen.sender, seen.ue);
        if self.repeats.has((ue, seen.direction, kind, bytes), seen.time, REPEAT_WITHIN) {
            return;
        }
        // A connection starts so, and the number may have been another UE's.
        if seen.direction == Direction::Uplink && matches!(kind, Dedicated::Ccch | Dedicated::Ccch1)
        {
            self.close(ue, |_| true);
        }
        self.report_losses(visit);
        visit(seen.pdu(kind, bytes));
    }

    /// Takes an RLC PDU that MAC carried on a logical channel.
    pub fn on_channel(
        &mut self,
        seen: Seen,
        lcid: u8,
        pdu: &[u8],
        visit: Visit<'_>,
    ) -> Result<(), Unreadable> {
        let ue = (seen.sender, seen.ue);
        let is_ours = |leg: &Leg| (leg.lcid, leg.direction) == (Some(lcid), seen.direction);
        if !self.ues.get(&ue).is_some_and(|legs| legs.iter().any(is_ours)) {
            let Some(channel) = LogicalChannel::by_default(lcid) else {
                visit(seen.pdu(Dedicated::Unconfigured { lcid }, pdu));
                return Ok(());
            };
            self.configure(ue, lcid, Some(channel));
        }
        self.receive(seen, is_ours, pdu, visit)
    }

    /// Takes an RLC PDU whose framing states its bearer and mode.
    pub fn on_bearer(
        &mut self,
        seen: Seen,
        (bearer, mode): (Bearer, Rlc),
        pdu: &[u8],
        visit: Visit<'_>,
    ) -> Result<(), Unreadable> {
        let (ue, direction) = ((seen.sender, seen.ue), seen.direction);
        let is_ours =
            |leg: &Leg| (leg.lcid, leg.bearer, leg.direction) == (None, bearer, direction);
        self.close(ue, |leg| is_ours(leg) && leg.entity.mode != mode);
        let legs = self.ues.entry(ue, Vec::new);
        if !legs.iter().any(is_ours) {
            legs.push(Leg { lcid: None, bearer, direction, entity: self.reassembly.open(mode) });
        }
        self.receive(seen, is_ours, pdu, visit)
    }

    fn receive(
        &mut self,
        seen: Seen,
        is_ours: impl Fn(&Leg) -> bool,
        pdu: &[u8],
        visit: Visit<'_>,
    ) -> Result<(), Unreadable> {
        let legs = self.ues.entry((seen.sender, seen.ue), Vec::new);
        let leg = legs.iter_mut().find(|leg| is_ours(leg)).expect("the caller has opened it");
        let kind = Dedicated::Pdcp(leg.bearer, PdcpHints::default());
        match leg.entity.mode.read(pdu)? {
            Content::Status => {}
            Content::Unnumbered(sdu) => self.whole(seen, kind, sdu, visit),
            Content::Numbered(number, part) => {
                if let Some(sdu) =
                    self.reassembly.add(&mut leg.entity, (seen, leg.bearer), number, part)
                {
                    visit(seen.pdu(kind, sdu));
                }
            }
        }
        self.report_losses(visit);
        Ok(())
    }

    fn report_losses(&mut self, visit: Visit<'_>) {
        for (seen, bearer) in self.reassembly.lost.drain(..) {
            visit(seen.pdu(Dedicated::Lost(bearer), &[]));
        }
    }

    /// Reports the SDUs that are still in pieces.
    pub fn finish(&mut self, visit: Visit<'_>) {
        self.reassembly.give_up_all();
        self.report_losses(visit);
    }
}
