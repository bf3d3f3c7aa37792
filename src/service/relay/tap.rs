//! A pcap of what a relay carries, kept until another thread writes it, so that a slow disk or
//! reader delays no datagram.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::sync::{Arc, Mutex};

use etherparse::PacketBuilder;

use crate::Timestamp;
use crate::capture::{pcap, transport};
use crate::host::files::lock;

pub(super) const MAX_WAITING_BYTES: usize = 16 << 20;
const HOP_LIMIT: u8 = 64;

#[derive(Clone, Default)]
pub(crate) struct Tap(Arc<Mutex<Waiting>>);

#[derive(Default)]
pub(crate) struct Waiting {
    /// Whole records.
    pub bytes: Vec<u8>,
    /// How many datagrams found no room.
    pub missed: u64,
}

impl Tap {
    /// What the file starts with.
    pub fn header() -> Vec<u8> {
        let mut bytes = Vec::new();
        pcap::Header::new(transport::ETHERNET).write(&mut bytes);
        bytes
    }

    pub fn take(&self) -> Waiting {
        std::mem::take(&mut lock(&self.0))
    }

    pub(super) fn record(&self, time: Timestamp, from: SocketAddr, to: SocketAddr, payload: &[u8]) {
        let ethernet = PacketBuilder::ethernet2([0; 6], [0; 6]);
        let ip = match (from.ip(), to.ip()) {
            (IpAddr::V4(from), IpAddr::V4(to)) => {
                ethernet.ipv4(from.octets(), to.octets(), HOP_LIMIT)
            }
            (from, to) => ethernet.ipv6(as_v6(from).octets(), as_v6(to).octets(), HOP_LIMIT),
        };
        let udp = ip.udp(from.port(), to.port());
        let mut frame = Vec::with_capacity(udp.size(payload.len()));
        let header = pcap::Header::new(transport::ETHERNET);

        let mut waiting = lock(&self.0);
        let is_kept = waiting.bytes.len() < MAX_WAITING_BYTES
            && udp.write(&mut frame, payload).is_ok()
            && header.write_packet(time, &frame, &mut waiting.bytes).is_ok();
        waiting.missed += u64::from(!is_kept);
    }
}

fn as_v6(address: IpAddr) -> Ipv6Addr {
    match address {
        IpAddr::V4(address) => address.to_ipv6_mapped(),
        IpAddr::V6(address) => address,
    }
}
