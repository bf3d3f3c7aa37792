//! The filters, with no socket and on a clock of their own.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use fgauth_core::e2ibs::{MasterKey, Shape};
use fgauth_core::nr::Mib;
use fgauth_core::sib1::block::KeyName;
use fgauth_core::sib1::signer::{Keyring, Period};
use fgauth_core::sib1::trust::{AuthorityKey, PkgKey};
use fgauth_core::sib1::verifier::{Part, Policy};
use fgauth_core::sib1::{Anchor, CellKey, Entry, SignOptions, Verdict, VerifyOptions, sample};

use super::guard::{MAX_CELLS, SEARCH};
use super::rls::{Channel, Head, Pdu, WEAKEST_DBM};
use super::*;
use crate::service::trust::{TrustFiles, TrustPaths};

const CELL: CellId = CellId::from_low_bits(0x19b0);
const START: Timestamp = Timestamp::from_secs(1_800_000_000);
const KEY_LASTS: Duration = Duration::from_secs(600);
const SILENCE: Duration = Duration::from_secs(25);
const MIB: [u8; 3] = [0, 6, 6];
const BARRED: [u8; 3] = [0, 6, 2];
const REAL: Head = Head::of(1);
const FAKE: Head = Head::of(2);
const UE: Head = Head::of(9);
const SHUT: Fate = Fate::Drop(Cause::NotAdmitted);

fn rrc(head: Head, channel: Channel, message: &[u8]) -> Vec<u8> {
    head.pdu(Pdu { id: 0, channel, message })
}

fn setup(head: Head) -> Vec<u8> {
    rrc(head, Channel::Rrc(2), &[0x28, 0, 8, 0, 0])
}

fn unsigned() -> Vec<u8> {
    sample::sample(&[Entry::new(vec!["001-01".parse().unwrap()], Some(1), CELL)], 3)
}

/// A PKG's anchor, and its key for the cell.
fn issue() -> (Anchor, CellKey) {
    let master = MasterKey::from_secret(&[1; 32], Shape::new(256, 32).unwrap());
    let (expiry, params) = (START + 10 * KEY_LASTS, master.params().clone());
    let keys = vec![PkgKey { id: 1, activation: START, expiry, retired: None, params }];
    let authority = AuthorityKey::from_seed([2; 32].into());
    let anchor = Anchor::sign(&authority, vec!["001-01".parse().unwrap()], keys);
    let name = KeyName { key_id: 1, cell: CELL, expiry: (START + KEY_LASTS).secs() as u32, seq: 1 };
    let (issuer, secret) = (anchor.issuer().into(), master.extract(&name.encode()));
    (anchor, CellKey { name, issuer, defaults: SignOptions::default(), secret })
}

/// A guard with two routes.
struct Rig {
    guard: Guard,
    key: CellKey,
    now: Now,
    /// Of the first UE on each route, and of a second UE on the first.
    links: [Link; 3],
    effects: Effects,
    _dir: tempfile::TempDir,
}

impl Rig {
    fn new(policy: Policy) -> Self {
        let (dir, (anchor, key)) = (tempfile::tempdir().unwrap(), issue());
        let path: PathBuf = dir.path().join("anchor.toml");
        std::fs::write(&path, anchor.to_text()).unwrap();
        let files = TrustFiles::open(&TrustPaths { trust: vec![path], ..Default::default() });
        let options = VerifyOptions::default();
        let rules = Rules { options, policy, silence: SILENCE, strict_trust: false };
        let now = Now { wall: START, steady: Instant::now() };
        let link =
            |(route, port)| Link { route, ue: ([127, 0, 0, 1], port).into(), since: now.steady };
        let (guard, links) =
            (Guard::new(files.unwrap(), rules, 2), [(0, 1), (1, 1), (0, 2)].map(link));
        Self { guard, key, now, links, effects: Effects::default(), _dir: dir }
    }

    fn wait(&mut self, span: Duration) {
        self.now = Now { wall: self.now.wall + span, steady: self.now.steady + span };
    }

