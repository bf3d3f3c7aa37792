//! The logs of Qualcomm's modems.

use std::io::{self, Cursor, Read};

use super::capture_seeds::packets::{MIB, diag, qcsuper, sib1};
use crate::Timestamp;
use crate::capture::{Annotated, Census, Link, Reader, Sought};
use crate::host::source::{Next, Source};

/// Hands out seven bytes a read.
struct Trickle(Cursor<Vec<u8>>);

impl Read for Trickle {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(7);
        self.0.read(&mut buffer[..length])
    }
}

#[derive(Debug, Default, PartialEq)]
struct Reading {
    frames: Vec<(Link, Option<Timestamp>, Vec<u8>)>,
    broadcasts: Vec<(u64, Vec<u8>)>,
    unreadable: u64,
    is_broken: bool,
    is_in_doubt: bool,
}

/// What was read, and an annotated copy.
fn read(mut reader: Reader) -> (Reading, Vec<u8>) {
    let (mut reading, mut copy) = (Reading::default(), Annotated::default());
    let (mut census, mut dedicated) = (Census::default(), Census::of(Sought::Attach));
    loop {
        let record = match reader.next().expect("memory can be read") {
            Next::Item(record) => record,
            Next::Pause => continue,
            Next::End => break,
        };
        copy.push(&record, Timestamp::from_secs(0));
        let Some(packet) = &record.packet else { continue };
        reading.frames.push((packet.link, packet.time, packet.data.into()));
        census.pdus(packet, |pdu| reading.broadcasts.push((pdu.frame, pdu.bytes.into())));
        dedicated.pdus(packet, |_| ());
    }
    reading.unreadable = census.unreadable();
    (reading.is_broken, reading.is_in_doubt) =
        (reader.broken().is_some(), reader.doubt().is_some());
    (reading, copy.finish(&[]))
}

/// A log reads the same however it arrives, and its annotated copy gains and hides nothing.
pub(super) fn check(log: &[u8]) -> bool {
    let open = |source| Reader::new(source).ok().filter(Reader::is_diag);
    let Some(stored) = open(Source::stored(Cursor::new(log.to_vec()))) else { return false };
    let first = |reading: &Reading| reading.frames.first().map(|(.., data)| data.len());
    let (reading, copy) = read(stored);
    if let Some(live) = open(Source::live(Trickle(Cursor::new(log.to_vec())), || false)) {
        let (live, _) = read(live);
        // Its first few bytes alone may have passed for the other container.
        if first(&live) == first(&reading) && !reading.is_broken {
            assert_eq!(live, reading);
        }
    }
    if !reading.frames.is_empty() {
        let (again, _) = read(Reader::new(Source::stored(Cursor::new(copy))).unwrap());
        assert_eq!(again.frames.len(), reading.frames.len());
        assert!(again.unreadable >= reading.unreadable);
        assert!(again.broadcasts.iter().all(|it| reading.broadcasts.contains(it)));
    }
    !reading.is_broken && reading.unreadable == 0
}

pub(super) fn seeds() -> Vec<Vec<u8>> {
    let unknown = [&[99], &qcsuper(2, &sib1())[1..]].concat();
    let items = [
        diag::item(0xb0c0, 0, &[0x7e, 0x7d, 0x5e, 0x7d]),
        diag::item(0xb821, 20, &qcsuper(1, &MIB)),
        diag::item(0xb821, 40, &qcsuper(2, &sib1())),
        diag::item(0xb821, 60, &qcsuper(8, &[0x10, 0, 0])),
        diag::item(0xb821, 80, &unknown),
    ];
    let events = [&[0x7e][..], &diag::frame(&[0x60, 0, 0]), &diag::qmdl(&items)].concat();
    vec![diag::qmdl(&items), diag::mi2log(&items), items.concat(), events]
}
