//! The audit at scale.

use super::sample::{AT_ONCE, Capture, SIMS};
use super::*;
use crate::capture::{Census, Reader, Sought};
use crate::host::source::{Next, Source};

#[test]
fn rows_leave_while_the_capture_is_read_and_every_mac_verifies() {
    let mut file = Vec::new();
    let mut capture = Capture::new(&mut file);
    (0..24).for_each(|_| capture.add(AT_ONCE, &mut file));
    let sims = Sims::parse(SIMS.as_bytes()).unwrap();
    let deconceal = &|suci: &Suci| suci.exposed().ok();
    let given = Given { sims, deconceal, networks: Vec::new(), decipher: false };
    let (mut audit, mut census) = (Audit::new(&given), Census::of(Sought::Attach));
    let mut reader = Reader::new(Source::live(std::io::Cursor::new(file), || true)).unwrap();
    while let Next::Item(record) = reader.next().unwrap() {
        record.packet.inspect(|packet| audit.packet(0, &mut census, packet));
    }
    let rows = |audit: &mut Audit<'_>| {
        let rows = audit.events().filter_map(|event| match event {
            Event::Row(row) => Some(row),
            _ => None,
        });
        rows.inspect(|row| assert_eq!((row.nas_macs.valid, row.damaged), (6, 0))).count()
    };
    assert_eq!(rows(&mut audit), 2400 - roster::MIN_IDLE);
    while audit.retire() {}
    assert_eq!(rows(&mut audit), roster::MIN_IDLE);
}
