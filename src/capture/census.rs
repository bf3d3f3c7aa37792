//! A count of what a capture holds, so that every frame is accounted for.

use fgauth_core::nr::Sender;

use super::Packet;
use super::framing::{
    Broadcast, Miss, Unreadable, {self},
};

/// Some reasons carry a number from the packet, so their kinds need a limit.
const MAX_REASONS: usize = 16;

#[derive(Default)]
pub(crate) struct Census {
    pub mib: u64,
    pub sib1: u64,
    /// Frames that hold something else, by name.
    pub other: Vec<(&'static str, u64)>,
    /// How many frames may hold a broadcast and cannot be read.
    pub unreadable: u64,
    /// The reasons, each with its count and its first frame.
    pub reasons: Vec<(Unreadable, u64, u64)>,
}

impl Census {
    /// Hands each broadcast in `packet` to `visit`, and counts.
    #[inline]
    pub fn scan(&mut self, packet: &Packet<'_>, mut visit: impl FnMut(Sender, Broadcast<'_>)) {
        let found = framing::scan(packet, &mut |sender, broadcast| {
            *(if let Broadcast::Mib(_) = broadcast { &mut self.mib } else { &mut self.sib1 }) += 1;
            visit(sender, broadcast);
        });
        match found {
            Ok(()) => {}
            Err(Miss::Other(name)) => match self.other.iter_mut().find(|(known, _)| *known == name)
            {
                Some((_, count)) => *count += 1,
                None => self.other.push((name, 1)),
            },
            Err(Miss::Unreadable(why)) => {
                self.unreadable += 1;
                if let Some((_, count, _)) =
                    self.reasons.iter_mut().find(|(known, ..)| *known == why)
                {
                    *count += 1;
                } else if self.reasons.len() < MAX_REASONS {
                    self.reasons.push((why, 1, packet.number));
                }
            }
        }
    }

    /// What was found other than SIB1, the most common first.
    pub fn contents(&self) -> Vec<(&'static str, u64)> {
        let mut contents =
            [&self.other[..], &[("MIB", self.mib), ("unreadable", self.unreadable)]].concat();
        contents.retain(|(_, count)| *count > 0);
        contents.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        contents
    }
}
