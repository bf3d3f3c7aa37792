//! The names that scripts get, and the sentences that people get.

use std::borrow::Cow;
use std::path::PathBuf;

use fgauth_core::hex::to_hex;

use crate::attach::row::{
    Authentication, Diagnosis, Finding, Layer, Reason, Row, SimFit, Stratum, Verdict,
};
use crate::attach::{Mac, Place};
use crate::capture::framing::ngap::{Need, Protection};
use crate::capture::{Bearer, Direction};
use crate::cli::input;
use crate::host::text::counted;

pub(super) struct Files<'a>(pub &'a [PathBuf]);

impl<'a> Files<'a> {
    /// As it was given, for JSON.
    pub fn path(&self, input: usize) -> Cow<'a, str> {
        self.0[input].to_string_lossy()
    }

    pub fn name(&self, input: usize) -> String {
        input::name(&self.0[input])
    }

    /// The frame, and its file if there are several.
    pub fn place(&self, at: Place) -> String {
        match self.0 {
            [_] => format!("frame {}", at.frame),
            _ => format!("frame {} of {}", at.frame, self.name(at.input)),
        }
    }
}

/// A kind of finding. None proves an attack, so each states its innocent causes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Check {
    pub name: &'static str,
    pub benign: &'static str,
}

pub(super) fn check(finding: &Finding) -> Check {
    let (name, benign) = match finding {
        Finding::NullScheme => (
            "null-scheme",
            "the SIM holds no home network key, as test SIMs and simulators often do not, or the \
             call is an emergency",
        ),
        Finding::NullCiphering(_) => (
            "null-ciphering",
            "a lab prefers NEA0 so that captures can be read, the law forbids ciphering, or the \
             call is an emergency",
        ),
        Finding::NullIntegrity(_) => {
            ("null-integrity", "the call is an emergency, from a UE that cannot be authenticated")
        }
        Finding::UpIntegrityOff { .. } => (
            "up-integrity-off",
            "it is optional, the core did not ask for it, or the UE cannot do it at the full data rate",
        ),
        Finding::UpWeaker { .. } => (
            "up-weaker-than-required",
            "the gNB does not implement securityIndication, or the core changed its request where \
             the captures do not show it",
        ),
        Finding::IdentityBeforeSecurity(_) => (
            "identity-before-security",
            "the core no longer knows the UE's 5G-GUTI and asks for its SUCI, or the call is an \
             emergency",
        ),
        Finding::CapabilitiesDiffer { .. } => (
            "capabilities-differ",
            "the core drops the algorithms that it does not know, or those for LTE",
        ),
        Finding::CountReused { .. } => (
            "count-reused",
            "a simulator resets its counter, a frame is damaged, or the capture lost a change of \
             keys or thousands of PDUs",
        ),
        Finding::AuthenticationFailed(_) => (
            "authentication-failed",
            "a key was mistyped on one side, or the SIM was used with another core since",
        ),
    };
    Check { name, benign }
}

/// The kinds of finding that a row has.
pub(super) fn checks(row: &Row) -> Vec<Check> {
    let mut checks = Vec::new();
    for (_, finding) in &row.findings {
        if !checks.contains(&check(finding)) {
            checks.push(check(finding));
        }
    }
    checks
}

