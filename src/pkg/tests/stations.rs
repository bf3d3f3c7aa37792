//! Stations: their tokens, their requests, and what ends their access.

use fgauth_core::nr::Radio;
use fgauth_core::sib1::SignOptions;
use fgauth_core::sib1::keyfile::Issued;
use fgauth_core::sib1::trust::RevocationList;

use super::*;

const OTHER: CellId = CellId::from_low_bits(0x19b1);
const HILL: StationKey = StationKey([1; 32]);
const DOCK: StationKey = StationKey([2; 32]);
const THIEF: StationKey = StationKey([3; 32]);

fn ask(station: StationKey, cell: CellId) -> Ask {
    Ask { station, cell, point: PendingKey::generate(cell).request().point.encode() }
}

fn station(name: &str, cells: &[CellId]) -> NewStation {
    let post = |cell: &CellId| Post::new(*cell, SignOptions::default());
    NewStation { name: name.into(), cells: cells.iter().map(post).collect() }
}

impl Fixture {
    /// With `hill` enrolled for [`CELL`], and `dock` for [`OTHER`].
    fn with_stations() -> Self {
        let fixture = Self::new();
        for (name, cell, key) in [("hill", CELL, HILL), ("dock", OTHER, DOCK)] {
            fixture.enrol(&fixture.add(name, &[cell], 0), key, 0).unwrap();
        }
        fixture
    }

    fn add(&self, name: &str, cells: &[CellId], seconds: i64) -> Token {
        let added = self.pkg.add_stations(&[station(name, cells)], "pkg.test:7443", at(seconds));
        Token::parse(added.unwrap().tokens[0].to_file().as_bytes()).unwrap()
    }

    /// Whether it was a repeat, or the refusal's code.
    fn enrol(&self, token: &Token, key: StationKey, seconds: i64) -> Result<bool, &'static str> {
        let outcome = self.pkg.enrol(&token.secret, key, at(seconds)).unwrap();
        outcome.map(|enrolled| enrolled.is_repeat).map_err(|refusal| refusal.code())
    }

    fn grant(&mut self, ask: Ask, seconds: i64) -> Result<Grant, &'static str> {
        let answers = self.pkg.issue_to_stations(&[ask], None, &Policy::default(), at(seconds));
        answers.unwrap().remove(0).map_err(|refusal| refusal.code())
    }

    /// The key's number, or the refusal's code.
    fn fetch(&mut self, ask: Ask, seconds: i64) -> Result<u32, &'static str> {
        self.grant(ask, seconds).map(|grant| grant.name.seq)
    }

    fn count(&self, kind: &str) -> u64 {
        self.pkg
            .store
            .number(&format!("SELECT count(*) FROM records WHERE kind = '{kind}'"))
            .unwrap()
    }

    /// Each cell's entries in the next list.
    fn listed(&self, seconds: i64) -> Vec<(CellId, u32, bool)> {
        let entries = self.pkg.revocations(at(9000), at(seconds)).unwrap().revoked.cells;
        entries.iter().map(|entry| (entry.cell, entry.through_seq, entry.barred)).collect()
    }

    fn restored(&self, list: Option<&RevocationList>, seconds: i64) -> (Self, Vec<String>) {
        let dir = tempfile::tempdir().unwrap();
        let backup = Backup::open(&self.dir.path().join("backup")).unwrap();
        let done = backup.restore(dir.path(), None, list, Actor::default(), at(seconds)).unwrap();
        (Self::open(dir), done.suspended)
    }
}

