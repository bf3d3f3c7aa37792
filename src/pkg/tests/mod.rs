//! The PKG under a clock that the test sets, and with a ledger that the test tampers with.

mod archiving;
mod stations;

use std::time::Duration;

use fgauth_core::duration::Span;
use fgauth_core::e2ibs::Shape;
use fgauth_core::error::{Error, Kind};
use fgauth_core::nr::CellId;
use fgauth_core::sib1::block::KeyName;
use fgauth_core::sib1::keyfile::PendingKey;

use super::*;
use crate::host::files::{Access, NewFile};
use crate::host::turn::Contested;

const CELL: CellId = CellId::from_low_bits(0x19b0);
const SPY: CellId = CellId::from_low_bits(0xf001);

/// That many seconds after the PKG was set up.
fn at(seconds: i64) -> Timestamp {
    Timestamp::from_secs(1_767_225_600 + seconds)
}

fn plan(activation: Option<Timestamp>) -> KeyPlan {
    KeyPlan {
        msk: fgauth_core::secret::random(),
        shape: Shape::new(256, 28).unwrap(),
        activation,
        lifetime: Duration::from_secs(10_000),
    }
}

struct Fixture {
    dir: tempfile::TempDir,
    pkg: Unlocked,
}

impl Fixture {
    fn new() -> Self {
        Self::with_key_id(1)
    }

    fn with_key_id(key_id: u8) -> Self {
        let dir = tempfile::tempdir().unwrap();
        Pkg::setup(
            dir.path(),
            &Setup {
                plmns: vec!["00101".parse().unwrap()],
                key_id,
                key: plan(None),
                actor: Actor::default(),
            },
            None,
            at(0),
        )
        .unwrap();
        Self::open(dir)
    }

    fn open(dir: tempfile::TempDir) -> Self {
        Self { pkg: Pkg::open(dir.path()).unwrap().unlock(None).unwrap(), dir }
    }

    fn order(&mut self, order: Order, seconds: i64) -> Result<KeyName, Error> {
        self.pkg
            .issue(&[order], &Policy::default(), at(seconds))?
            .keys
            .remove(0)
            .map(|key| key.name())
            .map_err(Error::from)
    }

    fn issue(&mut self, seconds: i64) -> KeyName {
        self.order(Order::new(CELL), seconds).unwrap()
    }

    #[track_caller]
    fn refuses(&mut self, order: Order, seconds: i64, why: &str) {
        let error = self.order(order, seconds).unwrap_err();
        assert!(error.kind == Kind::Refused && error.message.contains(why), "{error}");
    }

    fn problems(&self) -> String {
        self.pkg.check().unwrap().problems.join("; ")
    }

    fn file(&self, name: &str) -> Contested {
        let path = self.dir.path().join(name);
        Contested::new(NewFile::create(&path, Access::Secret, false).unwrap(), &path, false)
    }

    fn backup(&self, name: &str) {
        let file = self.file(name).file;
        Pkg::open(self.dir.path()).unwrap().backup(&file).unwrap();
        file.commit().unwrap();
    }
}

#[test]
fn numbers_rise_across_rotations_and_a_clock_that_steps_back() {
    let mut fixture = Fixture::new();
    let mut issued = vec![fixture.issue(500)];
    fixture.pkg.rotate(&plan(None), at(600)).unwrap();
    fixture.pkg.rotate(&plan(Some(at(2000))), at(600)).unwrap();
    issued.extend([700, -90_000, 1999, 2000].map(|seconds| fixture.issue(seconds)));
    assert_eq!(
        issued.iter().map(|key| (key.seq, key.key_id)).collect::<Vec<_>>(),
        [(1, 1), (2, 2), (3, 2), (4, 2), (5, 3)]
    );
    let batch = fixture
        .pkg
        .issue(&[Order::new(CELL), Order::new(CELL)], &Policy::default(), at(1000))
        .unwrap();
    assert_eq!(batch.clock_behind, Duration::from_secs(1000));
    assert_eq!(batch.keys.iter().flatten().map(|key| key.name().seq).collect::<Vec<_>>(), [6, 7]);
    assert_eq!(fixture.problems(), "");
}