pub(super) fn detail(finding: &Finding) -> String {
    let stratum = |stratum: &Stratum| match stratum {
        Stratum::Nas => "NAS",
        Stratum::Radio => "RRC and the user plane",
    };
    let subject = |drb: Option<u8>, session: Option<u8>| match (drb, session) {
        (Some(drb), _) => format!("DRB {drb}"),
        (None, session) => format!("PDU session {}", session.unwrap_or_default()),
    };
    match finding {
        Finding::NullScheme => "the SUCI carries the SUPI in the clear".into(),
        Finding::NullCiphering(what) => format!("NEA0 leaves {} unciphered", stratum(what)),
        Finding::NullIntegrity(what) => format!("NIA0 leaves {} open to change", stratum(what)),
        Finding::UpIntegrityOff { drb, session } => {
            format!("{} has no integrity protection", subject(*drb, *session))
        }
        Finding::UpWeaker { drb, session, lacks } => {
            let lacks = match lacks {
                Protection { integrity: true, cipher: true } => {
                    "integrity protection and ciphering"
                }
                Protection { integrity: true, .. } => "integrity protection",
                _ => "ciphering",
            };
            format!("{} lacks the {lacks} that the core required", subject(*drb, Some(*session)))
        }
        Finding::IdentityBeforeSecurity(crate::nas::SUCI) => {
            "an unprotected Identity Request drew the SUPI in the clear".into()
        }
        Finding::IdentityBeforeSecurity(kind) => {
            format!(
                "an unprotected Identity Request asked for {}",
                crate::suci::nas::identity_name(*kind)
            )
        }
        Finding::CapabilitiesDiffer { sent, replayed } => format!(
            "the UE sent the security capabilities {}, and the core replayed {}",
            to_hex(sent),
            to_hex(replayed)
        ),
        Finding::CountReused { layer, direction, count } => {
            format!("two messages of {} {} have COUNT {count}", way(*direction), carrier(*layer))
        }
        Finding::AuthenticationFailed(why) => diagnosis(*why).1,
    }
}

/// Its name, and its sentence.
pub(super) fn diagnosis(diagnosis: Diagnosis) -> (&'static str, String) {
    let (name, text) = match diagnosis {
        Diagnosis::UeKey => (
            "ue-key",
            "the UE's key disagrees with the given one: the UE refused a challenge that fits it",
        ),
        Diagnosis::NetworkKey => (
            "network-key",
            "the network's key disagrees with the given one, and with the UE's, which refused the \
             challenge",
        ),
        Diagnosis::KeysDiffer => (
            "keys-differ",
            "the UE's key and the network's differ; its row in --sims would tell which is wrong",
        ),
        Diagnosis::Sequence(None) => ("sequence-number", "the sequence number is out of step"),
        Diagnosis::Sequence(Some((network, sim))) => {
            let text = format!(
                "the sequence number is out of step: the network sent {network}, and the SIM is at {sim}"
            );
            return ("sequence-number", text);
        }
        Diagnosis::WrongAnswer => (
            "ue-answer",
            "the challenge fits the given key and the answer does not: the UE's key or its name \
             for the serving network disagrees",
        ),
        Diagnosis::RightAnswerRefused => (
            "network-answer",
            "the network refused the answer that the given key makes: check its name for the \
             serving network",
        ),
        Diagnosis::Refused => ("refused", "the network refused the UE"),
        Diagnosis::Cause(cause) => {
            return (
                "other-cause",
                format!("the UE refused the challenge with 5GMM cause {cause}"),
            );
        }
    };
    (name, text.into())
}

/// Its name, and what it means.
pub(super) fn reason(reason: Reason) -> (&'static str, &'static str) {
    match reason {
        Reason::NoSim => ("no-sim", "no SIM key was given for the UE; pass --sims"),
        Reason::WrongKey => ("wrong-key", "the given SIM key does not fit the network's challenge"),
        Reason::NoSupi => ("no-supi", "the SUPI is not known; pass --key, or put it in --sims"),
        Reason::NoServingNetwork => {
            ("no-serving-network", "the serving network is not known; pass --plmn")
        }
        Reason::NoChallenge => ("no-challenge", "the challenge behind the keys was not captured"),
        Reason::NoSecurityMode => {
            ("no-security-mode", "the command that took the keys into use was not captured")
        }
        Reason::NoKgnb => ("no-k-gnb", "K_gNB is not known; add the NGAP capture, or pass --sims"),
        Reason::NoBearer => {
            ("no-bearer", "the bearer's configuration was not read, so there may be a MAC-I")
        }
        Reason::NullIntegrity => ("null-integrity", "NIA0 makes no MAC"),
        Reason::UnknownAlgorithm => ("unknown-algorithm", "the algorithm is not one of the four"),
        Reason::OtherKeys => {
            ("other-keys", "the MAC does not verify, but the keys may have changed unseen")
        }
        Reason::UnprovenKey => (
            "unproven-key",
            "no MAC verifies under the key that the captures lead to, so both ends may hold another",
        ),
        Reason::Unprotected => ("unprotected", "the message must have a MAC, and has none"),
        Reason::Handover => ("handover", "the keys after a handover are not followed"),
        Reason::Reestablishment => {
            ("reestablishment", "the keys after a re-establishment are not followed")
        }
        Reason::Resume => ("resume", "the keys of a resumed connection are not followed"),
        Reason::Eap => ("eap", "EAP-AKA' and other EAP methods are not followed"),
        Reason::Non3gpp => ("non-3gpp", "access other than by 3GPP's radio is not followed"),
    }
}

