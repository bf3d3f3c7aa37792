//! Whatever may hide a SIB1 keeps a capture from passing.

use std::io::Read;

use fastrand::Rng;
use serde_json::Value;

use crate::common::Sandbox;
use crate::packets::*;

const VERIFY: &str = "sib1 verify --trust anchor.toml --at 2025-01-01T00:00:01Z";

/// A signed SIB1 that is valid under [`VERIFY`], and a copy with another signature.
fn good_and_forged(sandbox: &Sandbox) -> (Vec<u8>, Vec<u8>) {
    let sign = "sib1 sign sib1.hex -o - --pkg pkg --window 60s --retime 2025-01-01T00:00:00Z";
    let good = hex::decode(sandbox.ok(sign).stdout.trim()).unwrap();
    let mut forged = good.clone();
    forged[150] ^= 1;
    (good, forged)
}

fn dl_sch(message: &[u8]) -> Vec<u8> {
    exported("nr-rrc.bcch.dl.sch", message)
}

/// Adds `more` to the little-endian fields at these places.
fn lengthened(file: &[u8], places: &[usize], more: usize) -> Vec<u8> {
    let mut file = file.to_vec();
    for &at in places {
        let Some(field) = file.get_mut(at..).and_then(|rest| rest.first_chunk_mut()) else { break };
        *field = u32::from_le_bytes(*field).wrapping_add(more as u32).to_le_bytes();
    }
    file
}

