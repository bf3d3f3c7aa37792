//! A datagram of UERANSIM's, as the relays read it.

use crate::service::relay::rls::{self, Body, Channel, Head, Pdu};

/// What is read has no other encoding, so a relay that writes it again changes nothing else.
pub(super) fn check(input: &[u8]) -> bool {
    match rls::parse(input) {
        Ok((head, Body::Signal { dbm })) => assert_eq!(head.signal(dbm), input),
        Ok((head, Body::Pdu(pdu))) => assert_eq!(head.pdu(pdu), input),
        Ok((head, Body::Heartbeat)) => assert_eq!(head.heartbeat().len(), input.len()),
        Ok((_, Body::Receipt)) => {}
        Err(_) => return false,
    }
    true
}

pub(super) fn seeds() -> Vec<Vec<u8>> {
    let head = Head::of(7);
    let pdu = |channel| head.pdu(Pdu { id: 1, channel, message: &[0, 6, 6] });
    vec![head.heartbeat(), head.signal(-70), pdu(Channel::BCH), pdu(Channel::Session(1))]
}
