//! PDCP: two bytes that choose a bearer, its first COUNT, and PDUs, each behind a 16-bit length.

use crate::pdcp::{
    Algorithm, Channel, Cipher, Direction, Engine, Integrity, Key, Receiver, Security, Sender,
    SnLength,
};

fn channel(choice: u8) -> Channel {
    let direction = if choice & 1 == 0 { Direction::Uplink } else { Direction::Downlink };
    let channel = match choice >> 1 & 3 {
        0 => Channel::srb(1, direction),
        1 => Channel::drb(32, direction, SnLength::Bits12),
        _ => Channel::drb(4, direction, SnLength::Bits18),
    };
    channel.unwrap().with_sdap_header(choice & 8 != 0)
}

fn security(choice: u8, engine: Engine) -> Security {
    let (key, algorithm) =
        (Key::from_bytes(&[7; 16]), |bits: u8| Algorithm::ALL[usize::from(bits & 3)]);
    let integrity = Integrity::with_engine(algorithm(choice >> 2), &key, engine);
    let cipher = Cipher::with_engine(algorithm(choice), &key, engine);
    Security::new(cipher, (choice & 16 == 0).then_some(integrity))
}

/// Each engine treats a PDU as the plain one does, and takes in what that one sends.
pub(super) fn check(input: &[u8]) -> bool {
    let Some((&[bearer, algorithms, ref count @ ..], mut rest)) = input.split_first_chunk::<6>()
    else {
        return false;
    };
    let (channel, count) = (channel(bearer), u32::from_be_bytes(*count));
    let engine = if algorithms & 32 == 0 { Engine::default() } else { Engine::Portable };
    let receiver = |engine| Receiver::new(channel, security(algorithms, engine), count);
    let (mut plain, mut tuned, mut peer) =
        (receiver(Engine::Plain), receiver(engine), receiver(engine));
    let mut sender = Sender::new(channel, security(algorithms, Engine::Plain), count);
    let mut accepted = !rest.is_empty();
    while let Some((length, after)) = rest.split_first_chunk() {
        let bytes;
        (bytes, rest) = after.split_at(usize::from(u16::from_be_bytes(*length)).min(after.len()));
        let outcome = plain.unprotect(bytes);
        assert_eq!(tuned.unprotect(bytes), outcome);
        accepted &= outcome.is_ok();
        let mut pdu = Vec::new();
        if let Ok(count) = sender.protect(bytes, &mut pdu) {
            let delivery = peer.unprotect(&pdu).unwrap();
            assert_eq!((delivery.count, delivery.sdu), (count, bytes));
        }
    }
    assert_eq!(tuned.missing(), plain.missing());
    accepted
}

pub(super) fn seeds() -> Vec<Vec<u8>> {
    let seed = |choice: u8| {
        let count = [0, 4094, u32::MAX - 3][usize::from(choice % 3)];
        let mut sender = Sender::new(channel(choice), security(choice, Engine::Plain), count);
        let mut input = [&[choice, choice][..], &count.to_be_bytes()].concat();
        for length in [1, 40, 300] {
            let mut pdu = Vec::new();
            sender.protect(&vec![0x45; length], &mut pdu).unwrap();
            input.extend((pdu.len() as u16).to_be_bytes().into_iter().chain(pdu));
        }
        input
    };
    (0..20).map(seed).collect()
}
