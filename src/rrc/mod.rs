//! What the dedicated messages of NR RRC (TS 38.331) say of a UE's identity, NAS and security.

mod configuration;
mod schema;
#[cfg(test)]
mod tests;

use fgauth_core::nr::per::{self, BitReader, Damage, Value};

pub(crate) use self::configuration::*;

/// The logical channel, which decides what kinds of message there are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Channel {
    UlCcch,
    /// The uplink common channel for messages of 64 bits.
    UlCcch1,
    DlCcch,
    UlDcch,
    DlDcch,
}

#[cfg(any(test, feature = "_fuzz"))]
impl Channel {
    pub const ALL: [Self; 5] =
        [Self::UlCcch, Self::UlCcch1, Self::DlCcch, Self::UlDcch, Self::DlDcch];
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(test, derive(serde::Serialize))]
pub(crate) enum Message {
    SetupRequest(InitialIdentity),
    Setup(Configuration),
    Reject,
    SetupComplete {
        /// The network's place in SIB1's lists, from 1.
        selected_plmn: u8,
        nas: Nas,
        tmsi: Option<Tmsi>,
    },
    /// In either direction.
    InformationTransfer {
        nas: Option<Nas>,
    },
    SecurityModeCommand(Algorithms),
    SecurityModeComplete,
    SecurityModeFailure,
    Reconfiguration(Configuration),
    ReconfigurationComplete,
    Release {
        suspend: bool,
    },
    /// Its request, the command or its completion.
    Reestablishment,
    /// Its request, the command or its completion, which alone may carry NAS.
    Resume {
        nas: Option<Nas>,
    },
    /// Any other, by its name in the standard.
    Other(&'static str),
}

/// The 39 bits with which a UE asks for a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(test, derive(serde::Serialize))]
pub(crate) enum InitialIdentity {
    /// The low bits of its 5G-S-TMSI.
    TmsiPart1(u64),
    Random(u64),
}

/// A 5G-S-TMSI, which has 48 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(test, derive(serde::Serialize))]
pub(crate) enum Tmsi {
    Whole(u64),
    /// The nine bits above [`InitialIdentity::TmsiPart1`].
    Part2(u16),
}

/// A NAS message within an RRC message.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(test, derive(serde::Serialize))]
pub(crate) struct Nas {
    pub bytes: Vec<u8>,
    /// Where they start, counted from the top bit of the RRC message.
    pub bit: usize,
}

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(transparent)]
    Damaged(#[from] Damage),
    #[error("an extension is damaged: {0}")]
    DamagedExtension(String),
    #[error("its {0} is of a form newer than Release 18")]
    Newer(&'static str),
}

/// Reads a message that has no PDCP header or MAC-I. It is read only as far as [`Message`] needs,
/// so damage after that goes unseen.
pub(crate) fn decode(channel: Channel, bytes: &[u8]) -> Result<Message, Error> {
    let of = match channel {
        Channel::UlCcch => &schema::UL_CCCH,
        Channel::UlCcch1 => &schema::UL_CCCH1,
        Channel::DlCcch => &schema::DL_CCCH,
        Channel::UlDcch => &schema::UL_DCCH,
        Channel::DlDcch => &schema::DL_DCCH,
    };
    let value = per::decode(of, BitReader::new(bytes))?;
    // The one addition that is read says whether a bearer is ciphered, which must not be a guess.
    if let Some(damage) = value.unknown().iter().find_map(|extension| extension.damage.clone()) {
        return Err(Error::DamagedExtension(damage));
    }
    match value.get("c1") {
        Some(Value::Choice(name, body)) => message(name, body).ok_or(Error::Newer(name)),
        _ => Ok(Message::Other("messageClassExtension")),
    }
}

/// Gives `None` if the body is a critical extension that we do not know.
fn message(name: &'static str, body: &Value) -> Option<Message> {
    let fields = || body.get("criticalExtensions")?.get(name);
    let nas_in = |fields: &Value| fields.get("dedicatedNAS-Message").and_then(Nas::new);
    Some(match name {
        "rrcSetupRequest" => {
            let identity = body.get("rrcSetupRequest.ue-Identity")?;
            Message::SetupRequest(match identity.number("randomValue") {
                Some(random) => InitialIdentity::Random(random as u64),
                None => InitialIdentity::TmsiPart1(identity.number("ng-5G-S-TMSI-Part1")? as u64),
            })
        }
        "rrcSetup" => Message::Setup(Configuration::new(fields()?, Some(fields()?))?),
        "rrcReject" => Message::Reject,
        "rrcSetupComplete" => {
            let fields = fields()?;
            let whole = fields.number("ng-5G-S-TMSI-Value.ng-5G-S-TMSI");
            let part = fields.number("ng-5G-S-TMSI-Value.ng-5G-S-TMSI-Part2");
            Message::SetupComplete {
                selected_plmn: fields.number("selectedPLMN-Identity")? as u8,
                nas: nas_in(fields)?,
                tmsi: match whole {
                    Some(whole) => Some(Tmsi::Whole(whole as u64)),
                    None => part.map(|part| Tmsi::Part2(part as u16)),
                },
            }
        }
        "ulInformationTransfer" | "dlInformationTransfer" => {
            Message::InformationTransfer { nas: nas_in(fields()?) }
        }
        "securityModeCommand" => Message::SecurityModeCommand(Algorithms::new(
            fields()?.get("securityConfigSMC.securityAlgorithmConfig")?,
        )),
        "securityModeComplete" => Message::SecurityModeComplete,
        "securityModeFailure" => Message::SecurityModeFailure,
        "rrcReconfiguration" => {
            let later = fields()?.get("nonCriticalExtension");
            Message::Reconfiguration(Configuration::new(fields()?, later)?)
        }
        "rrcReconfigurationComplete" => Message::ReconfigurationComplete,
        "rrcRelease" => Message::Release { suspend: fields()?.has("suspendConfig") },
        "rrcReestablishmentRequest" | "rrcReestablishment" | "rrcReestablishmentComplete" => {
            Message::Reestablishment
        }
        "rrcResumeRequest" | "rrcResumeRequest1" | "rrcResume" => Message::Resume { nas: None },
        "rrcResumeComplete" => Message::Resume { nas: nas_in(fields()?) },
        _ => Message::Other(name),
    })
}

impl Nas {
    fn new(container: &Value) -> Option<Self> {
        let (bytes, end) = (container.octets("bytes")?, container.number("end")? as usize);
        Some(Self { bytes: bytes.into(), bit: end - 8 * bytes.len() })
    }
}
