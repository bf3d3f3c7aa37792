//! Archiving in steps, between which others write or the process ends.

use super::*;

impl Fixture {
    /// Issues a key to each of that many cells, from 1.
    fn issue_to(&mut self, cells: u64, seconds: i64) {
        let order = |cell| {
            let cell = CellId::from_low_bits(cell);
            Order { request: Some(PendingKey::generate(cell).request()), ..Order::new(cell) }
        };
        let orders: Vec<_> = (1..=cells).map(order).collect();
        self.pkg.issue(&orders, &Policy::default(), at(seconds)).unwrap();
    }

    /// How many keys an archive holds, which has to be sound.
    fn archived(&self, name: &str) -> usize {
        let (path, mut keys) = (self.dir.path().join(name), 0);
        assert_eq!(self.pkg.check_archive(&path).unwrap(), None);
        let count = |record: Record| {
            keys += usize::from(record.kind == "key");
            Ok(())
        };
        read_archive(&path, count).unwrap();
        keys
    }
}

#[test]
fn keys_are_issued_while_an_archive_is_made() {
    let mut fixture = Fixture::new();
    fixture.issue_to(90, 0);
    let (other, file) = (Pkg::open(fixture.dir.path()).unwrap(), fixture.file("old"));
    let archiver =
        std::thread::spawn(|| other.unlock(None).unwrap().archive(file, at(700), at(700)).unwrap());
    let mut issued = 0;
    while !archiver.is_finished() && issued < 100_000 {
        issued = fixture.issue(700).seq;
    }
    assert_eq!(archiver.join().unwrap(), 90);
    assert_eq!((fixture.archived("old"), fixture.problems().as_str()), (90, ""));
    let count =
        |clause| fixture.pkg.store.number(&format!("SELECT count(*) FROM records {clause}"));
    assert_eq!(count("WHERE kind = 'key'").unwrap(), u64::from(issued));
    let between = "WHERE kind = 'key' AND n BETWEEN \
                   (SELECT min(n) FROM records WHERE kind = 'checkpoint-part') AND \
                   (SELECT n FROM records WHERE kind = 'checkpoint')";
    assert!(count(between).unwrap() > 0);

    let sql = "DELETE FROM records WHERE n = \
               (SELECT min(n) FROM records WHERE kind = 'checkpoint-part')";
    assert!(fixture.tampered(sql).problems().contains("records are missing"));
}

#[test]
fn archiving_that_stops_at_any_step_loses_and_doubles_nothing() {
    let inserts = (13..=17).map(|n| (format!("INSERT ON records WHEN new.n = {n}"), false));
    let deletes = (3..=12).map(|n| (format!("DELETE ON records WHEN old.n = {n}"), true));
    for (step, is_archived) in inserts.chain(deletes) {
        let mut fixture = Fixture::new();
        fixture.issue_to(10, 0);
        let fixture = fixture.tampered(&format!(
            "CREATE TRIGGER stop BEFORE {step} BEGIN SELECT RAISE(ABORT, ''); END"
        ));
        assert!(fixture.pkg.archive(fixture.file("first"), at(700), at(700)).is_err(), "{step}");
        let mut fixture = fixture.tampered("DROP TRIGGER stop");
        assert_eq!(fixture.problems(), "", "{step}");
        assert_eq!(fixture.dir.path().join("first").exists(), is_archived);

        fixture.issue_to(2, 700);
        fixture.pkg.archive(fixture.file("second"), at(1400), at(1400)).unwrap();
        let first = if is_archived { fixture.archived("first") } else { 0 };
        assert_eq!(first + fixture.archived("second"), 12, "{step}");
        let left = fixture.pkg.store.number("SELECT count(*) FROM records WHERE kind = 'key'");
        assert_eq!((left.unwrap(), fixture.problems().as_str()), (0, ""), "{step}");
        assert_eq!(fixture.order(Order::new(CellId::from_low_bits(1)), 1400).unwrap().seq, 3);
    }
}

#[test]
fn two_archives_at_once_share_no_key() {
    let mut fixture = Fixture::new();
    fixture.issue_to(30, 0);
    fixture.issue_to(30, 1000);
    let archivers = [("first", 700), ("second", 1700)].map(|(name, seconds)| {
        let (other, file) = (Pkg::open(fixture.dir.path()).unwrap(), fixture.file(name));
        let archive = move || other.unlock(None)?.archive(file, at(seconds), at(seconds));
        (name, std::thread::spawn(archive))
    });
    let moved = archivers.map(|(name, archiver)| (name, archiver.join().unwrap().unwrap()));
    let written = moved.iter().filter(|(_, keys)| *keys > 0);
    assert_eq!(written.map(|(name, _)| fixture.archived(name)).sum::<usize>(), 60);
    assert_eq!(fixture.problems(), "");
}
