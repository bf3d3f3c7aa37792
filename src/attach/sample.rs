//! A capture of many attaches on NGAP, for benchmarks and for tests of scale.

use fgauth_core::nr::Plmn;

use super::RootKey;
use super::milenage::{SimKey, xor};
use crate::Timestamp;
use crate::capture::{pcap, transport};
use crate::pdcp::{Algorithm, Direction, Params, Purpose};

/// The one key of every UE.
pub(crate) const SIMS: &str =
    "k,opc\n01010101010101010101010101010101,02020202020202020202020202020202\n";
/// How many UEs are in the middle of their attach at once.
pub(crate) const AT_ONCE: u32 = 100;

const NETWORK: Plmn = Plmn { mcc: 1, mnc: 1, long_mnc: false };
const SQN: [u8; 6] = [0, 0, 0, 0, 0, 32];
const AMF_FIELD: [u8; 2] = [0x80, 0];
/// NGAP's elements that are the same for every UE, each with its identifier.
const LOCATION: (u8, &str) = (121, "4000f110000000010000f110000001");
const CAUSE: (u8, &str) = (90, "18");
const CONTEXT: [(u8, &str); 3] = [(28, "0000f110020040"), (0, "0001"), (119, "1c000e000700038000")];
const SESSION_REQUEST: &str =
    "000004008b000a01f00a0000010000000100860001000088000700010000090000008a00020000";
const SESSION_RESULT: (u8, &str) = (75, "0000010d0003e00a000002000000010001");

fn bytes(text: &str) -> Vec<u8> {
    hex::decode(text).expect("it is hex")
}

/// `value` behind its length, as aligned PER has it.
fn sized(value: &[u8]) -> Vec<u8> {
    let long = (0x8000 | value.len() as u16).to_be_bytes();
    [&long[usize::from(value.len() < 128)..], value].concat()
}

/// One UE, and the network's side of it.
struct Script {
    number: u32,
    k_amf: RootKey,
    counts: [u32; 2],
    messages: Vec<(Direction, Vec<u8>)>,
}

impl Script {
    /// `head` is the kind of message and its procedure.
    fn send(
        &mut self,
        direction: Direction,
        head: [u8; 2],
        fixed: &[(u8, &str)],
        own: &[(u8, Vec<u8>)],
    ) {
        const INITIAL_UE_MESSAGE: u8 = 15;
        let id = (self.number + (1 << 24)).to_be_bytes();
        let mut elements =
            vec![(10, [&[0x60], &id[..]].concat()), (85, [&[0xc0], &id[..]].concat())];
        if head[1] == INITIAL_UE_MESSAGE {
            elements.remove(0);
        }
        elements
            .extend(own.iter().cloned().chain(fixed.iter().map(|&(id, value)| (id, bytes(value)))));
        let mut body = vec![0, 0, elements.len() as u8];
        for (id, value) in elements {
            body.extend([0, id, 0].into_iter().chain(sized(&value)));
        }
        self.messages.push((direction, [&head[..], &[0x40], &sized(&body)].concat()));
    }

    fn transport(&mut self, direction: Direction, nas: &[u8]) {
        match direction {
            Direction::Uplink => self.send(direction, [0, 46], &[LOCATION], &[(38, sized(nas))]),
            Direction::Downlink => self.send(direction, [0, 4], &[], &[(38, sized(nas))]),
        }
    }

    /// Under NEA2 and NIA2, with this security header type.
    fn protect(&mut self, direction: Direction, header: u8, plain: &str) -> Vec<u8> {
        let count = self.counts[direction as usize];
        self.counts[direction as usize] += 1;
        let params = Params { count, bearer: 1, direction };
        let mut covered = [vec![count as u8], bytes(plain)].concat();
        if header != 3 {
            self.k_amf.cipher(Purpose::NasEnc, Algorithm::Aes).apply(params, &mut covered[1..]);
        }
        let mac = self.k_amf.integrity(Purpose::NasInt, Algorithm::Aes).mac(params, &covered);
        [&[0x7e, header], &mac[..], &covered].concat()
    }

    fn say(&mut self, direction: Direction, header: u8, plain: &str) {
        let nas = self.protect(direction, header, plain);
        self.transport(direction, &nas);
    }
}