#[test]
fn each_way_to_hide_a_sib1_is_named_by_every_command() {
    let sandbox = Sandbox::with_pkg();
    let (good, forged) = good_and_forged(&sandbox);
    let start = pcap(252, &[dl_sch(&good)]);
    let then = |link, packet: Vec<u8>| [start.clone(), pcap(link, &[packet])].concat();
    let lines = |line: String| format!("{}\n{line}\n", hex::encode(&good)).into_bytes();

    let file =
        pcap(252, &[dl_sch(&good), exported("gtp", &[1; 30]), dl_sch(&forged), dl_sch(&good)]);
    let (lengths, swallowed) = (start.len() + 8, records(&file)[2].len());
    let mut blocks = Pcapng::new(false);
    blocks.interface(252, 0, 6);
    blocks.packet(0, 0, &dl_sch(&good), "");
    let block = blocks.bytes.len();
    blocks.packet(0, 0, &dl_sch(&forged), "");
    let datagram = ipv4(&udp(9999, &mac_nr(4, &forged)));
    let changed = |at: usize, byte| [&datagram[..at], &[byte], &datagram[at + 1..]].concat();
    let snapped = |file: Vec<u8>| lengthened(&file, &[start.len() + 24 + 12], 100);
    let misspelt = [&[0xbe, 0xef, 0xde, 0xad], &udp(1, &mac_nr(4, &forged)[1..])[4..]].concat();
    let packed = gzip(&pcap(252, &[dl_sch(&forged)]));
    let spaced = Vec::from_iter(forged.iter().map(|byte| format!("{byte:02x}"))).join(" ");

    for (input, why) in [
        (lengthened(&file, &[lengths], 9000), "what follows frame 1"),
        (lengthened(&file, &[lengths, lengths + 4], 1 << 30), "what follows frame 1"),
        (lengthened(&file, &[lengths], swallowed), "may hide others"),
        (lengthened(&file, &[lengths, lengths + 4], swallowed), "may hide others"),
        ([&file[..lengths + 22], &then(101, datagram.clone())].concat(), "what follows frame 2"),
        (
            [&file[..start.len() + 16 + 17], &pcap(101, std::slice::from_ref(&datagram))].concat(),
            "may hide others",
        ),
        ([start.clone(), packed.clone()].concat(), "what follows frame 1"),
        ([start.clone(), lines(hex::encode(&forged))].concat(), "what follows frame 1"),
        (lengthened(&blocks.bytes, &[block + 4], 400), "what follows frame 1"),
        (lengthened(&blocks.bytes, &[block], 0x100), "may hide others"),
        ([&gzip(&start), &packed[..30]].concat(), "gzip stream is cut off"),
        (snapped(then(252, dl_sch(&forged[..90]))), "snap length"),
        (snapped(then(147, mac_nr(4, &forged)[6..90].into())), "snap length"),
        (snapped(then(160, forged[..90].into())), "snap length"),
        (snapped(then(101, ipv4(&udp(5000, &rls(&forged)))[..50].into())), "snap length"),
        (snapped(then(101, sctp(62, &initiating(5, 1, &[0; 9]), 1))), "snap length"),
        (then(101, changed(6, 0x20)), "fragments"),
        (then(101, changed(9, 47)), "a tunnel"),
        (then(101, changed(0, 0x41)), "damaged headers"),
        (then(101, changed(29, 0)), "damaged headers"),
        (then(101, changed(41, 0x33)), "mac-nr tag"),
        (then(149, misspelt), "damaged mac-nr"),
        (then(101, ipv4(&udp(4997, &rls(&forged)[2..]))), "damaged UERANSIM"),
        (then(127, datagram.clone()), "link type 127"),
        (then(154, f1_setup(&MIB, &bare(&forged), ONE_SSB)[..90].into()), "damaged F1AP"),
        (then(252, exported("", &gsmtap(2, &forged))), "names no protocol"),
        (lines(format!("176722560000 {}", hex::encode(&forged))), "time or other column"),
        (lines(format!("12:00,{}", hex::encode(bare(&forged)))), "time or other column"),
        (lines(format!("12:00 {}", hex::encode(&forged[..40]))), "time or other column"),
        (lines(format!("17 {spaced}")), "time or other column"),
        (lines(hex::encode([&good[..], &forged].concat())), "time or other column"),
    ] {
        let verified = sandbox.pipe(&format!("{VERIFY} - --json"), &input).exits(1).says(why);
        assert!(verified.summary()["incomplete"].is_string(), "{why}");
        assert_eq!(verified.summary()["passed"], false, "{why}");
        let inspected = sandbox.inspect(&input).says(why).prints("incomplete: ");
        assert!(!inspected.stdout.contains("no findings"), "{why}");
    }

    // What surely holds no SIB1 raises no alarm, and nor does a last record that is only cut.
    for input in [
        snapped(then(101, ipv4(&udp(2152, &[0x30; 200]))[..90].into())),
        snapped(then(101, sctp(60, &initiating(5, 1, &[0; 9]), 1))),
        lines("00 80 20 91 20 0e 04".into()),
        file[..file.len() - swallowed - 20].into(),
        blocks.bytes[..blocks.bytes.len() - 20].into(),
        [&blocks.bytes[..block], &[0; 500]].concat(),
    ] {
        let run = sandbox.pipe(&format!("{VERIFY} - --json"), &input).exits(0);
        assert_eq!(run.summary()["incomplete"], Value::Null);
    }

    sandbox.write("in", lengthened(&file, &[lengths], swallowed));
    sandbox.run("suci scan in").prints("incomplete: ").says("may hide others");
    sandbox.run("sib1 sign in -o out --pkg pkg --strict").exits(1).says("may hide others");
    sandbox
        .run("sib1 sign sib1.hex -o out --pkg pkg --force --mib-from in")
        .says("may hide others");
    sandbox.pipe("suci scan -", &then(127, datagram)).prints("incomplete: ").says("link type 127");
    // An Initial UE Message of UE 263, whose identity ends too soon.
    let message = b"000f40170000020055000340010700260009087e00417900020100";
    sandbox.pipe("suci scan -", message).exits(2).prints("incomplete: ").says("NGAP-ID 263");
}

/// Puts a message on SIB1's channel into a packet.
type Framing = fn(&[u8]) -> Vec<u8>;

const FRAMINGS: [(u16, Framing); 9] = [
    (252, dl_sch),
    (149, |message| udp(1, &mac_nr(4, message))),
    (157, |message| mac_nr(4, message)[6..].into()),
    (1, |message| [&[0; 12][..], &[0x86, 0xdd], &ipv6(&udp(9999, &mac_nr(4, message)))].concat()),
    (101, |message| ipv4(&udp(4729, &gsmtap(2, message)))),
    (228, |message| ipv4(&udp(47928, &qcsuper(2, message)))),
    (0, |message| [vec![2, 0, 0, 0], ipv4(&udp(4997, &rls(message)))].concat()),
    (154, |message| f1_setup(&MIB, message, ONE_SSB)),
    (101, |message| sctp(62, &f1_setup(&MIB, message, ONE_SSB), 1)),
];

/// A file in a random format and framing.
struct Capture {
    bytes: Vec<u8>,
    /// Where each record starts, and where the last ends.
    starts: Vec<usize>,
    /// Where a record has its lengths.
    lengths: &'static [usize],
    /// The bytes of each packet, and those that give the link type.
    packets: Vec<Vec<u8>>,
    link: Vec<u8>,
}

