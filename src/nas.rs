//! The messages of 5GS mobility management (TS 24.501), as far as they bear on identity and security.

use fgauth_core::nr::Plmn;

/// The extended protocol discriminator of mobility management.
pub(crate) const MOBILITY: u8 = 0x7e;
/// The discriminator, the security header type, a MAC and a sequence number (§9.1.1).
pub(crate) const HEADER_BYTES: usize = 7;

const REGISTRATION_REQUEST: u8 = 0x41;
const REGISTRATION_ACCEPT: u8 = 0x42;
const REGISTRATION_REJECT: u8 = 0x44;
const DEREGISTRATION_REQUEST: u8 = 0x45;
const DEREGISTRATION_ACCEPTS: [u8; 2] = [0x46, 0x48];
const SERVICE_REQUEST: u8 = 0x4c;
const SERVICE_REJECT: u8 = 0x4d;
const CONFIGURATION_UPDATE_COMMAND: u8 = 0x54;
const AUTHENTICATION_REQUEST: u8 = 0x56;
const AUTHENTICATION_RESPONSE: u8 = 0x57;
const AUTHENTICATION_REJECT: u8 = 0x58;
const AUTHENTICATION_FAILURE: u8 = 0x59;
const AUTHENTICATION_RESULT: u8 = 0x5a;
const IDENTITY_REQUEST: u8 = 0x5b;
const IDENTITY_RESPONSE: u8 = 0x5c;
const SECURITY_MODE_COMMAND: u8 = 0x5d;
const SECURITY_MODE_COMPLETE: u8 = 0x5e;
const SECURITY_MODE_REJECT: u8 = 0x5f;
const STATUS: u8 = 0x64;

/// The tags of optional elements.
const AUTN: u8 = 0x20;
const RAND: u8 = 0x21;
const RES: u8 = 0x2d;
const CAPABILITIES: u8 = 0x2e;
const AUTS: u8 = 0x30;
const MORE_SECURITY: u8 = 0x36;
const LAST_TAI: u8 = 0x52;
const EPS_ALGORITHMS: u8 = 0x57;
const MESSAGE_CONTAINER: u8 = 0x71;
pub(crate) const MOBILE_IDENTITY: u8 = 0x77;
const EAP_MESSAGE: u8 = 0x78;

/// The types of mobile identity (§9.11.3.4).
pub(crate) const SUCI: u8 = 1;
const GUTI: u8 = 2;
const S_TMSI: u8 = 4;

/// A message ends within one of its fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct CutShort;

type Result<T> = std::result::Result<T, CutShort>;

/// A message with a security header.
#[derive(Clone, Copy)]
pub(crate) struct Protected<'a> {
    pub ciphered: bool,
    /// Whether it says that it is the first under new keys.
    pub new_context: bool,
    pub mac: [u8; 4],
    pub sequence: u8,
    /// The sequence number and the body, over which the MAC is made.
    pub covered: &'a [u8],
    pub body: &'a [u8],
}

impl<'a> Protected<'a> {
    /// `None` if the message has no security header.
    pub fn of(message: &'a [u8]) -> Result<Option<Self>> {
        let [MOBILITY, header, rest @ ..] = message else { return Ok(None) };
        if header & 15 == 0 {
            return Ok(None);
        }
        let (&mac, covered) = rest.split_first_chunk().ok_or(CutShort)?;
        let (&sequence, body) = covered.split_first().ok_or(CutShort)?;
        let (ciphered, new_context) = (matches!(header & 15, 2 | 4), matches!(header & 15, 3 | 4));
        Ok(Some(Self { ciphered, new_context, mac, sequence, covered, body }))
    }
}

/// Whether `bytes` start as a message in the clear does. One ciphertext in 65,536 does so too.
pub(crate) fn looks_plain(bytes: &[u8]) -> bool {
    bytes.starts_with(&[MOBILITY, 0])
}

/// Whether `message` has no security header, and is of a kind that may not go without (§4.4.4).
pub(crate) fn lacks_protection(message: &[u8]) -> bool {
    let [MOBILITY, header, kind, ..] = message else { return false };
    let is_exempt = DEREGISTRATION_ACCEPTS.contains(kind)
        || matches!(
            *kind,
            REGISTRATION_REQUEST
                | REGISTRATION_REJECT
                | DEREGISTRATION_REQUEST
                | SERVICE_REQUEST
                | SERVICE_REJECT
                | AUTHENTICATION_REQUEST
                ..=IDENTITY_RESPONSE | SECURITY_MODE_REJECT | STATUS
        );
    header & 15 == 0 && !is_exempt
}

