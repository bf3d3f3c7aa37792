//! Whether two files have a key in common, and whether one has the wrong half of it.

use fgauth_core::error::Result;
use serde::Serialize;

use crate::cli::output::{Output, Status};
use crate::suci::{PublicKey, Scheme};

/// The keys in a file or on a card.
#[derive(Default)]
pub(super) struct Seen {
    pub label: String,
    pub is_card: bool,
    /// Every public key that it may hold.
    pub publics: Vec<PublicKey>,
    /// The public half of every private key that it may hold.
    pub privates: Vec<PublicKey>,
    /// Whether it has bare bytes that nothing calls private.
    pub is_unnamed: bool,
    /// The public halves that bytes would have which stand where a public key belongs.
    pub misplaced: Vec<PublicKey>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "suci-match")]
struct Record<'a> {
    files: [&'a str; 2],
    r#match: bool,
    scheme: Option<&'a str>,
}

pub(super) fn compare(out: &mut Output, first: &Seen, second: &Seen) -> Result<()> {
    let holds = |seen: &Seen, key| seen.publics.contains(key) || seen.privates.contains(key);
    let ours = first.privates.iter().chain(&first.publics);
    let mut common: Vec<_> = ours.filter(|key| holds(second, key)).collect();
    common.dedup();
    // The same bare bytes twice match under every reading, which tells nothing of the scheme.
    let scheme = if let [key] = common[..] { Some(key.scheme()) } else { None };
    let files = [&*first.label, &second.label];
    let record = Record { files, r#match: !common.is_empty(), scheme: scheme.map(Scheme::name) };
    let is_public = |key: &&PublicKey| first.publics.contains(key) || second.publics.contains(key);
    let both_private = !common.is_empty() && !common.iter().any(is_public);
    let verdict = match scheme {
        Some(scheme) if both_private => format!("match, as {scheme}: both are the private key"),
        None if both_private => "match: both are private keys".into(),
        Some(scheme) => format!("match, as {scheme}"),
        None if common.is_empty() => "do not match".into(),
        None => "match".into(),
    };
    if common.is_empty() {
        out.raise(Status::No);
    }
    out.result(&record, format_args!("{} and {} {verdict}", files[0], files[1]))?;
    let advice = "a UE or a card needs the public key, which `fgauth suci export` writes";
    if both_private && (first.is_unnamed || second.is_unnamed) {
        out.warn(format_args!("the bare bytes are the private key, not its public half; {advice}"));
    }
    for (holder, other) in [(first, second), (second, first)] {
        if common.is_empty() && holder.misplaced.iter().any(|key| holds(other, key)) {
            out.warn(format_args!(
                "{} has the private key of {}; {advice}",
                holder.label, other.label
            ));
        }
    }
    Ok(())
}