#[test]
fn a_number_may_skip_a_little_and_never_go_back() {
    let mut fixture = Fixture::new();
    let with = |seq| Order { seq: Some(seq), ..Order::new(CELL) };
    fixture.refuses(with(0), 0, "never go back");
    fixture.refuses(with(1002), 0, "too far");
    assert_eq!(fixture.order(with(1001), 0).unwrap().seq, 1001);
    fixture.refuses(with(1001), 0, "never go back");
    assert_eq!(fixture.issue(0).seq, 1002);
}

#[test]
fn the_last_sequence_number_and_the_last_key_id_are_refused() {
    let mut fixture = Fixture::with_key_id(254);
    assert_eq!(fixture.pkg.rotate(&plan(None), at(0)).unwrap().id, 255);
    assert!(
        fixture
            .pkg
            .rotate(&plan(None), at(0))
            .is_err_and(|why| Error::from(why).message.contains("last key id"))
    );

    let mut ledger = fixture.pkg.begin(at(0)).unwrap();
    ledger
        .append(&Event::Restore {
            seq_floor: u32::MAX - 1,
            number_floor: 0,
            key_id_floor: 0,
            suspended: Vec::new(),
        })
        .unwrap();
    ledger.commit().unwrap();
    assert_eq!(fixture.issue(0).seq, u32::MAX);
    fixture.refuses(Order::new(CELL), 0, "last sequence number");
    assert_eq!(fixture.problems(), "");
}

#[test]
fn no_key_outlives_its_pkg_key_or_comes_from_a_retired_one() {
    let mut fixture = Fixture::new();
    assert_eq!([0, 9900].map(|seconds| fixture.issue(seconds).expires()), [at(600), at(10_000)]);
    fixture.refuses(Order::new(CELL), 10_000, "key 1 is expired");
    fixture.refuses(
        Order { lifetime: Some(Duration::from_secs(601)), ..Order::new(CELL) },
        0,
        "over the 10m",
    );
    fixture.pkg.rotate(&plan(Some(at(10_001))), at(0)).unwrap();
    assert_eq!(fixture.pkg.check().unwrap().state.covered_until(at(0)), Some(at(10_000)));
    fixture.pkg.rotate(&plan(Some(at(9000))), at(0)).unwrap();
    assert_eq!(fixture.pkg.check().unwrap().state.covered_until(at(0)), Some(at(20_001)));
    assert!(!fixture.pkg.retire(1, at(5), at(10)).unwrap());
    fixture.refuses(Order::new(CELL), 10, "key 1 is retired");
}

#[test]
fn a_warrant_bounds_its_keys() {
    let mut fixture = Fixture::new();
    fixture.issue(0);
    let warrant = |id: &str, cell| Warrant {
        id: id.into(),
        cells: vec![cell],
        from: at(100),
        until: at(1000),
        max_lifetime: Span(Duration::from_secs(300)),
    };
    let under = |id: &str, cell| Order { warrant: Some(id.into()), ..Order::new(cell) };
    let add = |id, cell| fixture.pkg.add_warrant(&warrant(id, cell), at(0));
    assert!(matches!(add("W", CELL), Err(Failure::Refused(Refusal::WarrantForCellInService(_)))));
    add("W", SPY).unwrap();
    assert!(matches!(add("X", SPY), Err(Failure::Refused(Refusal::WarrantOverlaps { .. }))));

    fixture.refuses(Order::new(SPY), 100, "only under warrant W");
    fixture.refuses(under("W", CELL), 100, "does not name");
    fixture.refuses(under("X", SPY), 100, "no warrant X");
    fixture.refuses(under("W", SPY), 99, "holds from");
    fixture.refuses(under("W", SPY), 1000, "holds from");
    fixture.refuses(
        Order { lifetime: Some(Duration::from_secs(301)), ..under("W", SPY) },
        100,
        "the warrant allows",
    );
    assert_eq!(
        [100, 900].map(|seconds| fixture.order(under("W", SPY), seconds).unwrap().expires()),
        [at(400), at(1000)]
    );

    assert!(fixture.pkg.reinstate(&[SPY], at(910)).is_err());
    assert_eq!(fixture.pkg.end_warrant("W", at(920)).unwrap(), 1);
    fixture.refuses(under("W", SPY), 500, "was ended");
    fixture.refuses(Order::new(SPY), 930, "only under warrant W");
    let listed = fixture.pkg.revocations(at(5000), at(930)).unwrap().revoked.cells;
    assert_eq!(
        listed.iter().map(|entry| (entry.cell, entry.through_seq, entry.since)).collect::<Vec<_>>(),
        [(SPY, 2, at(920))]
    );
    fixture.pkg.reinstate(&[SPY], at(940)).unwrap();
    assert_eq!(fixture.order(Order::new(SPY), 950).unwrap().seq, 3);
    assert_eq!(fixture.problems(), "");
}