#[test]
fn a_token_enrols_one_key_within_an_hour() {
    let fixture = Fixture::new();
    let (token, late) = (fixture.add("hill", &[CELL], 0), fixture.add("dock", &[OTHER], 0));
    let pair = ring::signature::Ed25519KeyPair::from_seed_unchecked(&*fixture.pkg.service_seed());
    let public = ring::signature::KeyPair::public_key(&pair.unwrap()).as_ref().to_vec();
    assert_eq!(token.pin, ring::digest::digest(&ring::digest::SHA256, &public).as_ref());
    assert_ne!(public, fixture.pkg.secrets.authority().public().0);

    let mut altered = Token::parse(token.to_file().as_bytes()).unwrap();
    altered.secret.0[31] ^= 1;
    assert_eq!(fixture.enrol(&altered, HILL, 1), Err("token-unknown"));
    assert_eq!(fixture.enrol(&late, DOCK, 3600), Err("token-expired"));
    assert_eq!(fixture.enrol(&token, HILL, 3599), Ok(false));
    assert_eq!(fixture.enrol(&token, HILL, 9000), Ok(true));
    assert_eq!(fixture.enrol(&late, HILL, 5), Err("key-in-use"));
    for key in [THIEF, DOCK] {
        assert_eq!(fixture.enrol(&token, key, 5), Err("token-spent"));
    }
    assert_eq!([fixture.count("enrol"), fixture.count("enrol-refused")], [1, 1]);
    assert_eq!(fixture.problems(), "");

    let secret = hex::encode(*token.secret.0);
    let query = format!("SELECT count(*) FROM records WHERE instr(body, '{secret}')");
    assert_eq!(fixture.pkg.store.number(&query).unwrap(), 0);
}

#[test]
fn a_new_token_voids_the_last_and_ends_the_old_key_when_it_is_spent() {
    let mut fixture = Fixture::with_stations();
    let directory = fixture.pkg.directory(at(0)).unwrap();
    let (first, second) = (fixture.add("hill", &[CELL], 1), fixture.add("hill", &[CELL, SPY], 2));
    assert_eq!(fixture.fetch(ask(HILL, SPY), 3), Ok(1));
    assert_eq!(directory.cells("hill").unwrap(), [CELL, SPY]);
    let next = StationKey([9; 32]);
    assert_eq!(fixture.enrol(&first, next, 4), Err("token-unknown"));
    assert_eq!(fixture.enrol(&second, next, 4), Ok(false));
    assert_eq!(fixture.fetch(ask(HILL, CELL), 5), Err("unknown-station"));
    assert_eq!(
        [HILL, next].map(|key| directory.station(key).unwrap()),
        [None, Some("hill".into())]
    );
    assert_eq!(fixture.problems(), "");
}

#[test]
fn one_batch_answers_many_stations_and_each_only_for_its_own_cells() {
    let mut fixture = Fixture::with_stations();
    let defaults = SignOptions::new(None, Radio::new(7, 368_410), Some(Duration::from_millis(301)));
    let hill = NewStation { name: "hill".into(), cells: vec![Post::new(CELL, defaults)] };
    fixture.pkg.add_stations(&[hill], "pkg.test:7443", at(0)).unwrap();
    let pending = PendingKey::generate(CELL);
    let garbage = |cell| Ask { point: [0xff; 32], ..ask(HILL, cell) };
    let asks = [
        Ask { point: pending.request().point.encode(), ..ask(HILL, CELL) },
        ask(DOCK, OTHER),
        ask(THIEF, CELL),
        ask(DOCK, CELL),
        ask(DOCK, SPY),
        garbage(OTHER),
        garbage(CELL),
    ];
    let lifetime = Some(Duration::from_secs(90));
    let mut answers =
        fixture.pkg.issue_to_stations(&asks, lifetime, &Policy::default(), at(10)).unwrap();
    let codes = answers.iter().map(|answer| answer.as_ref().map_or_else(Refusal::code, |_| "key"));
    assert_eq!(
        codes.collect::<Vec<_>>().join(" "),
        "key key unknown-station not-your-cell not-your-cell not-your-cell bad-request"
    );
    let grant = answers.remove(0).unwrap();
    let response = Issued::Response(std::thread::spawn(|| grant.respond()).join().unwrap());
    let anchor = fixture.pkg.publication(at(99), at(10)).unwrap().anchor;
    let key = pending.complete(&[response], &anchor).unwrap().key;
    assert_eq!(key.expiry(), at(100));
    assert_eq!((key.defaults.radio, key.defaults.window), (defaults.radio, defaults.window));
    assert_eq!(fixture.count("key"), 2);
    assert_eq!(fixture.pkg.store.number("SELECT count(*) FROM requests").unwrap(), 0);
    assert_eq!(fixture.problems(), "");
}