impl Capture {
    /// `None` among the `messages` stands for a packet with no SIB1.
    fn new(random: &mut Rng, messages: &[Option<&[u8]>], text: bool, snap_length: u32) -> Self {
        let (link, frame) = FRAMINGS[random.usize(..FRAMINGS.len())];
        let format = if text { 0 } else { random.u8(1..5) };
        let mut packets = Vec::new();
        for message in messages {
            let other = Vec::from_iter(
                (0..random.usize(5..600)).map(|at| random.u8(..) * u8::from(at > 0)),
            );
            let packet = match message {
                _ if format == 0 => hex::encode(message.unwrap_or(&MIB)).into(),
                Some(message) => frame(message),
                None if link == 154 => initiating(5, 1, &other),
                None if frame(&other)[9] == 132 && link == 101 => sctp(60, &other, 1),
                None => frame(&other),
            };
            packets.push(packet);
        }
        let (mut pcapng, mut starts) = (Pcapng::new(format == 2), Vec::new());
        let mut bytes = pcap(link.into(), &[]);
        bytes[16..20].copy_from_slice(&snap_length.to_le_bytes());
        let (link, lengths): (_, &[_]) = match format {
            0 => {
                bytes.clear();
                (Vec::new(), &[])
            }
            1 | 2 => {
                let start = pcapng.bytes.len() + 8;
                pcapng.interface(link.into(), snap_length.into(), 3);
                bytes = std::mem::take(&mut pcapng.bytes);
                (bytes[start..start + 8].to_vec(), &[4, 20, 24])
            }
            _ => (bytes[16..].to_vec(), &[8, 12]),
        };
        for (millis, packet) in (0..).step_by(20).zip(&packets) {
            starts.push(bytes.len());
            match format {
                0 => bytes.extend(packet.iter().chain(b"\n")),
                1 | 2 => {
                    pcapng.packet(0, millis, packet, "");
                    bytes.append(&mut pcapng.bytes);
                }
                _ => bytes.extend(&pcap_at(0, &[(millis as i64, packet.clone())])[24..]),
            }
        }
        starts.push(bytes.len());
        Self { bytes, starts, lengths, packets, link }
    }

    /// Does one kind of damage, and gives the places of any bytes that it took out.
    fn damage(&mut self, random: &mut Rng) -> std::ops::Range<usize> {
        let record = random.usize(..self.packets.len());
        let start = self.starts[record];
        let anywhere =
            [random.usize(..self.starts[self.packets.len()]), start + random.usize(..32)];
        let at = anywhere[random.usize(..2)].min(self.bytes.len());
        let end = (at + random.usize(1..[8, 700][random.clone().usize(..2)])).min(self.bytes.len());
        match random.u8(..8) {
            0 => self.bytes.truncate(at),
            1 => {
                self.bytes.drain(at..end);
                return at..end;
            }
            2 => {
                let (byte, end) = ([0, 0xff, b' '][random.usize(..3)], end.min(at + 16));
                self.bytes[at..end].fill(byte);
            }
            3 if at < end => self.bytes[at] ^= 1 << random.u8(..8),
            _ if self.lengths.is_empty() => {
                let at = start.saturating_sub(random.usize(..2)).min(self.bytes.len());
                let column = ["1767225600 ", "12:00:01,", "07", ""][random.usize(..4)];
                let newline = usize::from(self.bytes.get(at) == Some(&b'\n'));
                self.bytes.splice(at..at + newline, column.bytes());
            }
            _ => {
                // A length takes in later records: exactly, nearly, or by any amount.
                let exact = self.starts[random.usize(record + 1..self.starts.len())]
                    - self.starts[record + 1];
                let near = (exact + random.usize(..48)).wrapping_sub(24);
                let more = [exact, exact, near, 1 << random.u8(..32)][random.usize(..4)];
                let places =
                    self.lengths.iter().filter(|_| random.u8(..3) > 0).map(|at| start + at);
                self.bytes = lengthened(&self.bytes, &Vec::from_iter(places), more);
            }
        }
        0..0
    }
}

/// Damaged and joined files with a forgery, and what must be so if they pass.
struct Case {
    input: Vec<u8>,
    /// Whether the forged frame, or the link type that gives it its meaning, is no longer there.
    gone: bool,
    /// Whether no whole packet follows it.
    last: bool,
}