    fn tick(&mut self) {
        self.guard.tick(self.now, &mut self.effects.events);
    }

    fn down(&mut self, link: usize, datagram: &[u8]) -> Fate {
        self.effects.to_ue.clear();
        self.guard.downlink(self.links[link], datagram, self.now, &mut self.effects)
    }

    fn up(&mut self, link: usize, datagram: &[u8]) -> Fate {
        self.effects.to_ue.clear();
        self.guard.uplink(self.links[link], datagram, self.now, &mut self.effects)
    }

    fn signed(&self) -> Vec<u8> {
        let options = SignOptions::new(Mib::new(MIB), None, None);
        self.key.sign(&unsigned(), self.now.wall, &options).unwrap()
    }

    fn broadcast(&mut self, link: usize, head: Head, mib: [u8; 3], sib1: &[u8]) -> Fate {
        assert_eq!(self.down(link, &rrc(head, Channel::BCH, &mib)), Fate::Hold);
        self.down(link, &rrc(head, Channel::DL_SCH, sib1))
    }

    #[track_caller]
    fn admit(&mut self, link: usize, head: Head) {
        assert_eq!(self.broadcast(link, head, MIB, &self.signed()), Fate::Pass);
        assert_eq!(self.effects.to_ue, [rrc(head, Channel::BCH, &MIB)]);
        assert_eq!(self.down(link, &setup(head)), Fate::Pass);
    }

    /// Checks that nothing passes either way, and that the UE is told to leave, once.
    #[track_caller]
    fn is_withdrawn(&mut self, link: usize, head: Head) {
        assert_eq!(self.down(link, &setup(head)), SHUT);
        assert_eq!(self.up(link, &setup(UE)), SHUT);
        assert_eq!(self.up(link, &UE.heartbeat()), Fate::Pass);
        assert_eq!(self.effects.to_ue, [head.signal(WEAKEST_DBM - 1)]);
        self.up(link, &UE.heartbeat());
        assert!(self.effects.to_ue.is_empty());
    }

    /// What has been told since the last call.
    fn standings(&mut self) -> Vec<Standing> {
        let of_cell = |event| match event {
            Event::Cell { standing, .. } => Some(standing),
            _ => None,
        };
        self.effects.events.drain(..).filter_map(of_cell).collect()
    }
}

#[test]
fn a_sib1_opens_the_way_for_its_own_sender_and_ue_alone() {
    let mut rig = Rig::new(Policy::default());
    assert_eq!(rig.down(0, &REAL.signal(-70)), Fate::Pass);
    assert_eq!(rig.down(0, &setup(REAL)), SHUT);
    rig.admit(0, REAL);
    rig.admit(0, REAL);
    assert_eq!(rig.standings(), [Standing::Admitted { verdict: Verdict::Valid, seq: Some(1) }]);
    assert_eq!(rig.up(0, &setup(UE)), Fate::Pass);

    assert_eq!(rig.down(0, &setup(FAKE)), SHUT);
    assert_eq!(rig.down(0, &rrc(FAKE, Channel::DL_SCH, &[0; 9])), SHUT, "other system information");
    assert_eq!(rig.up(1, &setup(UE)), SHUT);
    assert_eq!(rig.down(2, &setup(REAL)), SHUT);
    // The UE camped before the guard was there.
    rig.is_withdrawn(2, REAL);
}

#[test]
fn any_bad_sib1_shuts_a_good_cell_for_every_ue_until_the_next_good_one() {
    let mut rig = Rig::new(Policy::default());
    let old = rig.signed();
    rig.wait(Duration::from_secs(1));
    for (mib, sib1, expected) in [
        (MIB, unsigned(), Verdict::Unsigned),
        (MIB, sample::tampered(rig.signed()), Verdict::BadSignature),
        (MIB, old, Verdict::Stale),
        (MIB, rig.signed()[..40].into(), Verdict::Malformed),
        (BARRED, rig.signed(), Verdict::MibMismatch),
    ] {
        rig.admit(0, REAL);
        rig.admit(2, REAL);
        assert_eq!(rig.broadcast(0, REAL, mib, &sib1), SHUT);
        assert!(rig.effects.to_ue.is_empty(), "the MIB stays held");
        let Some(Standing::Refused(Refusal::Failed { verdict, .. })) = rig.standings().pop() else {
            panic!("{expected} was not told");
        };
        assert_eq!(verdict, expected);
        rig.is_withdrawn(0, REAL);
        rig.is_withdrawn(2, REAL);
    }
}