#[test]
fn a_repeated_request_gets_the_same_bytes_until_its_key_ends() {
    let mut fixture = Fixture::with_stations();
    let bytes = |fixture: &mut Fixture, ask, seconds| {
        Issued::Response(fixture.grant(ask, seconds).unwrap().respond()).to_file()
    };
    let first = ask(HILL, CELL);
    let sent = bytes(&mut fixture, first, 0);
    fixture.pkg.rotate(&plan(None), at(1)).unwrap();
    let mut fixture = Fixture::open(fixture.dir);
    assert_eq!(bytes(&mut fixture, first, 599), sent);
    assert_eq!(fixture.count("key"), 1);
    assert_eq!(fixture.fetch(first, 600), Err("request-spent"));
    fixture.pkg.archive(fixture.file("old"), at(700), at(700)).unwrap();
    assert_eq!(fixture.fetch(first, 700), Err("request-spent"));

    let second = ask(HILL, CELL);
    assert_eq!(fixture.fetch(second, 700), Ok(2));
    fixture.pkg.revoke(&[CELL], at(701), None, at(701)).unwrap();
    assert_eq!(fixture.fetch(second, 702), Err("barred"));
    fixture.pkg.reinstate(&[CELL], at(703)).unwrap();
    assert_eq!(fixture.fetch(second, 704), Err("request-spent"));

    let third = ask(HILL, CELL);
    assert_eq!(fixture.fetch(third, 705), Ok(3));
    fixture.pkg.retire(2, at(706), at(706)).unwrap();
    assert_eq!(fixture.fetch(third, 707), Err("request-spent"));
    assert_eq!(fixture.problems(), "");
}

#[test]
fn a_cell_gets_twenty_keys_in_a_lifetime() {
    let mut fixture = Fixture::with_stations();
    let asks: Vec<_> = (0..20).map(|_| ask(HILL, CELL)).collect();
    for (seconds, ask) in (0..).zip(&asks) {
        assert_eq!(fixture.fetch(*ask, 1000 + seconds), Ok(seconds as u32 + 1));
    }
    assert_eq!(fixture.fetch(ask(HILL, CELL), 1599), Err("too-many-keys"));
    assert_eq!(fixture.fetch(asks[19], 1599), Ok(20));
    assert_eq!(fixture.fetch(ask(DOCK, OTHER), 1599), Ok(1));
    assert_eq!(fixture.fetch(ask(HILL, CELL), 1600), Ok(21));
    assert_eq!(fixture.fetch(ask(HILL, CELL), 1600), Err("too-many-keys"));
    // The clock jumps back.
    assert_eq!(fixture.fetch(ask(HILL, CELL), 10), Ok(22));

    // Keys of two hours, renewed every five minutes.
    let policy: Policy = toml::from_str("max-lifetime = '2h'").unwrap();
    for step in 0..26 {
        let (asks, lifetime) = ([ask(DOCK, OTHER)], Some(policy.max_lifetime.0));
        let answers =
            fixture.pkg.issue_to_stations(&asks, lifetime, &policy, at(1700 + 300 * step));
        assert!(answers.unwrap()[0].is_ok(), "{step}");
    }
    assert_eq!(fixture.problems(), "");
}

#[test]
fn removal_ends_access_and_revokes_without_barring() {
    let mut fixture = Fixture::with_stations();
    let other = Pkg::open(fixture.dir.path()).unwrap().unlock(None).unwrap();
    let last = ask(HILL, CELL);
    assert_eq!(fixture.fetch(last, 0), Ok(1));
    let open = fixture.add("hill", &[CELL], 0);
    assert_eq!(other.remove_station("hill", None, at(1)).unwrap(), [CELL]);
    assert_eq!(fixture.fetch(last, 2), Err("unknown-station"));
    assert_eq!(fixture.enrol(&open, THIEF, 2), Err("token-unknown"));
    assert_eq!(fixture.listed(2), [(CELL, 1, false)]);

    let token = fixture.add("hill", &[CELL], 3);
    assert_eq!(fixture.fetch(ask(HILL, CELL), 4), Err("unknown-station"));
    assert_eq!(fixture.enrol(&token, HILL, 4), Err("key-in-use"));
    let next = StationKey([9; 32]);
    assert_eq!(fixture.enrol(&token, next, 4), Ok(false));
    assert_eq!(fixture.fetch(ask(next, CELL), 5), Ok(2));
    assert_eq!(fixture.problems(), "");
}