/// A registration, a PDU session and a release, as twelve messages with six MACs.
fn attach(number: u32) -> Vec<(Direction, Vec<u8>)> {
    use Direction::{Downlink, Uplink};
    let (msin, rand) = (format!("{number:010}"), u128::from(number).to_be_bytes());
    let swapped: String =
        msin.as_bytes().chunks(2).flat_map(|pair| [pair[1] as char, pair[0] as char]).collect();
    let request = format!("7e004179000d0100f110f0ff0000{swapped}2e04f0f0f0f0");
    let run = SimKey::with_opc(&[1; 16], &[2; 16]).run(&rand);
    let (keys, hidden) = (RootKey::new(&run.keys()), xor(SQN, run.anonymity_key()));
    let autn = [&hidden[..], &AMF_FIELD, &run.macs(SQN, AMF_FIELD)[..8]].concat();
    let k_amf = keys.k_seaf(NETWORK, &hidden).k_amf(&format!("imsi-00101{msin}"), &[0, 0]);
    let k_gnb = bytes(&k_amf.k_gnb(0).reveal());

    let mut ue = Script { number, k_amf, counts: [0; 2], messages: Vec::new() };
    ue.send(Uplink, [0, 15], &[LOCATION, CAUSE], &[(38, sized(&bytes(&request)))]);
    ue.transport(Downlink, &[&bytes("7e00560002000021"), &rand[..], &[0x20, 16], &autn].concat());
    ue.transport(
        Uplink,
        &[&bytes("7e00572d10"), &keys.res_star(NETWORK, &rand, &run.res())[..]].concat(),
    );
    ue.say(Downlink, 3, "7e005d220004f0f0f0f0");
    ue.say(Uplink, 4, &format!("7e005e71{:04x}{request}", request.len() / 2));
    let accept = ue.protect(Downlink, 2, &format!("7e0042010177000bf200f110020040{number:08x}"));
    ue.send(Downlink, [0, 14], &CONTEXT, &[(94, k_gnb), (38, sized(&accept))]);
    ue.send(Uplink, [0x20, 14], &[], &[]);
    ue.say(Uplink, 2, "7e0043");
    ue.say(Uplink, 2, "7e00670100072e0101c1ffff91120181");
    let accept = ue.protect(
        Downlink,
        2,
        "7e006801001e2e0101c211000901000631310101ff01060600010600012905010a2d00021201",
    );
    let session = [&[0, 0x40, 1], &sized(&accept)[..], &[0, 0x20], &sized(&bytes(SESSION_REQUEST))];
    ue.send(Downlink, [0, 29], &[], &[(74, session.concat())]);
    ue.send(Uplink, [0x20, 29], &[SESSION_RESULT], &[]);
    ue.send(Uplink, [0x20, 41], &[], &[]);
    ue.messages
}

/// Writes a pcap file, in which each message has an SCTP packet of its own.
pub(crate) struct Capture {
    header: pcap::Header,
    attaches: u32,
    packets: u32,
}

impl Capture {
    /// Starts the file in `out`.
    pub fn new(out: &mut Vec<u8>) -> Self {
        let header = pcap::Header::new(transport::ETHERNET);
        header.write(out);
        Self { header, attaches: 0, packets: 0 }
    }

    /// Appends the attaches of `count` more UEs, who take turns.
    pub fn add(&mut self, count: u32, out: &mut Vec<u8>) {
        let mut scripts: Vec<_> =
            (1..=count).map(|n| attach(self.attaches + n).into_iter()).collect();
        self.attaches += count;
        while scripts.first().is_some_and(|script| script.len() > 0) {
            for (direction, message) in scripts.iter_mut().flat_map(Iterator::next) {
                self.packets += 1;
                let time = Timestamp::from_unix_millis(1_767_225_600_000 + i64::from(self.packets));
                let packet = self.packet(direction, &message);
                self.header.write_packet(time, &packet, out).expect("pcap holds that time");
            }
        }
    }

    fn packet(&self, direction: Direction, message: &[u8]) -> Vec<u8> {
        let (chunk, padded) = (16 + message.len(), (16 + message.len()).next_multiple_of(4));
        let ends =
            if direction == Direction::Uplink { "0a0000020a000001" } else { "0a0000010a000002" };
        let ethernet = "0000000000000000000000000800";
        let ip = format!("4500{:04x}0000400040840000{ends}", 32 + padded);
        let sctp = format!("960c960c{:08x}00000000", 1 + direction as u32);
        let data = format!("0003{chunk:04x}{:08x}000100000000003c", self.packets);
        [&bytes(&[ethernet, &ip, &sctp, &data].concat()), message, &[0; 3][..padded - chunk]]
            .concat()
    }
}
