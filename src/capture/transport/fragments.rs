//! Puts IPv4 and IPv6 fragments together.

use std::collections::HashMap;
use std::time::Duration;

use etherparse::{IpNumber, Ipv6ExtensionSlice, LaxIpSlice};

use super::Loose;
use crate::Timestamp;
use crate::capture::Packet;
use crate::capture::assembly::{Assembly, Part};
use crate::capture::miss::Unreadable;
use crate::capture::repeats::are_close;

/// How many datagrams are held.
const MAX_DATAGRAMS: usize = 256;
/// How long Linux waits. Later, the identification may be another datagram's.
const PATIENCE: Duration = Duration::from_secs(30);
const V4_HEADER_BYTES: usize = 20;
const MAX_PAYLOAD: usize = u16::MAX as usize - V4_HEADER_BYTES;

pub(in crate::capture) struct Fragment<'a> {
    /// The source and then the destination.
    addresses: &'a [u8],
    identification: u32,
    pub(super) protocol: IpNumber,
    part: Part<'a>,
    cut: bool,
}

impl<'a> Fragment<'a> {
    /// The fragment in `packet`, which runs from its IP header to the end of its payload.
    pub fn of(packet: &'a [u8]) -> Option<Self> {
        let (slice, _) = LaxIpSlice::from_slice(packet).ok()?;
        let (addresses, identification, protocol, offset, more, header) = match &slice {
            LaxIpSlice::Ipv4(slice) => {
                let it = slice.header();
                let (id, offset) = (it.identification().into(), it.fragments_offset());
                (&packet[12..20], id, it.protocol(), offset, it.more_fragments(), it.slice())
            }
            LaxIpSlice::Ipv6(slice) => {
                let it =
                    slice.extensions().clone().into_iter().find_map(|header| match header {
                        Ipv6ExtensionSlice::Fragment(it) if it.is_fragmenting_payload() => Some(it),
                        _ => None,
                    })?;
                let (id, offset) = (it.identification(), it.fragment_offset());
                (&packet[8..40], id, it.next_header(), offset, it.more_fragments(), it.slice())
            }
        };
        let bytes = &packet[header.as_ptr_range().end.addr() - packet.as_ptr().addr()..];
        let part = Part { offset: 8 * usize::from(offset.value()), bytes, last: !more };
        Some(Self { addresses, identification, protocol, part, cut: slice.payload().incomplete })
    }

    /// An IP packet like this one, with all of `payload` and with no options or checksum.
    fn packet(&self, payload: &[u8]) -> Vec<u8> {
        let protocol = self.protocol.0;
        if self.addresses.len() == 8 {
            let [high, low] = ((V4_HEADER_BYTES + payload.len()) as u16).to_be_bytes();
            [&[0x45, 0, high, low, 0, 0, 0, 0, 0, protocol, 0, 0], self.addresses, payload].concat()
        } else {
            let [high, low] = (payload.len() as u16).to_be_bytes();
            [&[0x60, 0, 0, 0, high, low, protocol, 0], self.addresses, payload].concat()
        }
    }
}

#[derive(Default)]
struct Datagram {
    assembly: Assembly,
    /// The frame and time of the first fragment in the assembly.
    start: Option<(u64, Option<Timestamp>)>,
    /// The fragments in it that are not also part of `previous`.
    news: Loose,
    /// The last payload that was whole under this identification. A capture on several interfaces
    /// has its fragments again.
    previous: Vec<u8>,
}

impl Datagram {
    /// Empties the assembly, and gives it with the count of its new fragments.
    fn restart(&mut self) -> (Assembly, Loose) {
        self.start = None;
        (std::mem::take(&mut self.assembly), std::mem::take(&mut self.news))
    }
}

#[derive(Default)]
pub(in crate::capture) struct Defragmenter {
    /// By addresses, protocol and identification.
    datagrams: HashMap<(Vec<u8>, u8, u32), Datagram>,
    lost: Loose,
}

impl Defragmenter {
    /// The IP packet that is whole now that `fragment` has come in `frame`, if one is.
    pub fn add(
        &mut self,
        fragment: &Fragment<'_>,
        frame: &Packet<'_>,
    ) -> Result<Option<Vec<u8>>, Unreadable> {
        let &Fragment { addresses, identification, protocol, part, cut } = fragment;
        if cut {
            return Err(Unreadable::Cut);
        }
        if part.end() > MAX_PAYLOAD {
            return Err(Unreadable::Damaged("headers"));
        }
        let key = (addresses.to_vec(), protocol.0, identification);
        if self.datagrams.len() == MAX_DATAGRAMS && !self.datagrams.contains_key(&key) {
            self.make_room();
        }
        let datagram = self.datagrams.entry(key).or_default();
        let is_new = !part.is_in(&datagram.previous);
        let follows_copies = is_new && part.offset == 0 && datagram.news.get().is_none();
        let is_late =
            datagram.start.is_some_and(|(_, time)| !are_close(time, frame.time, PATIENCE));
        if follows_copies || is_late || !datagram.assembly.admits(part) {
            self.lost = self.lost.and(datagram.restart().1);
        }
        datagram.start.get_or_insert((frame.number, frame.time));
        if is_new {
            datagram.news = datagram.news.and(Loose::one(frame.number));
        }
        if !datagram.assembly.add(part) {
            return Ok(None);
        }
        datagram.previous = datagram.restart().0.into_bytes();
        Ok(Some(fragment.packet(&datagram.previous)))
    }

    /// Forgets the datagrams that wait for nothing, and if they are few, the older half of the rest.
    fn make_room(&mut self) {
        self.datagrams.retain(|_, datagram| datagram.news.get().is_some());
        let mut starts = Vec::from_iter(self.datagrams.values().map(|datagram| datagram.start));
        starts.sort_unstable_by(|a, b| b.cmp(a));
        if let Some(&newest_to_go) = starts.get(MAX_DATAGRAMS / 2) {
            for (_, datagram) in self.datagrams.extract_if(|_, it| it.start <= newest_to_go) {
                self.lost = self.lost.and(datagram.news);
            }
        }
    }

    /// The fragments that have not become part of a datagram.
    pub fn loose(&self) -> Loose {
        self.datagrams.values().map(|datagram| datagram.news).fold(self.lost, Loose::and)
    }
}
