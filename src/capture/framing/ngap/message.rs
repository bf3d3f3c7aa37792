//! What a message of NGAP says of one UE's identity and security.

use fgauth_core::nr::per::Flaw;

use super::super::aligned::{self, Aligned, INITIATING};
use super::{INITIAL_UE_MESSAGE, NAS_PDU, RAN_UE_NGAP_ID};

const SUCCESSFUL: u8 = 0x20;
const HANDOVER_PREPARATION: u8 = 12;
const HANDOVER_RESOURCE_ALLOCATION: u8 = 13;
const PATH_SWITCH_REQUEST: u8 = 25;
const UE_CONTEXT_RELEASE: u8 = 41;

/// The identifiers of information elements (TS 38.413 §9.4.7).
const AMF_UE_NGAP_ID: u64 = 10;
const FIVE_G_S_TMSI: u64 = 26;
const SESSIONS_TO_MODIFY: u64 = 64;
const SESSIONS_TO_SET_UP: [u64; 2] = [71, 74];
const SESSIONS_SET_UP: [u64; 2] = [72, 75];
const SECURITY_CONTEXT: u64 = 93;
const SECURITY_KEY: u64 = 94;
const SOURCE_AMF_UE_NGAP_ID: u64 = 100;
const SOURCE_TO_TARGET_CONTAINER: u64 = 101;
const USER_LOCATION: u64 = 121;
const SECURITY_INDICATION: u64 = 138;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Procedure {
    /// The first message of a connection.
    Initial,
    /// Its last.
    Released,
    /// The UE leaves this gNB, or arrives at it through the core.
    Handover,
    /// The UE has arrived straight from another gNB.
    PathSwitch,
    #[default]
    Other,
}

/// How much the core wants a kind of protection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Need {
    Required,
    Preferred,
    NotNeeded,
}

/// Something about both kinds of protection of the user plane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Protection<T> {
    pub integrity: T,
    pub cipher: T,
}

#[derive(Default)]
pub(crate) struct Message<'a> {
    pub procedure: Procedure,
    /// The numbers by which the gNB and the AMF know the connection.
    pub ran_id: Option<u32>,
    pub amf_id: Option<u64>,
    pub tmsi: Option<u64>,
    /// The PLMN of the UE's tracking area.
    pub network: Option<[u8; 3]>,
    /// Whether the UE comes by an access other than 3GPP's radio.
    pub non_3gpp: bool,
    pub nas: Vec<&'a [u8]>,
    pub k_gnb: Option<&'a [u8; 32]>,
    /// The key from which the next K_gNB comes.
    pub next_hop: Option<&'a [u8]>,
    /// What one gNB hands to the next, unchanged.
    pub handed_over: Option<&'a [u8]>,
    /// Each PDU session that is asked for, with its `securityIndication`.
    pub requested: Vec<(u8, Option<Protection<Need>>)>,
    /// Each PDU session for which the gNB gives a `securityResult`.
    pub performed: Vec<(u8, Protection<bool>)>,
    /// Whether any of it could not be read.
    pub damaged: bool,
}

impl<'a> Message<'a> {
    /// Reads as much as can be read.
    pub fn read(bytes: &'a [u8]) -> Self {
        let procedure = match bytes {
            [INITIATING, INITIAL_UE_MESSAGE, ..] => Procedure::Initial,
            [SUCCESSFUL, UE_CONTEXT_RELEASE, ..] => Procedure::Released,
            [INITIATING, HANDOVER_PREPARATION | HANDOVER_RESOURCE_ALLOCATION, ..] => {
                Procedure::Handover
            }
            [INITIATING, PATH_SWITCH_REQUEST, ..] => Procedure::PathSwitch,
            _ => Procedure::Other,
        };
        let mut message = Self { procedure, ..Self::default() };
        let whole = aligned::elements(bytes).and_then(|elements| {
            for element in elements {
                let (id, value) = element?;
                message.damaged |= message.take(id, value).is_err();
            }
            Ok(())
        });
        let lacks_nas = super::direction(bytes).is_some() && message.nas.is_empty();
        message.damaged |= whole.is_err() || lacks_nas;
        message
    }