#[test]
fn silence_shuts_a_cell_though_the_wall_clock_goes_back() {
    let mut rig = Rig::new(Policy::default());
    rig.admit(0, REAL);
    rig.wait(SILENCE - Duration::from_millis(1));
    rig.tick();
    assert_eq!(rig.down(0, &setup(REAL)), Fate::Pass);
    rig.wait(Duration::from_millis(1));
    rig.now.wall = START;
    rig.is_withdrawn(0, REAL);
    rig.tick();
    assert_eq!(rig.standings().pop(), Some(Standing::Refused(Refusal::Silent)));
}

#[test]
fn a_token_is_its_first_sources_until_that_falls_silent() {
    let mut rig = Rig::new(Policy::default());
    rig.admit(0, REAL);
    let copy = rrc(REAL, Channel::DL_SCH, &rig.signed());
    for datagram in [REAL.signal(-1), setup(REAL), copy, rrc(REAL, Channel::DL_SCH, &unsigned())] {
        assert_eq!(rig.down(1, &datagram), Fate::Drop(Cause::TokenReused));
    }
    assert_eq!(rig.down(0, &setup(REAL)), Fate::Pass);
    rig.wait(SILENCE);
    rig.tick();
    assert_eq!(rig.down(1, &setup(REAL)), SHUT);
    rig.admit(1, REAL);
}

#[test]
fn what_cannot_be_read_is_dropped_even_from_an_admitted_cell() {
    let mut rig = Rig::new(Policy::default());
    rig.admit(0, REAL);
    let good = setup(REAL);
    let with = |at: usize, byte| [&good[..at], &[byte], &good[at + 1..]].concat();
    let mut unreadable: Vec<_> = (0..good.len()).map(|length| good[..length].to_vec()).collect();
    // A byte too many, then another mark, message type, PDU type and channel.
    unreadable.extend([
        [&good[..], &[0]].concat(),
        with(0, 2),
        with(4, 8),
        with(13, 3),
        with(21, 8),
    ]);
    for datagram in &unreadable {
        assert_eq!(rig.down(0, datagram), Fate::Drop(Cause::Unreadable), "{datagram:02x?}");
        assert_eq!(rig.up(0, datagram), Fate::Drop(Cause::Unreadable), "{datagram:02x?}");
    }
    for odd in [REAL.heartbeat(), rrc(REAL, Channel::BCH, &[0, 6, 6, 0])] {
        assert_eq!(rig.down(0, &odd), Fate::Drop(Cause::Unreadable));
    }
    for other_version in [with(1, 4), with(2, 1), with(2, 4), with(2, 2), with(3, 1)] {
        assert_eq!(rig.down(0, &other_version), Fate::Drop(Cause::UnknownVersion));
    }
    assert_eq!(rig.down(0, &good), Fate::Pass);
}

#[test]
fn a_flood_of_tokens_pushes_out_no_cell_in_use_and_keeps_no_good_one_out() {
    let mut rig = Rig::new(Policy::default());
    rig.admit(0, REAL);
    for token in 0..4 * MAX_CELLS as u64 {
        assert_eq!(rig.down(0, &setup(Head::of(1000 + token))), SHUT);
    }
    assert_eq!(rig.down(0, &setup(REAL)), Fate::Pass);
    for token in 1..MAX_CELLS as u64 {
        rig.admit(0, Head::of(100 + token));
    }
    let one_more = rrc(FAKE, Channel::DL_SCH, &rig.signed());
    assert_eq!(rig.down(0, &one_more), Fate::Drop(Cause::TooManyCells));
    rig.admit(1, FAKE);
}

