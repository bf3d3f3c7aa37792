//! Writes MIBs and SIB1s as a pcap file.

use fgauth_core::error::{Error, Result};
use fgauth_core::nr::Radio;

use crate::Timestamp;
use crate::capture::framing::{BCH_DISSECTOR, DL_SCH_DISSECTOR, gsmtap};
use crate::capture::{pcap, transport};

/// A pcap file being written.
pub(crate) struct Capture {
    header: pcap::Header,
    gsmtap: bool,
    frames: u64,
    bytes: Vec<u8>,
}

impl Capture {
    pub fn new(gsmtap: bool) -> Self {
        let header =
            pcap::Header::new(if gsmtap { transport::ETHERNET } else { transport::EXPORTED_PDU });
        let mut bytes = Vec::new();
        header.write(&mut bytes);
        Self { header, gsmtap, frames: 0, bytes }
    }

    /// Adds a MIB or a SIB1, and gives its frame number.
    pub fn add(
        &mut self,
        time: Timestamp,
        is_mib: bool,
        radio: Option<Radio>,
        message: &[u8],
    ) -> Result<u64> {
        let packet = if self.gsmtap {
            transport::loopback_datagram(
                gsmtap::PORT,
                &gsmtap::frame(if is_mib { gsmtap::BCH } else { gsmtap::DL_SCH }, radio, message),
            )
        } else {
            transport::export(if is_mib { BCH_DISSECTOR } else { DL_SCH_DISSECTOR }, message)
        };
        self.header.write_packet(time, &packet, &mut self.bytes).map_err(Error::input)?;
        self.frames += 1;
        Ok(self.frames)
    }

    /// The bytes that have been added since the last call.
    pub fn take(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.bytes)
    }
}
