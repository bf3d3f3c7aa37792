//! Tag, length and value with one-byte tags, as both key files (DER) and card files (BER) use them.

use zeroize::Zeroizing;

/// The first element's tag and value, and what follows it.
pub(super) fn split(bytes: &[u8]) -> Option<(u8, &[u8], &[u8])> {
    let (tag, length, rest) = match *bytes {
        [tag, length @ 0..=0x7f, ref rest @ ..] | [tag, 0x81, length, ref rest @ ..] => {
            (tag, length.into(), rest)
        }
        [tag, 0x82, high, low, ref rest @ ..] => (tag, u16::from_be_bytes([high, low]), rest),
        _ => return None,
    };
    let (value, rest) = rest.split_at_checked(length.into())?;
    Some((tag, value, rest))
}

/// Takes the first element off `bytes` if it has this tag, and gives its value.
pub(super) fn take<'a>(bytes: &mut &'a [u8], tag: u8) -> Option<&'a [u8]> {
    let (_, value, rest) = split(bytes).filter(|(found, ..)| *found == tag)?;
    *bytes = rest;
    Some(value)
}

/// The element whose value is `parts` joined. It is wiped after use, as it may hold a key.
pub(super) fn join(tag: u8, parts: &[&[u8]]) -> Zeroizing<Vec<u8>> {
    let length: usize = parts.iter().map(|part| part.len()).sum();
    let mut element = Zeroizing::new(Vec::with_capacity(length + 10));
    element.push(tag);
    if length < 0x80 {
        element.push(length as u8);
    } else {
        let bytes = &length.to_be_bytes()[length.leading_zeros() as usize / 8..];
        element.push(0x80 | bytes.len() as u8);
        element.extend(bytes);
    }
    parts.iter().for_each(|part| element.extend(*part));
    element
}
