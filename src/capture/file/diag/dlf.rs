//! A .dlf file: one item after another. It has no checksum, so all rests on the lengths.

use super::{Content, Item, holds_nr_rrc};
use crate::capture::file::buried;

/// So many plausible items in a row are no chance.
const CONVINCING: usize = 3;

/// Whether `head` starts such a file. `is_all` says that no more will come.
pub(super) fn opens(head: &[u8], is_all: bool) -> bool {
    let mut rest = head;
    // A header of the file reads as an item with the code zero.
    if let Some(header) = Item::at(head)
        && header.code() == 0
        && header.length() >= Item::HEADER_BYTES
    {
        rest = head.get(header.length()..).unwrap_or_default();
    }
    for count in 0..CONVINCING {
        let Some(item) = Item::at(rest).filter(|item| item.is_plausible()) else {
            return count > 0 && is_all && rest.is_empty();
        };
        let Some(after) = rest.get(item.length()..) else { return false };
        if item.is_lte() || item.is_nr() {
            return true;
        }
        rest = after;
    }
    true
}

#[inline]
pub(super) fn length(held: &[u8]) -> Result<Option<usize>, &'static str> {
    match Item::at(held).map(Item::length) {
        Some(..Item::HEADER_BYTES) => Err("a record is shorter than its header"),
        length => Ok(length.filter(|&length| length <= held.len())),
    }
}

#[inline]
pub(super) fn content(item: &[u8]) -> Content {
    // Where the reading has lost its way, what it takes for items is seldom plausible.
    let is_odd = !Item::at(item).is_some_and(Item::is_plausible);
    if buried::opens_file(item) || is_odd && buried::holds_file(item) || holds_nr_rrc(&item[1..]) {
        return Content::Misframed;
    }
    Content::Item { sim: 1 }
}

pub(super) fn is_cut(rest: &[u8]) -> bool {
    Item::at(rest).is_some_and(Item::is_plausible)
        && content(rest) != Content::Misframed
        && !buried::holds_file(rest)
}