#[test]
fn a_cell_moves_only_if_its_station_gives_it_up() {
    let mut fixture = Fixture::with_stations();
    assert_eq!(fixture.fetch(ask(HILL, CELL), 0), Ok(1));
    let add = |new: &[NewStation]| fixture.pkg.add_stations(new, "pkg.test:7443", at(1));
    for new in
        [&[station("dock", &[CELL])][..], &[station("dock", &[CELL]), station("hill", &[CELL])]]
    {
        assert!(matches!(add(new), Err(Failure::Refused(Refusal::CellHasStation { .. }))));
    }
    let added = add(&[station("dock", &[CELL, OTHER]), station("hill", &[SPY])]).unwrap();
    assert_eq!(added.dropped, [(CELL, "hill".into())]);
    assert_eq!(fixture.listed(2), [(CELL, 1, false)]);
    assert_eq!(fixture.fetch(ask(HILL, CELL), 2), Err("not-your-cell"));
    assert_eq!(fixture.fetch(ask(DOCK, CELL), 2), Ok(2));
    assert_eq!(fixture.problems(), "");
}

#[test]
fn a_restore_revives_no_removed_station_and_no_open_token() {
    // With no key yet, with a key, and with all its keys on the list already.
    for steps in 0..3 {
        let mut fixture = Fixture::with_stations();
        if steps > 0 {
            fixture.fetch(ask(HILL, CELL), 0).unwrap();
        }
        if steps > 1 {
            fixture.pkg.revoke(&[CELL], at(1), None, at(1)).unwrap();
            fixture.pkg.reinstate(&[CELL], at(1)).unwrap();
        }
        let open = fixture.add("park", &[SPY], 1);
        fixture.backup("backup");
        fixture.pkg.remove_station("hill", None, at(2)).unwrap();
        let list = fixture.pkg.revocations(at(99), at(3)).unwrap();
        assert!(fixture.issue(3).seq > list.revoked.cells.last().unwrap().through_seq);
        assert_eq!(fixture.problems(), "");

        let (mut restored, suspended) = fixture.restored(Some(&list), 4);
        assert_eq!(suspended, ["hill"]);
        assert_eq!(restored.pkg.service_pin(), open.pin);
        assert_eq!(restored.fetch(ask(HILL, CELL), 5), Err("unknown-station"));
        assert!(restored.fetch(ask(DOCK, OTHER), 5).unwrap() > 10_000_000);
        assert_eq!(restored.enrol(&open, THIEF, 5), Err("token-unknown"));
        let next = StationKey([9; 32]);
        restored.enrol(&restored.add("hill", &[CELL], 6), next, 6).unwrap();
        assert!(restored.fetch(ask(next, CELL), 7).is_ok());
        assert_eq!(restored.problems(), "");

        let (mut restored, suspended) = fixture.restored(None, 4);
        assert_eq!(suspended, ["dock", "hill", "park"]);
        assert_eq!(restored.fetch(ask(DOCK, OTHER), 5), Err("unknown-station"));
        assert_eq!(restored.problems(), "");
    }
}

#[test]
fn an_edited_table_gives_no_key_and_fails_the_check() {
    for sql in [
        "REPLACE INTO stations SELECT * FROM old_stations; REPLACE INTO posts SELECT * FROM old_posts",
        "UPDATE stations SET body = replace(body, 'removed', 'enrolled')",
        "DELETE FROM stations WHERE name = 'hill'; UPDATE stations SET key = unhex(printf('%.64c', '0'))",
        "UPDATE stations SET key = NULL; UPDATE stations SET key = \
         (SELECT key FROM old_stations WHERE name = 'hill') WHERE name = 'dock'",
        "UPDATE posts SET cell = 0x19b0",
        "REPLACE INTO posts SELECT * FROM old_posts",
        "UPDATE posts SET station = 'hill'",
        "UPDATE cells SET latest = NULL",
    ] {
        let mut fixture = Fixture::with_stations();
        fixture.fetch(ask(HILL, CELL), 0).unwrap();
        let copy = "CREATE TABLE old_stations AS SELECT * FROM stations;
                    CREATE TABLE old_posts AS SELECT * FROM posts";
        fixture.pkg.store.db.execute_batch(copy).unwrap();
        fixture.pkg.remove_station("hill", None, at(1)).unwrap();
        let mut fixture = fixture.tampered(sql);
        assert!(fixture.problems().contains("not what the records add up to"), "{sql}");
        for ask in [ask(HILL, CELL), ask(HILL, OTHER), ask(DOCK, CELL)] {
            let answers = fixture.pkg.issue_to_stations(&[ask], None, &Policy::default(), at(2));
            assert!(!answers.is_ok_and(|answers| answers[0].is_ok()), "{sql}");
        }
    }
}