pub(super) fn authentication(outcome: Authentication) -> &'static str {
    match outcome {
        Authentication::NotSeen => "not-seen",
        Authentication::Ok => "ok",
        Authentication::Failed => "failed",
    }
}

/// Its name, and its sentence.
pub(super) fn sim(fit: SimFit) -> (&'static str, &'static str) {
    match fit {
        SimFit::Fits => ("fits", "the given key fits the challenge"),
        SimFit::NoRow => ("no-row", "--sims has no row for it"),
        SimFit::Differs => ("differs", "the given key disagrees with the network's"),
        SimFit::OpAsOpc => ("op-as-opc", "the given OPc is the network's OP; name its column `op`"),
    }
}

/// What a PDU session's request says of one kind of protection.
pub(super) fn need(need: Option<Need>) -> &'static str {
    match need {
        None => "absent",
        Some(Need::Required) => "required",
        Some(Need::Preferred) => "preferred",
        Some(Need::NotNeeded) => "not-needed",
    }
}

/// What the captures do not show of a UE: a name and a phrase for each thing.
pub(super) fn missing(row: &Row) -> Vec<(&'static str, Cow<'static, str>)> {
    let has_macs = |macs: &crate::attach::row::Macs| macs.valid + macs.bad + macs.unchecked() > 0;
    let is_open = row.challenged && row.authentication == Authentication::NotSeen;
    let is_failed = row.authentication == Authentication::Failed;
    let fixed = [
        (!row.from_start, "start", "its first message"),
        (row.suci.is_none(), "suci", "its SUCI"),
        (!row.challenged, "challenge", "the challenge"),
        (is_open, "outcome", "how authentication ended"),
        (row.nas.is_none() && !is_failed, "nas-security-mode", "NAS's Security Mode Command"),
        (
            row.rrc.is_none() && has_macs(&row.pdcp_macs),
            "rrc-security-mode",
            "RRC's SecurityModeCommand",
        ),
        (!row.in_ngap, "ngap", "NGAP"),
        (!row.on_radio, "radio", "the radio"),
    ];
    let mut missing = Vec::new();
    for (applies, name, phrase) in fixed {
        if applies {
            missing.push((name, phrase.into()));
        }
    }
    for (count, name) in [(row.lost, "lost"), (row.damaged, "damaged")] {
        if count > 0 {
            missing.push((name, counted(count, &format!("{name} message")).into()));
        }
    }
    missing
}

pub(super) fn way(direction: Direction) -> &'static str {
    match direction {
        Direction::Uplink => "uplink",
        Direction::Downlink => "downlink",
    }
}

pub(super) fn layer(layer: Layer) -> &'static str {
    if layer == Layer::Nas { "nas" } else { "pdcp" }
}

pub(super) fn carrier(layer: Layer) -> String {
    match layer {
        Layer::Nas => "NAS".into(),
        Layer::Pdcp(None) => "RLC".into(),
        Layer::Pdcp(Some(Bearer::Srb(id))) => format!("SRB {id}"),
        Layer::Pdcp(Some(Bearer::Drb(id))) => format!("DRB {id}"),
    }
}

/// The message that a MAC is of.
pub(super) fn message(mac: &Mac) -> String {
    let count = mac.count.map_or(String::new(), |count| format!(", COUNT {count}"));
    format!("{} {}{count}", way(mac.direction), carrier(mac.layer))
}

pub(super) fn mac_comment(mac: &Mac) -> String {
    let (message, repeat) = (message(mac), if mac.repeat { " (a repeat)" } else { "" });
    match mac.verdict {
        Verdict::Valid => format!("valid: {message}{repeat}"),
        Verdict::Bad => format!("bad-mac: {message}{repeat}"),
        Verdict::Unchecked(why) => format!("unchecked: {message}{repeat}: {}", reason(why).1),
    }
}