    fn take(&mut self, id: u64, value: &'a [u8]) -> Result<(), Flaw> {
        let mut reader = Aligned::new(value);
        match id {
            RAN_UE_NGAP_ID => self.ran_id = Some(number(&mut reader, 4)? as u32),
            AMF_UE_NGAP_ID | SOURCE_AMF_UE_NGAP_ID => self.amf_id = Some(number(&mut reader, 5)?),
            NAS_PDU => self.nas.push(reader.open_type()?),
            FIVE_G_S_TMSI => self.tmsi = Some(tmsi(&mut reader)?),
            USER_LOCATION => self.location(&mut reader)?,
            SECURITY_KEY => self.k_gnb = Some(value.try_into().map_err(|_| Flaw::Ended)?),
            SECURITY_CONTEXT => self.next_hop = Some(value.get(1..33).ok_or(Flaw::Ended)?),
            SOURCE_TO_TARGET_CONTAINER => self.handed_over = Some(value),
            _ if id == SESSIONS_TO_MODIFY || SESSIONS_TO_SET_UP.contains(&id) => {
                for _ in 0..=reader.0.bits(8)? {
                    self.session_request(&mut reader, id != SESSIONS_TO_MODIFY)?;
                }
            }
            _ if SESSIONS_SET_UP.contains(&id) => {
                for _ in 0..=reader.0.bits(8)? {
                    let (session, transfer) = reader
                        .sequence(|item, []| Ok((item.0.octets(1)?[0], item.open_type()?)))?;
                    let result = security_result(&mut Aligned::new(transfer))?;
                    self.performed.extend(result.map(|result| (session, result)));
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn location(&mut self, reader: &mut Aligned<'a>) -> Result<(), Flaw> {
        let cell_bits = match reader.0.bits(2)? {
            0 => 28,
            1 => 36,
            _ => {
                self.non_3gpp = true;
                return Ok(());
            }
        };
        // The extension bit, and those of the two optional fields.
        reader.0.skip(3)?;
        reader.sequence(|cell, []| cell.0.octets(3).and_then(|_| cell.0.skip(cell_bits)))?;
        let area = reader.sequence(|area, []| area.0.octets(6))?;
        self.network = area.first_chunk().copied();
        Ok(())
    }

    fn session_request(&mut self, list: &mut Aligned<'a>, is_new: bool) -> Result<(), Flaw> {
        list.sequence(|item, [has_nas]| {
            let session = item.0.octets(1)?[0];
            if has_nas {
                self.nas.push(item.open_type()?);
            }
            if is_new {
                item.sequence(|slice, [has_differentiator]| {
                    slice.0.skip(8)?;
                    if has_differentiator { slice.0.octets(3).map(drop) } else { Ok(()) }
                })?;
            }
            let indication = security_indication(&mut Aligned::new(item.open_type()?))?;
            if is_new || indication.is_some() {
                self.requested.push((session, indication));
            }
            Ok(())
        })
    }
}

/// An INTEGER of up to `most` bytes.
fn number(reader: &mut Aligned<'_>, most: u32) -> Result<u64, Flaw> {
    let length = 1 + reader.0.one_of(most)?;
    reader.0.align();
    reader.0.bits(8 * length)
}

fn tmsi(reader: &mut Aligned<'_>) -> Result<u64, Flaw> {
    reader.sequence(|tmsi, []| {
        let set_and_pointer = tmsi.0.bits(16)?;
        tmsi.0.align();
        Ok(set_and_pointer << 32 | tmsi.0.bits(32)?)
    })
}

/// One of `count` values, of an enumeration that later releases may add to.
fn enumerated(reader: &mut Aligned<'_>, count: u32) -> Result<usize, Flaw> {
    if reader.0.bit()? { Err(Flaw::OutOfRange) } else { Ok(reader.0.one_of(count)? as usize) }
}

/// From the transfer of a request for a PDU session.
fn security_indication(transfer: &mut Aligned<'_>) -> Result<Option<Protection<Need>>, Flaw> {
    const NEEDS: [Need; 3] = [Need::Required, Need::Preferred, Need::NotNeeded];
    let _extended = transfer.0.bit()?;
    for _ in 0..transfer.word()? {
        if let (SECURITY_INDICATION, value) = transfer.element()? {
            let mut indication = Aligned::new(value);
            indication.0.skip(3)?;
            let mut need = || enumerated(&mut indication, 3).map(|index| NEEDS[index]);
            return Ok(Some(Protection { integrity: need()?, cipher: need()? }));
        }
    }
    Ok(None)
}

/// From the transfer of the answer.
fn security_result(transfer: &mut Aligned<'_>) -> Result<Option<Protection<bool>>, Flaw> {
    const PERFORMED: usize = 0;
    let _extended = transfer.0.bit()?;
    let (has_more_tunnels, has_result) = (transfer.0.bit()?, transfer.0.bit()?);
    if !has_result {
        return Ok(None);
    }
    transfer.0.skip(2)?;
    skip_tunnel(transfer)?;
    if has_more_tunnels {
        for _ in 0..=transfer.0.one_of(3)? {
            transfer.sequence(|item, []| skip_tunnel(item))?;
        }
    }
    transfer.sequence(|result, []| {
        let mut performed = || enumerated(result, 2).map(|index| index == PERFORMED);
        Ok(Some(Protection { integrity: performed()?, cipher: performed()? }))
    })
}

/// A `QosFlowPerTNLInformation`.
fn skip_tunnel(reader: &mut Aligned<'_>) -> Result<(), Flaw> {
    reader.sequence(|information, []| {
        if information.0.bit()? {
            information.element()?;
        } else {
            information.sequence(|tunnel, []| {
                let address_bits = 1 + enumerated(tunnel, 160)?;
                tunnel.0.octets(address_bits.div_ceil(8) + 4).map(drop)
            })?;
        }
        for _ in 0..=information.0.bits(6)? {
            information
                .sequence(|flow, [has_mapping]| flow.0.skip(if has_mapping { 7 + 2 } else { 7 }))?;
        }
        Ok(())
    })
}