#[test]
fn the_edition_changes_with_what_is_published_and_nothing_else() {
    let mut fixture = Fixture::with_stations();
    let directory = fixture.pkg.directory(at(0)).unwrap();
    let other = Pkg::open(fixture.dir.path()).unwrap().unlock(None).unwrap();
    let changes: [&dyn Fn(); 6] = [
        &|| _ = other.revoke(&[SPY], at(0), None, at(0)).unwrap(),
        &|| other.reinstate(&[SPY], at(0)).unwrap(),
        &|| _ = other.remove_station("dock", None, at(0)).unwrap(),
        &|| _ = other.rotate(&plan(None), at(0)).unwrap(),
        &|| _ = other.retire(1, at(0), at(0)).unwrap(),
        &|| _ = other.revocations(at(99), at(0)).unwrap(),
    ];
    for change in changes {
        let published = fixture.pkg.publication(at(99), at(0)).unwrap().edition;
        fixture.fetch(ask(HILL, CELL), 0).unwrap();
        assert_eq!(directory.edition().unwrap(), published);
        change();
        assert_ne!(directory.edition().unwrap(), published);
    }
    let Publication { anchor, list, .. } = fixture.pkg.publication(at(99), at(0)).unwrap();
    assert_eq!(anchor.to_binary(), fixture.pkg.store.anchor(store::ANCHOR).unwrap().to_binary());
    assert_eq!((list.number, list.revoked.count()), (8, 3));
}

#[test]
fn a_cell_is_late_before_its_key_expires() {
    let mut fixture = Fixture::with_stations();
    fixture.fetch(ask(HILL, CELL), 0).unwrap();
    fixture.order(Order::new(SPY), 0).unwrap();
    let cells = Pkg::open(fixture.dir.path()).unwrap().cells().unwrap();
    let health = |seconds| Vec::from_iter(cells.iter().map(|it| it.health(at(seconds), |_| false)));
    use Health::*;
    assert!(health(450) == [Valid, NoKey, Valid]);
    assert!(health(451) == [Late, NoKey, Valid]);
    assert!(health(600) == [Expired, NoKey, Expired]);
    assert!(cells[0].health(at(1), |key_id| key_id == 1) == Revoked);

    // A station is to replace a revoked key. A barred cell is to get none.
    fixture.pkg.revoke(&[CELL, SPY], at(1), None, at(1)).unwrap();
    fixture.pkg.reinstate(&[CELL], at(1)).unwrap();
    let cells = Pkg::open(fixture.dir.path()).unwrap().cells().unwrap();
    let stopped = |seconds| Vec::from_iter(cells.iter().map(|it| it.has_stopped(at(seconds))));
    assert_eq!([stopped(450), stopped(600)], [[false; 3], [true, false, false]]);
}

#[test]
fn the_stations_of_the_stored_sample_go_on() {
    let samples = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/v2/");
    let read = |name: &str| std::fs::read(format!("{samples}{name}")).unwrap();
    let dir = tempfile::tempdir().unwrap();
    std::fs::write(dir.path().join("ledger.sqlite"), read("pkg/ledger.sqlite")).unwrap();
    let mut fixture = Fixture::open(dir);
    let point = fgauth_core::sib1::keyfile::KeyRequest::parse(&read("cell.request")).unwrap().point;
    let repeat = fixture.grant(Ask { station: HILL, cell: CELL, point: point.encode() }, 800);
    assert_eq!(
        Issued::Response(repeat.unwrap().respond()).to_file().as_bytes(),
        read("cell.response")
    );
    assert_eq!(fixture.fetch(ask(HILL, CELL), 800), Ok(3));
    assert_eq!(fixture.fetch(ask(DOCK, OTHER), 800), Err("unknown-station"));
    let token = Token::parse(&read("park.token")).unwrap();
    assert_eq!(token.pin, fixture.pkg.service_pin());
    assert_eq!(fixture.enrol(&token, THIEF, 800), Ok(false));
}
