//! What RRC's messages change in a UE's bearers (TS 38.331 §5.3.5).

use super::{DrbLayout, Radio};
use crate::attach::row::{Drb, Reason};
use crate::attach::ue::Visit;
use crate::capture::framing::ngap::Protection;
use crate::capture::{Bearer, Direction, LogicalChannel, Rlc};
use crate::rrc;

/// What the reassembly of RLC has to be told of one logical channel.
pub(in crate::attach) enum RlcChange {
    Set(Option<LogicalChannel>),
    Reestablish,
}

impl Radio {
    /// Applies a configuration, and gives the changes to RLC by LCID.
    pub fn configure(
        &mut self,
        visit: &mut Visit<'_, '_>,
        new: &rrc::Configuration,
    ) -> Vec<(u8, RlcChange)> {
        if new.handover || new.key_update {
            self.abandon(visit, Reason::Handover);
        }
        if new.full {
            self.bearers.retain(|state| matches!(state.bearer, Bearer::Srb(_)));
            visit.connection.layouts.clear();
        }
        for &id in &new.released_drbs {
            self.bearers.retain(|state| state.bearer != Bearer::Drb(id));
            visit.connection.layouts.retain(|(known, _)| *known != id);
        }
        for drb in &new.drbs {
            self.configure_drb(visit, drb, new.secondary_key);
        }

        let mut changes = Vec::new();
        for &lcid in &new.released_lcids {
            self.channels.retain(|(known, _)| *known != lcid);
            changes.push((lcid, RlcChange::Set(None)));
        }
        for item in &new.rlc_bearers {
            if let Some(channel) = self.configure_channel(item) {
                changes.push((item.lcid, RlcChange::Set(Some(channel))));
            }
            if item.reestablish {
                changes.push((item.lcid, RlcChange::Reestablish));
            }
        }
        changes
    }

    fn configure_drb(&mut self, visit: &mut Visit<'_, '_>, drb: &rrc::Drb, secondary: bool) {
        let is_new = !drb.reestablish_pdcp && !self.is_abandoned();
        let state = self.state(Bearer::Drb(drb.id));
        let layout = state.layout.get_or_insert(DrbLayout {
            session: None,
            sn_bits: [None; 2],
            sdap_header: [false; 2],
            protection: None,
            compressed: false,
            secondary,
        });
        if let Some(sdap) = &drb.sdap {
            layout.session = Some(sdap.pdu_session);
            layout.sdap_header = [sdap.header_ul, sdap.header_dl];
        }
        if let Some(pdcp) = &drb.pdcp {
            // These are set once, with the bearer. A later configuration leaves them out.
            if layout.sn_bits == [None; 2] {
                layout.sn_bits = [pdcp.sn_bits_ul, pdcp.sn_bits_dl];
                let on = Protection { integrity: pdcp.integrity, cipher: !pdcp.ciphering_disabled };
                layout.protection = (layout.sn_bits != [None; 2]).then_some(on);
                for direction in [Direction::Uplink, Direction::Downlink] {
                    visit.connection.used(Bearer::Drb(drb.id), direction).is_from_zero |= is_new;
                }
            }
            layout.compressed = pdcp.header_compression;
        }
        let (id, layout) = (drb.id, *layout);
        visit.connection.layouts.retain(|(known, _)| *known != id);
        visit.connection.layouts.push((id, layout));
        visit.row.drb_mut(Drb {
            id,
            session: layout.session,
            configured: layout.protection,
            pdus: 0,
        });
        if let Some(on) = layout.protection {
            for finding in visit.row.judge_user_plane(Some(id), layout.session, on) {
                visit.find(finding);
            }
        }
    }

    /// The logical channel, if the item changes it.
    fn configure_channel(&mut self, item: &rrc::RlcBearer) -> Option<LogicalChannel> {
        let known =
            self.channels.iter().find(|(lcid, _)| *lcid == item.lcid).map(|(_, known)| *known);
        let bearer = match item.serves {
            Some(rrc::Bearer::Srb(id)) => Bearer::Srb(id),
            Some(rrc::Bearer::Drb(id)) => Bearer::Drb(id),
            None => known?.bearer,
        };
        let rlc = item.rlc.as_ref()?;
        let mode = |bits| match (rlc.acknowledged, bits) {
            (true, Some(12)) => Some(Rlc::Am12),
            (true, Some(18)) => Some(Rlc::Am18),
            (false, Some(6)) => Some(Rlc::Um6),
            (false, Some(12)) => Some(Rlc::Um12),
            _ => None,
        };
        let uplink = mode(rlc.sn_bits_ul).or(known.and_then(|known| known.uplink));
        let downlink = mode(rlc.sn_bits_dl).or(known.and_then(|known| known.downlink));
        let channel = LogicalChannel { bearer, uplink, downlink };
        if known == Some(channel) || uplink.or(downlink).is_none() {
            return None;
        }
        self.channels.retain(|(lcid, _)| *lcid != item.lcid);
        self.channels.push((item.lcid, channel));
        Some(channel)
    }
}
