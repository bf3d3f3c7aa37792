//! What the file formats share: a packet, changes to it, and byte order.

use crate::Timestamp;

/// The longest record that is read. Wireshark stops at 256 KiB for the link types that we know.
pub(super) const MAX_RECORD: usize = 16 << 20;

/// What a packet's first byte belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Link {
    /// A pcap link type.
    Type(u16),
    /// A frame of a Qualcomm modem's log.
    Diag(super::diag::Content),
    /// A line of a hex file: the message itself. It is ragged if its groups of digits differ in
    /// length, as when one of them is a time.
    Hex { ragged: bool },
}

pub(crate) struct Packet<'a> {
    /// Counted from 1 as Wireshark does. In a hex file, the line.
    pub number: u64,
    /// Hex lines and pcapng's simple packets have none.
    pub time: Option<Timestamp>,
    pub link: Link,
    /// Differs between the interfaces of one capture, across sections too.
    pub interface: u32,
    pub data: &'a [u8],
    /// Whether the snap length cut the packet short.
    pub snapped: bool,
}

/// Changes to make to a packet.
#[derive(Clone, Copy, Default)]
pub(crate) struct Edit<'a> {
    pub data: Option<&'a [u8]>,
    pub time: Option<Timestamp>,
}

/// The new time cannot be written in the file's format.
#[derive(Debug, thiserror::Error)]
#[error("the capture's format cannot hold the time {0}")]
pub(crate) struct TimeOutOfRange(pub Timestamp);

/// The byte order of a file's own fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    Little,
    Big,
}

impl Order {
    fn arrange<const N: usize>(self, mut little: [u8; N]) -> [u8; N] {
        if self == Self::Big {
            little.reverse();
        }
        little
    }

    /// The field at `at`, which the caller has checked to be there.
    #[inline]
    fn field<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
        bytes[at..at + N].try_into().expect("the slice has N bytes")
    }

    #[inline]
    pub fn u16(self, bytes: &[u8], at: usize) -> u16 {
        let little = u16::from_le_bytes(Self::field(bytes, at));
        if self == Self::Big { little.swap_bytes() } else { little }
    }

    #[inline]
    pub fn u32(self, bytes: &[u8], at: usize) -> u32 {
        let little = u32::from_le_bytes(Self::field(bytes, at));
        if self == Self::Big { little.swap_bytes() } else { little }
    }

    pub fn i64(self, bytes: &[u8], at: usize) -> i64 {
        i64::from_le_bytes(self.arrange(Self::field(bytes, at)))
    }

    pub fn put_u16(self, out: &mut Vec<u8>, value: u16) {
        out.extend(self.arrange(value.to_le_bytes()));
    }

    pub fn put_u32(self, out: &mut Vec<u8>, value: u32) {
        out.extend(self.arrange(value.to_le_bytes()));
    }

    pub fn set_u32(self, bytes: &mut [u8], at: usize, value: u32) {
        bytes[at..at + 4].copy_from_slice(&self.arrange(value.to_le_bytes()));
    }
}

/// A snap length under which packets may grow. Zero means no limit, and a packet that holds a
/// SIB1 comes nowhere near the usual limits of 65535 and more, so those stay as they are.
pub fn roomy_snap_length(snap_length: u32, growth: u32) -> u32 {
    if (1..65535).contains(&snap_length) { snap_length + growth } else { snap_length }
}

/// A packet's length on the wire once its captured part has gone from `old` to `new` bytes.
pub fn wire_length(original: u32, old: usize, new: usize) -> u32 {
    original.saturating_sub(old as u32).saturating_add(new as u32)
}
