//! The form that is a network access identifier (TS 23.003 §28.7.3).

use fgauth_core::hex::to_hex;

use super::digits::decimal;
use super::identity::from_hex;
use super::supi::{Home, after};
use super::{Result, Scheme, Suci, malformed, sbi};

/// Whether `text` starts as this form does.
pub(super) fn is_nai(text: &str) -> bool {
    after(text, "type").and_then(|rest| after(rest.get(1..)?, ".rid")).is_some()
}

/// The dotted fields that are left to read.
struct Fields<'a>(&'a str);

impl<'a> Fields<'a> {
    fn next(&mut self, label: &str) -> Result<&'a str> {
        let rest = after(self.0, label);
        let rest = rest.ok_or_else(|| malformed(format!("its `{label}` field is missing")))?;
        let value;
        (value, self.0) = rest.split_once('.').unwrap_or((rest, ""));
        Ok(value)
    }

    fn hex(&mut self, label: &str) -> Result<Vec<u8>> {
        from_hex(&format!("`{label}` field"), self.next(label)?)
    }
}

pub(super) fn parse(text: &str) -> Result<Suci> {
    let (username, realm) = text.rsplit_once('@').ok_or_else(|| malformed("it has no @realm"))?;
    let mut fields = Fields(username);
    let home = match decimal(fields.next("type")?) {
        Some(0) => parse_plmn_realm(realm)?,
        Some(supi_type @ 1..8) => Home::realm(supi_type, realm)?,
        _ => return Err(malformed("its SUPI type is not from 0 to 7")),
    };
    let nid = parse_nid(realm).filter(|_| home.supi_type() == 0);
    let routing = fields.next("rid")?.parse()?;
    let scheme_id = decimal(fields.next("schid")?).filter(|&id| id < 16);
    let scheme_id =
        scheme_id.ok_or_else(|| malformed("its `schid` is not a decimal number from 0 to 15"))?;
    if scheme_id == 0 {
        let user = after(fields.0, "userid");
        let user = user.ok_or_else(|| malformed("its `userid` field is missing"))?;
        return Ok(Suci { nid, ..Suci::in_clear(home, routing, 0, user)? });
    }
    let key_id = sbi::parse_key_id(fields.next("hnkey")?)?;
    let labels: &[_] =
        if after(fields.0, "out").is_some() { &["out"] } else { &["ecckey", "cip", "mac"] };
    let parts: Vec<_> = labels.iter().map(|label| fields.hex(label)).collect::<Result<_>>()?;
    if !fields.0.is_empty() {
        return Err(malformed("it has more fields after the scheme output"));
    }
    let suci = Suci { home, routing, scheme_id, key_id, output: parts.concat(), nid };
    // The other forms join the parts, so they have to come apart again at the same places.
    if let ([ephemeral, ciphertext, _], Some(scheme)) = (&parts[..], suci.scheme()) {
        let split = suci.parts()?;
        if (split.ephemeral, split.ciphertext) != (ephemeral, ciphertext) {
            return Err(malformed(format!(
                "{scheme} needs {} bytes in `ecckey` and 8 in `mac`",
                scheme.ephemeral_bytes()
            )));
        }
    }
    Ok(suci)
}

/// Reads `5gc.mnc015.mcc234.3gppnetwork.org`, whatever stands before `mnc`.
fn parse_plmn_realm(realm: &str) -> Result<Home> {
    let realm = realm.to_ascii_lowercase();
    let plmn = match realm.split('.').collect::<Vec<_>>()[..] {
        [.., mnc, mcc, "3gppnetwork", "org"] => after(mcc, "mcc").zip(after(mnc, "mnc")),
        _ => None,
    };
    let (mcc, mnc) = plmn
        .ok_or_else(|| malformed("the realm of an IMSI ends in mncXXX.mccYYY.3gppnetwork.org"))?;
    let plmn = Home::plmn(mcc, mnc)?;
    Ok(if plmn.long_mnc && plmn.mnc < 100 { Home::Padded(plmn) } else { Home::Plmn(plmn) })
}

/// The NID in `5gc.nid000007ed9d5.mnc015.mcc234.3gppnetwork.org`.
fn parse_nid(realm: &str) -> Option<Box<str>> {
    const LABELS_AFTER: usize = 4;
    let nid = after(realm.rsplit('.').nth(LABELS_AFTER)?, "nid")?;
    let is_hex = !nid.is_empty() && nid.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_hex.then(|| nid.to_ascii_lowercase().into())
}

pub(super) fn write(suci: &Suci) -> Result<String> {
    let Suci { home, routing, scheme_id, key_id, output, nid } = suci;
    let body = match (suci.clear_user(), suci.scheme()) {
        (Some(user), _) => format!("userid{user}"),
        (None, Some(Scheme::A | Scheme::B)) => {
            let parts = suci.parts()?;
            let [key, ciphertext, tag] = [parts.ephemeral, parts.ciphertext, parts.tag].map(to_hex);
            format!("hnkey{key_id}.ecckey{key}.cip{ciphertext}.mac{tag}")
        }
        (None, _) => format!("hnkey{key_id}.out{}", to_hex(output)),
    };
    let realm = match home {
        Home::Plmn(plmn) | Home::Padded(plmn) => {
            let nid = nid.as_ref().map_or(String::new(), |nid| format!("nid{nid}."));
            format!("5gc.{nid}mnc{:03}.mcc{:03}.3gppnetwork.org", plmn.mnc, plmn.mcc)
        }
        Home::Realm(_, realm) => realm.clone(),
    };
    Ok(format!("type{}.rid{routing}.schid{scheme_id}.{body}@{realm}", home.supi_type()))
}
