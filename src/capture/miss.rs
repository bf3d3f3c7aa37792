//! Why a packet gave no message.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Miss {
    /// It holds something else, by name.
    Other(&'static str),
    /// It may hold one, and cannot be read.
    Unreadable(Unreadable),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Unreadable {
    #[error("cut short by the snap length")]
    Cut,
    #[error("in fragments of an IP datagram that is not all there")]
    Fragment,
    #[error("in segments of a modem's record, which are not joined")]
    Segment,
    #[error("in IP fragments, where a SIB1 can be checked but not signed")]
    Scattered,
    #[error("in pieces of an SCTP message that is not all there")]
    Piece,
    #[error("in link type {0}, which is not known")]
    LinkType(u16),
    #[error("skipped for a bad CRC")]
    Crc,
    #[error("in records that the modem has encrypted")]
    Encrypted,
    #[error("in Qualcomm log version {0}, which is not known")]
    LogVersion(u32),
    #[error("behind mac-nr tag {0:#04x}, which is not known")]
    MacTag(u8),
    #[error("in {0}, which is not read")]
    Unsupported(&'static str),
    #[error("more than one message in hex; take out any time or other column")]
    Columns,
    #[error("{0}")]
    Disguised(crate::host::paste::Disguise),
    #[error("what decodes as the SIB1 of an LTE cell, and not of an NR one")]
    Lte,
    #[error("in damaged {0}")]
    Damaged(&'static str),
}

impl From<Unreadable> for Miss {
    fn from(why: Unreadable) -> Self {
        Self::Unreadable(why)
    }
}