/// Ways to change the ledger behind its back, each with what the check has to say.
const TAMPERING: [(&str, &str); 10] = [
    ("UPDATE records SET body = replace(body, '\"seq\":5', '\"seq\":9')", "was edited"),
    ("UPDATE records SET time = time + 1 WHERE n = 1", "record 1 was edited"),
    ("UPDATE records SET mac = x'00' WHERE n = 2", "record 2 was edited"),
    ("DELETE FROM records WHERE kind = 'revoke'", "records"),
    ("DELETE FROM records WHERE n = (SELECT max(n) FROM records)", "should end with"),
    ("UPDATE records SET n = -n WHERE n < 3; UPDATE records SET n = 3 + n WHERE n < 0", "moved"),
    (
        "DELETE FROM records WHERE n = (SELECT max(n) FROM records); UPDATE head SET (n, time, \
         mac) = (SELECT n, time, mac FROM records ORDER BY n DESC)",
        "mark of the last",
    ),
    ("UPDATE cells SET last_seq = 1", "state of cell"),
    ("DELETE FROM cells", "state of cell"),
    ("UPDATE blobs SET content = x'00' WHERE name = 'anchor'", "anchor"),
];

#[test]
fn check_finds_tampering_before_and_after_archiving() {
    for (archived, (sql, expected)) in
        [false, true].into_iter().flat_map(|archived| TAMPERING.map(|case| (archived, case)))
    {
        let mut fixture = Fixture::new();
        (0..4).for_each(|step| _ = fixture.issue(step * 300));
        fixture.pkg.revoke(&[SPY], at(1000), None, at(1000)).unwrap();
        if archived {
            assert_eq!(fixture.pkg.archive(fixture.file("old"), at(1000), at(1000)).unwrap(), 2);
        }
        assert_eq!([1100, 1200].map(|seconds| fixture.issue(seconds).seq), [5, 6]);
        assert_eq!(fixture.problems(), "");
        fixture.pkg.store.db.execute_batch(sql).unwrap();
        assert!(fixture.problems().contains(expected), "{sql}: {}", fixture.problems());
    }
}

#[test]
fn archives_stay_checkable_and_numbers_go_on() {
    let mut fixture = Fixture::new();
    assert_eq!(fixture.pkg.archive(fixture.file("none"), at(0), at(0)).unwrap(), 0);
    assert!(!fixture.dir.path().join("none").exists());
    for (round, name) in [(0, "first"), (1, "second")] {
        assert_eq!(
            [0, 1].map(|_| fixture.issue(round * 1000).seq),
            [1, 2].map(|seq| seq + 2 * round as u32)
        );
        assert_eq!(
            fixture.pkg.archive(fixture.file(name), at(9999), at(round * 1000 + 601)).unwrap(),
            2
        );
        assert_eq!(fixture.problems(), "");
    }
    assert_eq!(
        fixture.pkg.store.number("SELECT count(*) FROM records WHERE kind = 'key'").unwrap(),
        0
    );
    for (name, sql, expected) in [
        ("first", "DELETE FROM records WHERE n = 3", "removed"),
        ("second", "UPDATE records SET time = 0", "edited"),
    ] {
        let path = fixture.dir.path().join(name);
        assert_eq!(fixture.pkg.check_archive(&path).unwrap(), None);
        rusqlite::Connection::open(&path).unwrap().execute_batch(sql).unwrap();
        assert!(fixture.pkg.check_archive(&path).unwrap().unwrap().contains(expected));
    }
}

