//! What a mistyped name was meant to be.

/// The candidate that `name` is most likely a slip for.
pub(crate) fn nearest<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let name = name.to_lowercase().replace('_', "-");
    candidates.into_iter().min_by_key(|candidate| strsim::damerau_levenshtein(&name, candidate))
}
