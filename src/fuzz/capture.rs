//! Capture files, and the framings in their packets.

use std::io::Cursor;

use fgauth_core::sib1::Sib1;
use fgauth_core::sib1::block::GROWTH;

use crate::Timestamp;
use crate::capture::framing::ngap;
use crate::capture::{
    Annotated, Census, Channel, Edit, Link, Packet, Reader, Record, Shape, Sought,
};
use crate::host::source::{Next, Source};
use crate::survey::Survey;

const NOW: Timestamp = Timestamp::from_secs(1_767_225_600);

/// Visits each record, and says whether the file was whole.
pub(super) fn read(file: &[u8], mut visit: impl FnMut(&Record<'_>, bool)) -> bool {
    let Ok(mut reader) = Reader::new(Source::stored(Cursor::new(file.to_vec()))) else {
        return false;
    };
    let is_text = reader.is_text();
    loop {
        match reader.next() {
            Ok(Next::Item(record)) => visit(&record, is_text),
            Ok(Next::Pause) => unreachable!("a stored file never pauses"),
            Ok(Next::End) => return reader.broken().is_none(),
            Err(_) => return false,
        }
    }
}

fn contents(file: &[u8]) -> Vec<Vec<u8>> {
    let mut packets = Vec::new();
    let whole =
        read(file, |record, _| packets.extend(record.packet.iter().map(|it| it.data.into())));
    assert!(whole, "what we wrote does not read back");
    packets
}

/// A file that is written back with each packet grown, or with comments, holds those packets.
pub(super) fn file(file: &[u8]) -> bool {
    let (mut rewritten, mut annotated) = (Vec::new(), Annotated::default());
    let (mut packets, mut comments, mut text) = (Vec::<Vec<u8>>::new(), Vec::new(), false);
    let mut is_log = false;
    let mut survey = Survey::new(None);
    let (mut broadcasts, mut signalling) = (Census::default(), Census::of(Sought::Ngap));
    let whole = read(file, |record, is_text| {
        if is_text && !std::mem::replace(&mut text, true) {
            annotated.start_text();
        }
        annotated.push(record, NOW);
        is_log = matches!(record.shape, Shape::Diag { .. });
        let mut grown = None;
        if let Some(packet) = &record.packet {
            let time = packet.time.unwrap_or(NOW);
            broadcasts.pdus(packet, |pdu| {
                if let Channel::Mib(mib) = pdu.channel {
                    survey.mib(pdu.arrival(time), pdu.frame, mib);
                } else if let Ok(sib1) = Sib1::decode(pdu.bytes) {
                    survey.sib1(pdu.arrival(time), pdu.frame, &sib1, pdu.bytes);
                }
            });
            signalling.pdus(packet, |pdu| _ = ngap::nas(pdu.bytes));
            let _ = (time.to_string(), record.shape.stored_time(time));
            comments.push((packet.number, "a comment".into()));
            // Only a packet that is all there is ever signed.
            grown = (!packet.snapped).then(|| [packet.data, &[0x5a; GROWTH]].concat());
            packets.push(grown.clone().unwrap_or(packet.data.into()));
        }
        let edit = Edit { data: grown.as_deref(), time: None };
        record.shape.rewrite(record.raw, edit, GROWTH as u32, &mut rewritten).unwrap();
    });
    drop((survey.review(), survey.cells()));
    if !packets.is_empty() {
        assert_eq!(contents(&annotated.finish(&comments)).len(), packets.len());
        // Lines that are not hex may make the text as a whole look like something else, and a
        // modem's log is never written.
        assert!(text || is_log || contents(&rewritten) == packets, "the rewritten packets differ");
    }
    whole && !packets.is_empty()
}

/// A link type and a packet. A SIB1 that is put into it is the one that is found in it afterwards.
pub(super) fn packet(input: &[u8]) -> bool {
    let Some((&[high, low], data)) = input.split_first_chunk() else { return false };
    let link = Link::Type(u16::from_be_bytes([high & 0x7f, low]));
    let packet =
        |data| Packet { number: 1, time: None, link, interface: 0, data, snapped: high > 0x7f };
    let (mut found, mut changed) = (false, None);
    Census::default().pdus(&packet(data), |pdu| {
        found = true;
        if let Channel::Sib1(Some(site)) = pdu.channel
            && let Some(signed) = super::broadcast::sign(pdu.bytes)
        {
            changed = site.replace(data, &signed).map(|data| (data, signed));
        }
    });
    if let Some((data, signed)) = &changed {
        let mut again = Vec::new();
        Census::default().pdus(&packet(data), |pdu| again = pdu.bytes.to_vec());
        assert_eq!(again, *signed);
    }
    Census::of(Sought::Ngap).pdus(&packet(data), |pdu| {
        found |= ngap::nas(pdu.bytes).is_ok_and(|nas| crate::suci::nas::find(nas).is_ok());
    });
    found
}