/// Some cases have neither forgery nor damage, and have to pass.
fn is_control(seed: u64) -> bool {
    seed.is_multiple_of(10)
}

fn case(seed: u64, good: &[u8], forged: &[u8]) -> Case {
    let random = &mut Rng::with_seed(seed);
    let honest = |random: &mut Rng| {
        Vec::from_iter((0..random.usize(1..5)).map(|_| (random.u8(..3) > 0).then_some(good)))
    };
    let (mut messages, unsigned) = (honest(random), sib1());
    let index = random.usize(..=messages.len());
    let forged = if random.bool() { forged } else { &unsigned };
    messages.insert(index, Some(if is_control(seed) { good } else { forged }));
    let text = random.u8(..5) == 0;
    let mut files = vec![Capture::new(random, &messages, text, 0x3_f00d)];
    for _ in 0..random.usize(..3) {
        let messages = honest(random);
        let stray = !is_control(seed) && random.u8(..10) == 0;
        files.push(Capture::new(random, &messages, text != stray, 65535));
    }
    let (packet, link) = (files[0].packets[index].clone(), files[0].link.clone());
    let mut gone = false;
    let damages_gzip = !is_control(seed) && random.u8(..8) == 0;
    for _ in 0..if damages_gzip || is_control(seed) { 0 } else { random.usize(1..3) } {
        let target = random.usize(..files.len());
        let removed = files[target].damage(random);
        let starts = &files[0].starts;
        gone |= target == 0 && removed.start < starts[index + 1] && removed.end > starts[index];
        if !removed.is_empty() {
            break;
        }
    }
    random.shuffle(&mut files);
    let mut plain = Vec::from_iter(files.iter().flat_map(|file| file.bytes.clone()));
    let mut input = plain.clone();
    if damages_gzip || random.u8(..8) == 0 {
        input = files.iter().flat_map(|file| gzip(&file.bytes)).collect();
    }
    if damages_gzip {
        let at = random.usize(2..input.len());
        match random.u8(..3) {
            0 => input.truncate(at),
            1 => input[at] ^= 1 << random.u8(..8),
            _ => drop(input.drain(at..random.usize(at..input.len()))),
        }
        plain.clear();
        if flate2::read::MultiGzDecoder::new(&input[..]).read_to_end(&mut plain).is_err() {
            return Case { input, gone: false, last: false };
        }
    }
    let find = |part: &[u8]| (0..plain.len()).find(|&at| plain[at..].starts_with(part));
    // In text, a `#` may have made a comment of it.
    gone |= find(&link).is_none() || link.is_empty() && plain.contains(&b'#');
    let Some(at) = find(&packet) else { return Case { input, gone: true, last: false } };
    let rest = &plain[at + packet.len()..];
    let mut packets = files.iter().flat_map(|file| &file.packets);
    let last = !packets.any(|packet| rest.windows(packet.len()).any(|part| part == packet));
    Case { input, gone, last }
}

/// `FGAUTH_CASES` sets how many are tried.
#[test]
fn no_damage_lets_a_forgery_pass_unless_it_is_gone_or_in_a_cut_last_record() {
    const AT_ONCE: u64 = 500;
    let sandbox = Sandbox::with_pkg();
    let (good, forged) = good_and_forged(&sandbox);
    let count = std::env::var("FGAUTH_CASES").map_or(AT_ONCE, |count| count.parse().unwrap());
    let (mut controls, mut wrongly) = (0, Vec::new());
    for first in (0..count).step_by(AT_ONCE as usize) {
        let cases = Vec::from_iter((first..first + AT_ONCE).map(|seed| case(seed, &good, &forged)));
        let mut names = String::new();
        for (index, case) in cases.iter().enumerate() {
            sandbox.write(&index.to_string(), &case.input);
            names += &format!(" {index}");
        }
        let run = sandbox.run(&format!("{VERIFY} --json --threads 1{names}")).exits(2);
        for summary in run.records("summary") {
            if summary["passed"] == true {
                let index: usize = summary["file"].as_str().unwrap().parse().unwrap();
                let Case { gone, last, .. } = cases[index];
                if is_control(index as u64) {
                    controls += 1;
                } else if !(gone || last && summary["truncated"] == true) {
                    wrongly.push(first + index as u64);
                }
            }
        }
    }
    assert!(wrongly.is_empty(), "these seeds pass with their forgery: {wrongly:?}");
    assert_eq!(controls, count / 10, "some fail with no forgery and no damage");
}