#[test]
fn a_restore_reuses_no_number_and_keeps_what_was_published() {
    let mut fixture = Fixture::new();
    fixture.issue(0);
    fixture.backup("backup");
    fixture.order(Order::new(SPY), 10).unwrap();
    fixture.pkg.revoke(&[SPY], at(20), None, at(20)).unwrap();
    fixture.pkg.rotate(&plan(None), at(30)).unwrap();
    fixture.pkg.retire(2, at(40), at(40)).unwrap();
    let published = fixture.pkg.revocations(at(5000), at(50)).unwrap();

    let mut last_seq = fixture.issue(60).seq;
    for _ in 0..2 {
        let dir = tempfile::tempdir().unwrap();
        let done = Backup::open(&fixture.dir.path().join("backup"))
            .unwrap()
            .restore(dir.path(), None, Some(&published), Actor::default(), at(100))
            .unwrap();
        let mut restored = Fixture::open(dir);
        assert_eq!(done.merged, 2);
        let seq = restored.issue(100).seq;
        assert!(seq > last_seq + 1_000_000 && u64::from(seq) == done.next_seq);
        last_seq = seq;
        restored.refuses(Order::new(SPY), 100, "is revoked");
        let next = restored.pkg.revocations(at(5000), at(100)).unwrap();
        assert!(next.number > published.number + 1_000_000 && next.revoked == published.revoked);
        assert!(restored.pkg.rotate(&plan(None), at(100)).unwrap().id > 2);
        assert_eq!(restored.problems(), "");
    }
}

#[test]
fn a_process_follows_anothers_rotation_and_is_stopped_by_its_reseal() {
    let mut fixture = Fixture::new();
    fixture.issue(0);
    let mut other = Pkg::open(fixture.dir.path()).unwrap().unlock(None).unwrap();
    let new = plan(None);
    other.rotate(&new, at(1)).unwrap();
    assert_eq!(fixture.issue(2).key_id, 2);

    other.reseal(Some(&Passphrase(String::from("new").into())), at(3)).unwrap();
    assert!(
        fixture
            .pkg
            .rotate(&plan(None), at(4))
            .is_err_and(|why| Error::from(why).message.contains("changed meanwhile"))
    );
    // Unsealed, the vault is under a key of zeros, so what must be gone is its very bytes.
    let old_salt = fixture.pkg.seal.close(&fixture.pkg.secrets)[12..28].to_vec();
    for file in std::fs::read_dir(fixture.dir.path()).unwrap() {
        let bytes = std::fs::read(file.unwrap().path()).unwrap();
        assert!(!bytes.windows(16).any(|window| window == old_salt || window == &new.msk[..16]));
    }
}

impl Fixture {
    /// Changes the file behind the PKG's back, and opens it as the next command would.
    fn tampered(self, sql: &str) -> Self {
        self.pkg.store.db.execute_batch(sql).unwrap();
        Self::open(self.dir)
    }
}

#[test]
fn nothing_is_signed_or_issued_once_a_record_of_the_state_is_gone() {
    for kind in ["revoke", "retire", "withdraw", "revocations", "warrant-end"] {
        // As it is, and with the witness removed too, as in a ledger of fgauth 0.1.0.
        for more in ["", "DELETE FROM blobs WHERE name = 'witness'"] {
            let mut fixture = Fixture::new();
            let mut ledger = fixture.pkg.begin(at(0)).unwrap();
            let partner = fixture.pkg.secrets.authority().public();
            ledger.append(&Event::Withdraw { partner, through_serial: 1, since: at(0) }).unwrap();
            ledger.append(&Event::WarrantEnd { warrant: "W".into() }).unwrap();
            ledger.append(&Event::Retire { key_id: 9, since: at(0) }).unwrap();
            ledger.commit().unwrap();
            fixture.pkg.revoke(&[SPY], at(0), None, at(0)).unwrap();
            assert_eq!(fixture.pkg.revocations(at(99), at(0)).unwrap().revoked.count(), 3);
            fixture.issue(0);

            let mut fixture =
                fixture.tampered(&format!("DELETE FROM records WHERE kind = '{kind}'; {more}"));
            let listing = Error::from(fixture.pkg.revocations(at(99), at(1)).unwrap_err());
            for error in [listing, fixture.order(Order::new(CELL), 1).unwrap_err()] {
                assert!(error.message.contains("records are missing"), "{kind}: {error}");
            }
        }
    }
}

#[test]
fn a_cells_row_that_is_removed_or_put_back_lifts_no_bar() {
    for sql in ["DELETE FROM cells", "REPLACE INTO cells SELECT * FROM earlier"] {
        let mut fixture = Fixture::new();
        fixture.issue(0);
        fixture.pkg.store.db.execute_batch("CREATE TABLE earlier AS SELECT * FROM cells").unwrap();
        fixture.pkg.revoke(&[CELL], at(0), None, at(0)).unwrap();
        let mut fixture = fixture.tampered(sql);
        assert!(fixture.order(Order::new(CELL), 1).unwrap_err().message.contains("not intact"));
        assert!(fixture.pkg.revocations(at(99), at(1)).unwrap().revoked.cells[0].barred);
    }
}