/// What a UE says of itself when it opens a connection.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    /// The number (ngKSI) of the keys that it holds.
    pub key_set: u8,
    pub identity: &'a [u8],
    pub capabilities: Option<&'a [u8]>,
    /// The whole request, ciphered.
    pub container: Option<&'a [u8]>,
}

#[derive(Clone, Copy)]
pub(crate) struct Challenge<'a> {
    pub key_set: u8,
    pub abba: &'a [u8],
    /// RAND and AUTN, unless the method is EAP.
    pub aka: Option<(&'a [u8; 16], &'a [u8; 16])>,
}

#[derive(Clone, Copy)]
pub(crate) struct SecurityMode<'a> {
    /// The n of NEAn and of NIAn.
    pub cipher: u8,
    pub integrity: u8,
    pub key_set: u8,
    /// The UE's own, replayed.
    pub capabilities: &'a [u8],
    /// Whether K_AMF is replaced by one that is derived from it.
    pub horizontal: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Message<'a> {
    /// For registration or deregistration.
    Request(Request<'a>),
    ServiceRequest(Request<'a>),
    /// One that gives the UE this 5G-GUTI.
    Assignment(&'a [u8]),
    AuthenticationRequest(Challenge<'a>),
    /// With RES*, unless the method is EAP.
    AuthenticationResponse(Option<&'a [u8]>),
    AuthenticationFailure {
        cause: u8,
        auts: Option<&'a [u8; 14]>,
    },
    AuthenticationReject,
    /// The end of EAP.
    AuthenticationResult {
        success: bool,
    },
    /// With the type of identity.
    IdentityRequest(u8),
    IdentityResponse(&'a [u8]),
    SecurityModeCommand(SecurityMode<'a>),
    /// With the UE's first message, in full.
    SecurityModeComplete(Option<&'a [u8]>),
    Other,
}

impl<'a> Message<'a> {
    /// Reads a message that has no security header.
    pub fn read(plain: &'a [u8]) -> Result<Self> {
        let [MOBILITY, 0, kind, body @ ..] = plain else { return Ok(Self::Other) };
        Ok(match *kind {
            REGISTRATION_REQUEST | DEREGISTRATION_REQUEST => Self::Request(request(body, 4)?),
            SERVICE_REQUEST => Self::ServiceRequest(request(body, 0)?),
            REGISTRATION_ACCEPT | CONFIGURATION_UPDATE_COMMAND => {
                let optional =
                    if *kind == REGISTRATION_ACCEPT { with_length(body)?.1 } else { body };
                // A 5G-GUTI comes before every element that has a tag of two meanings.
                let guti = element(optional, MOBILE_IDENTITY).unwrap_or(None);
                guti.filter(|guti| tmsi(guti).is_some()).map_or(Self::Other, Self::Assignment)
            }
            AUTHENTICATION_REQUEST => Self::AuthenticationRequest(challenge(body)?),
            AUTHENTICATION_RESPONSE => Self::AuthenticationResponse(element(body, RES)?),
            AUTHENTICATION_FAILURE => {
                let (&cause, optional) = body.split_first().ok_or(CutShort)?;
                Self::AuthenticationFailure { cause, auts: sized(element(optional, AUTS)?) }
            }
            AUTHENTICATION_REJECT => Self::AuthenticationReject,
            AUTHENTICATION_RESULT => {
                const EAP_SUCCESS: u8 = 3;
                let eap = with_long_length(body.get(1..).ok_or(CutShort)?)?.0;
                Self::AuthenticationResult { success: eap.first() == Some(&EAP_SUCCESS) }
            }
            IDENTITY_REQUEST => Self::IdentityRequest(body.first().ok_or(CutShort)? & 7),
            IDENTITY_RESPONSE => Self::IdentityResponse(with_long_length(body)?.0),
            SECURITY_MODE_COMMAND => Self::SecurityModeCommand(security_mode(body)?),
            SECURITY_MODE_COMPLETE => Self::SecurityModeComplete(element(body, MESSAGE_CONTAINER)?),
            _ => Self::Other,
        })
    }

    /// The mobile identity by which a UE names itself here.
    pub fn identity(self) -> Result<Option<&'a [u8]>> {
        Ok(match self {
            Self::Request(request) => Some(request.identity),
            Self::IdentityResponse(identity) => Some(identity),
            Self::SecurityModeComplete(Some(first)) => match Self::read(first)? {
                Self::Request(request) => Some(request.identity),
                _ => None,
            },
            _ => None,
        })
    }
}

/// ngKSI shares the first byte, and stands `shift` bits up in it.
fn request(body: &[u8], shift: u8) -> Result<Request<'_>> {
    let (first, rest) = body.split_first().ok_or(CutShort)?;
    let (identity, optional) = with_long_length(rest)?;
    // The identity counts even if what follows it is damaged.
    let find = |tag| element(optional, tag).unwrap_or(None);
    Ok(Request {
        key_set: first >> shift & 15,
        identity,
        capabilities: find(CAPABILITIES),
        container: find(MESSAGE_CONTAINER),
    })
}

fn challenge(body: &[u8]) -> Result<Challenge<'_>> {
    let (first, rest) = body.split_first().ok_or(CutShort)?;
    let (abba, optional) = with_length(rest)?;
    let aka = sized(element(optional, RAND)?).zip(sized(element(optional, AUTN)?));
    if aka.is_none() && element(optional, EAP_MESSAGE)?.is_none() {
        return Err(CutShort);
    }
    Ok(Challenge { key_set: first & 15, abba, aka })
}

fn security_mode(body: &[u8]) -> Result<SecurityMode<'_>> {
    let [algorithms, key_set, rest @ ..] = body else { return Err(CutShort) };
    let (capabilities, optional) = with_length(rest)?;
    let more = element(optional, MORE_SECURITY).unwrap_or(None);
    Ok(SecurityMode {
        cipher: algorithms >> 4,
        integrity: algorithms & 15,
        key_set: key_set & 15,
        capabilities,
        horizontal: matches!(more, Some([flags, ..]) if flags & 1 == 1),
    })
}

/// The value of the optional element `wanted`. A tag tells how long its element is (TS 24.007 §11.2.4).
fn element(mut optional: &[u8], wanted: u8) -> Result<Option<&[u8]>> {
    while let Some((&tag, rest)) = optional.split_first() {
        let fixed = |length| rest.split_at_checked(length).ok_or(CutShort);
        let value;
        (value, optional) = match tag {
            0x80.. => fixed(0)?,
            0x70.. => with_long_length(rest)?,
            // These three have no length.
            RAND => fixed(16)?,
            LAST_TAI => fixed(6)?,
            EPS_ALGORITHMS => fixed(1)?,
            _ => with_length(rest)?,
        };
        if tag == wanted {
            return Ok(Some(value));
        }
    }
    Ok(None)
}

fn sized<const N: usize>(value: Option<&[u8]>) -> Option<&[u8; N]> {
    value?.try_into().ok()
}

/// A value with a 1-byte length before it, and what follows it.
fn with_length(bytes: &[u8]) -> Result<(&[u8], &[u8])> {
    let (&length, rest) = bytes.split_first().ok_or(CutShort)?;
    rest.split_at_checked(length.into()).ok_or(CutShort)
}

/// A value with a 2-byte length before it, and what follows it.
pub(crate) fn with_long_length(bytes: &[u8]) -> Result<(&[u8], &[u8])> {
    let (length, rest) = bytes.split_first_chunk().ok_or(CutShort)?;
    rest.split_at_checked(u16::from_be_bytes(*length).into()).ok_or(CutShort)
}

/// The 48 bits of the 5G-S-TMSI in a mobile identity that is temporary.
pub(crate) fn tmsi(identity: &[u8]) -> Option<u64> {
    let start = match identity.first()? & 7 {
        GUTI => 5,
        S_TMSI => 1,
        _ => return None,
    };
    Some(identity.get(start..start + 6)?.iter().fold(0, |tmsi, &byte| tmsi << 8 | u64::from(byte)))
}

/// The network that a SUCI of an IMSI, or a 5G-GUTI, names.
pub(crate) fn network(identity: &[u8]) -> Option<Plmn> {
    let (first, rest) = identity.split_first()?;
    let digits = rest.first_chunk().filter(|_| matches!(first & 7, SUCI | GUTI))?;
    plmn(*digits)
}

/// A PLMN in three bytes, where the MNC's third digit stands in the place of a fourth of the MCC.
pub(crate) fn plmn([a, b, c]: [u8; 3]) -> Option<Plmn> {
    let number = |digits: &[u8]| {
        digits.iter().try_fold(0, |sum, &digit| (digit < 10).then(|| 10 * sum + u16::from(digit)))
    };
    let long_mnc = b >> 4 != 15;
    let mnc = [c & 15, c >> 4, b >> 4];
    let mnc = number(if long_mnc { &mnc } else { &mnc[..2] })?;
    Some(Plmn { mcc: number(&[a & 15, a >> 4, b & 15])?, mnc, long_mnc })
}
