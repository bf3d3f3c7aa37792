//! A capture of PDUs in the framing that Wireshark's pdcp-nr dissector looks for in UDP.

use std::path::Path;

use etherparse::PacketBuilder;
use fgauth_core::error::{Error, Result};

use crate::capture::{pcap, transport};
use crate::host::files::{Access, NewFile};
use crate::pdcp::Channel;

/// The tags of the framing. The payload runs to the end of the datagram.
const PAYLOAD: u8 = 0x01;
const SN_LENGTH: u8 = 0x02;
const DIRECTION: u8 = 0x03;
const BEARER_TYPE: u8 = 0x04;
const BEARER_ID: u8 = 0x05;
const UE_ID: u8 = 0x06;
const MAC_I_PRESENT: u8 = 0x0f;
const SDAP_HEADER: u8 = 0x10;
const NOT_CIPHERED: u8 = 0x11;

const DCCH: u8 = 1;
/// Wireshark looks a UE's keys up by this number.
const UE: u8 = 1;
const LOOPBACK: [u8; 4] = [127, 0, 0, 1];
/// No other dissector claims this port.
const PORT: u16 = 0xdead;

pub(super) struct Capture {
    file: NewFile,
    header: pcap::Header,
    /// The framing that every PDU has.
    context: Vec<u8>,
}

impl Capture {
    pub fn create(path: &Path, force: bool, channel: Channel, has_mac: bool) -> Result<Self> {
        let plane = if channel.signalling { 1 } else { 2 };
        let direction = channel.direction as u8;
        let mut context = b"pdcp-nr".to_vec();
        context.extend([plane, SN_LENGTH, channel.sn_bits() as u8, DIRECTION, direction]);
        context.extend([BEARER_TYPE, DCCH, BEARER_ID, channel.identity, UE_ID, 0, UE]);
        context.extend(has_mac.then_some(MAC_I_PRESENT));
        if channel.sdap_header {
            context.extend([SDAP_HEADER, 1 << direction]);
        }
        let header = pcap::Header::new(transport::ETHERNET);
        let (mut file, mut start) = (NewFile::create(path, Access::Public, force)?, Vec::new());
        header.write(&mut start);
        file.write(&start)?;
        Ok(Self { file, header, context })
    }

    pub fn write(&mut self, pdu: &[u8], ciphered: bool) -> Result<()> {
        let last_tags: &[u8] = if ciphered { &[PAYLOAD] } else { &[NOT_CIPHERED, PAYLOAD] };
        let (mut packet, mut record) = (Vec::new(), Vec::new());
        PacketBuilder::ethernet2([0; 6], [0; 6])
            .ipv4(LOOPBACK, LOOPBACK, 64)
            .udp(PORT, PORT)
            .write(&mut packet, &[&self.context, last_tags, pdu].concat())
            .expect("a PDU fits a datagram");
        self.header
            .write_packet(crate::cli::now(), &packet, &mut record)
            .map_err(|cause| Error::input(cause).hint("check the system's clock"))?;
        self.file.write(&record)
    }

    pub fn flush(&mut self) -> Result<()> {
        self.file.flush()
    }

    pub fn commit(self) -> Result<()> {
        self.file.commit()
    }
}
