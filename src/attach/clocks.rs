//! Setting the clocks of several captures of one run by the messages that they share.

use foldhash::HashMap;

use super::carried;
use crate::capture::{Channel, Pdu};

/// So many messages of each capture are compared.
const LANDMARKS: usize = 4096;
/// NGAP is read this far ahead of the radio, in nanoseconds, so that K_gNB comes before its use.
const HEAD_START: i128 = 250_000_000;

/// When one capture saw its first NAS messages.
#[derive(Default)]
pub(crate) struct Landmarks {
    seen: Vec<(u64, i128)>,
    has_ngap: bool,
}

impl Landmarks {
    pub fn add(&mut self, pdu: &Pdu<'_>) {
        self.has_ngap |= matches!(pdu.channel, Channel::Ngap);
        if let (Some(time), Ok(Some(message))) = (pdu.time, carried::nas(pdu)) {
            self.seen.extend(carried::unique(&message).map(|unique| (unique, time.nanos())));
        }
    }

    pub fn is_enough(&self) -> bool {
        self.seen.len() >= LANDMARKS
    }
}

/// The nanoseconds to add to each capture's times, for its frames to be read in their turn.
pub(crate) fn offsets(captures: &[Landmarks]) -> Vec<i128> {
    let mut offsets = vec![0; captures.len()];
    let mut times = HashMap::<u64, i128>::default();
    let mut unset: Vec<usize> = (0..captures.len()).collect();
    while !unset.is_empty() {
        let shared = unset.iter().enumerate().find_map(|(at, &index)| {
            let offset = |(unique, time): &(u64, i128)| Some(times.get(unique)? - time);
            Some((at, captures[index].seen.iter().find_map(offset)?))
        });
        // One that shares nothing with those before it keeps its own clock.
        let (at, offset) = shared.unwrap_or((0, 0));
        let index = unset.remove(at);
        times.extend(captures[index].seen.iter().map(|&(unique, time)| (unique, time + offset)));
        offsets[index] = offset - if captures[index].has_ngap { HEAD_START } else { 0 };
    }
    offsets
}