/// An edited record of a key shows whether the whole chain was walked.
#[test]
fn no_change_has_to_walk_the_chain_after_another() {
    let mut fixture = Fixture::new();
    let mut other = Pkg::open(fixture.dir.path()).unwrap().unlock(None).unwrap();
    fixture.issue(0);
    other.revocations(at(10), at(0)).unwrap();
    fixture.pkg.revocations(at(5000), at(0)).unwrap();
    fixture.issue(1000);
    assert_eq!(fixture.pkg.archive(fixture.file("old"), at(1000), at(1000)).unwrap(), 1);
    let mut fixture = fixture.tampered("UPDATE records SET time = 0 WHERE kind = 'key'");

    other.revoke(&[SPY], at(1000), None, at(1000)).unwrap();
    fixture.refuses(Order::new(SPY), 1000, "is revoked");
    other.reinstate(&[SPY], at(1000)).unwrap();
    other.reseal(None, at(1000)).unwrap();
    assert_eq!(fixture.order(Order::new(SPY), 1000).unwrap().seq, 1);
    assert!(!other.check().unwrap().problems.is_empty());
}

#[test]
fn a_request_is_remembered_after_its_keys_are_archived() {
    let mut fixture = Fixture::new();
    let [first, second, third] = [(); 3].map(|()| Order {
        request: Some(PendingKey::generate(CELL).request()),
        ..Order::new(CELL)
    });
    for (order, seconds) in [(&first, 0), (&second, 1000)] {
        fixture.order(order.clone(), seconds).unwrap();
        let file = fixture.file(&seconds.to_string());
        assert_eq!(fixture.pkg.archive(file, at(9999), at(seconds + 700)).unwrap(), 1);
    }
    fixture.order(Order { replace: true, ..third.clone() }, 2000).unwrap();
    let mut fixture = fixture.tampered("DELETE FROM requests WHERE seq = 1");
    assert!(fixture.problems().contains("answered requests"));
    fixture = fixture.tampered("DROP TABLE requests; DELETE FROM blobs WHERE name = 'witness'");
    fixture.refuses(first, 2000, "a key that is revoked");
    fixture.refuses(second, 2000, "a key that is revoked");
    assert_eq!(fixture.order(third, 2000).unwrap().seq, 4);
    assert_eq!(fixture.problems(), "");
}

#[test]
fn backups_that_are_restored_in_turn_reuse_no_number() {
    for names in [["monday", "tuesday", "monday"], ["tuesday", "monday", "tuesday"]] {
        let mut fixture = Fixture::new();
        fixture.issue(0);
        fixture.backup("monday");
        let mut list = fixture.pkg.revocations(at(9000), at(5000)).unwrap();
        let mut last = (fixture.issue(5000).seq, 1);
        fixture.backup("tuesday");
        for name in names {
            let dir = tempfile::tempdir().unwrap();
            let backup = Backup::open(&fixture.dir.path().join(name)).unwrap();
            backup.restore(dir.path(), None, Some(&list), Actor::default(), at(6000)).unwrap();
            let mut restored = Fixture::open(dir);
            let next = restored.pkg.revocations(at(9000), at(6000)).unwrap();
            let key_id = restored.pkg.rotate(&plan(None), at(6000)).unwrap().id;
            let seq = restored.issue(6000).seq;
            assert!(seq > last.0 + 9_000_000 && key_id >= last.1 + 8, "{name}: {seq}, {key_id}");
            assert!(next.number > list.number + 9_000_000);
            (list, last) = (next, (seq, key_id));
        }
    }
}

#[test]
fn an_archive_does_not_replace_one_that_was_made_meanwhile() {
    let mut fixture = Fixture::new();
    let path = fixture.dir.path().join("old");
    let slow = Contested::new(NewFile::create(&path, Access::Secret, true).unwrap(), &path, true);
    fixture.issue(0);
    fixture.issue(1000);
    assert_eq!(fixture.pkg.archive(fixture.file("old"), at(1000), at(1000)).unwrap(), 1);
    let refusal = Error::from(fixture.pkg.archive(slow, at(2000), at(2000)).unwrap_err());
    assert!(refusal.message.contains("written meanwhile"), "{refusal}");
    assert_eq!(fixture.pkg.check_archive(&path).unwrap(), None);
}
