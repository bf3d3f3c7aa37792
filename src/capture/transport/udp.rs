//! UDP, with the lengths and checksums that follow its payload.

use std::ops::Range;

use etherparse::IpNumber;
use etherparse::checksum::Sum16BitWords;

use super::{Carrier, Ends, TUNNEL, sctp};
use crate::capture::be16;
use crate::capture::miss::Miss;

/// VXLAN, as IANA and as Linux number it, and Geneve.
const TUNNEL_PORTS: [u16; 3] = [4789, 8472, 6081];

/// A UDP datagram, with or without an IP header.
#[derive(Clone, Debug)]
pub(crate) struct Udp {
    /// Where the IP header starts.
    ip: Option<usize>,
    /// Where the UDP header starts. A PDU that was exported by its port has none.
    start: Option<usize>,
    pub ports: [u16; 2],
    /// As much of the payload as was captured.
    pub payload: Range<usize>,
    /// Whether the payload is shorter than the header says.
    pub cut: bool,
}

impl Udp {
    /// The made-up ports of the lone header that srsRAN writes.
    pub const SRSRAN_PORTS: [u16; 2] = [0xbeef, 0xdead];

    /// The datagram at `start`, after the IP header at `ip`.
    #[inline]
    pub(super) fn at(data: &[u8], ip: Option<usize>, start: usize) -> Option<Self> {
        let (header, _) = data.get(start..)?.split_first_chunk::<8>()?;
        let end = start + usize::from(be16(header, 4)?);
        if end < start + 8 {
            return None;
        }
        let ports = [be16(header, 0)?, be16(header, 2)?];
        Some(Self {
            ip,
            start: Some(start),
            ports,
            payload: start + 8..end.min(data.len()),
            cut: end > data.len(),
        })
    }

    pub(super) fn headless(ports: [u16; 2], payload: Range<usize>, cut: bool) -> Self {
        Self { ip: None, start: None, ports, payload, cut }
    }

    /// Itself, or what its port says that it wraps.
    #[inline(always)]
    pub(super) fn carrier(self, data: &[u8]) -> Result<Carrier<'_>, Miss> {
        if self.ports.contains(&sctp::UDP_PORT) {
            Ok(Carrier::Sctp(&data[self.payload.clone()], self.ends(data).addresses))
        } else if TUNNEL_PORTS.contains(&self.ports[1]) {
            Err(TUNNEL)
        } else {
            Ok(Carrier::Udp(self))
        }
    }

    /// Whether this is the lone UDP header that srsRAN writes.
    pub(super) fn is_srsran(&self, data: &[u8]) -> bool {
        self.ports == Self::SRSRAN_PORTS
            || matches!(data[self.payload.clone()].first_chunk(), Some(b"mac-" | b"rlc-" | b"pdcp"))
    }

    pub fn ends<'a>(&self, data: &'a [u8]) -> Ends<'a> {
        let addresses = match (self.ip, self.start) {
            (Some(ip), _) => super::addresses(&data[ip..]),
            (None, None) => Ends::exported(data).addresses,
            (None, Some(_)) => Default::default(),
        };
        Ends { addresses, ports: self.ports }
    }

    /// Mends lengths and checksums in `data`, whose payload has grown by `growth` bytes.
    ///
    /// A checksum that its producer writes as a constant, 0000 or ffff, is left as it is.
    /// Gives `None` if the datagram no longer fits its length fields.
    pub fn mend(&self, data: &mut [u8], growth: i16) -> Option<()> {
        let grow = |data: &mut [u8], at: usize| {
            let length = be16(data, at)?.checked_add_signed(growth)?;
            data[at..at + 2].copy_from_slice(&length.to_be_bytes());
            Some(length)
        };
        let Some(start) = self.start else { return Some(()) };
        let length = grow(data, start + 4)?;
        let Some(ip) = self.ip else { return Some(()) };
        let v4 = data[ip] >> 4 == 4;
        let header = ip..ip + 4 * usize::from(data[ip] & 15);
        let header_sum =
            |data: &[u8]| Sum16BitWords::new().add_slice(&data[header.clone()]).ones_complement();
        // One true checksum in 65536 has such a value too, so it counts only if it is wrong.
        let constant = v4 && matches!(be16(data, ip + 10)?, 0 | 0xffff) && header_sum(data) != 0;

        let length_field = ip + if v4 { 2 } else { 4 };
        // Segmentation offload leaves this length zero. Any that ends within the header was not
        // believed, and would be once it had grown.
        if usize::from(be16(data, length_field)?) > if v4 { header.len() } else { 0 } {
            grow(data, length_field)?;
        }
        if v4 && !constant {
            data[ip + 10..ip + 12].fill(0);
            let sum = header_sum(data);
            data[ip + 10..ip + 12].copy_from_slice(&sum.to_ne_bytes());
        }
        let checksum = start + 6;
        if !matches!((be16(data, checksum)?, constant), (0, _) | (0xffff, true)) {
            data[checksum..checksum + 2].fill(0);
            let [source, destination] = self.ends(data).addresses;
            let sum = Sum16BitWords::new()
                .add_slice(source)
                .add_slice(destination)
                .add_2bytes([0, IpNumber::UDP.0])
                .add_2bytes(length.to_be_bytes())
                .add_slice(data.get(start..start + usize::from(length))?)
                .to_ones_complement_with_no_zero();
            data[checksum..checksum + 2].copy_from_slice(&sum.to_ne_bytes());
        }
        Some(())
    }
}