#[test]
fn an_allowed_cell_is_the_last_choice() {
    let mut rig = Rig::new(Policy { allow: vec![Verdict::Unsigned], ..Policy::default() });
    assert_eq!(rig.broadcast(1, FAKE, MIB, &unsigned()), SHUT, "the UE is still searching");
    rig.wait(SEARCH);
    assert_eq!(rig.broadcast(1, FAKE, MIB, &unsigned()), Fate::Pass);
    assert_eq!(rig.down(1, &FAKE.signal(-1)), Fate::Pass);

    rig.admit(0, REAL);
    assert_eq!(rig.down(1, &FAKE.signal(-1)), Fate::Replace(FAKE.signal(WEAKEST_DBM)));
    assert_eq!(rig.down(0, &REAL.signal(-90)), Fate::Pass);
    assert_eq!(rig.broadcast(0, REAL, MIB, &sample::tampered(rig.signed())), SHUT);
    assert_eq!(rig.down(1, &FAKE.signal(-1)), Fate::Pass);
}

#[test]
fn what_the_policy_leaves_out_or_misses_is_refused() {
    let mut rig = Rig::new(Policy { cells: vec![CellId::from_low_bits(7)], ..Policy::default() });
    assert_eq!(rig.broadcast(0, REAL, MIB, &rig.signed()), SHUT);
    assert_eq!(rig.standings(), [Standing::Refused(Refusal::NotSelected)]);

    let mut rig = Rig::new(Policy { require: vec![Part::Mib], ..Policy::default() });
    assert_eq!(rig.down(0, &rrc(REAL, Channel::DL_SCH, &rig.signed())), SHUT);
    rig.admit(0, REAL);
}

impl Keys for Keyring {
    fn ring(&self) -> &Keyring {
        self
    }
}

#[test]
fn the_signer_covers_each_senders_own_mib_and_tells_once_when_its_key_runs_out() {
    let mut rig = Rig::new(Policy { require: vec![Part::Mib], ..Policy::default() });
    let keys = Keyring::new(vec![Arc::new(issue().1)]);
    let mut signer = Signing::new(keys, SignOptions::default(), Period::None, KEY_LASTS);
    let (link, mut effects) = (rig.links[0], Effects::default());
    let mut send = |datagram: &[u8], now| signer.downlink(link, datagram, now, &mut effects);

    let cells = [(REAL, MIB), (FAKE, BARRED)];
    for (head, mib) in cells {
        assert_eq!(send(&rrc(head, Channel::BCH, &mib), rig.now), Fate::Pass);
        rig.down(0, &rrc(head, Channel::BCH, &mib));
    }
    for (head, _) in cells {
        let Fate::Replace(signed) = send(&rrc(head, Channel::DL_SCH, &unsigned()), rig.now) else {
            panic!("it was not signed");
        };
        assert_eq!(rig.down(0, &signed), Fate::Pass);
    }
    rig.wait(KEY_LASTS);
    for _ in 0..3 {
        assert_eq!(send(&rrc(REAL, Channel::DL_SCH, &unsigned()), rig.now), Fate::Pass);
    }
    assert!(matches!(
        effects.events[..],
        [
            Event::Signing { .. },
            Event::KeyExpiring { .. },
            Event::NotSigning { why: SignError::KeyExpired { .. }, .. }
        ]
    ));
}

#[test]
fn a_pcap_that_nobody_writes_stays_bounded_and_counts_what_it_misses() {
    let (tap, address) = (Tap::default(), ([127, 0, 0, 1], 1).into());
    for _ in 0..300 {
        tap.record(START, address, address, &[0; 60_000]);
    }
    let waiting = tap.take();
    assert!(waiting.bytes.len() < tap::MAX_WAITING_BYTES + 70_000);
    assert_eq!(waiting.bytes.len() / 60_000 + waiting.missed as usize, 300);
    assert!(waiting.missed > 0);
}
