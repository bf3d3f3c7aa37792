//! Known answers, outside decoders, and the properties that signing and verifying must have.

use std::io::Write;
use std::process::Stdio;
use std::sync::LazyLock;
use std::time::Duration;

use proptest::prelude::*;

use super::block::{Content, KeyName};
use super::decoder::Decoder;
use super::trust::{AuthorityKey, PkgKey};
use super::*;
use crate::e2ibs::{MasterKey, Shape};
use crate::nr::{Arrival, CellId, Mib, Plmn, Radio, Sender};
use crate::{Timestamp, shared};

static MASTER: LazyLock<MasterKey> =
    LazyLock::new(|| MasterKey::from_secret(&[9; 32], Shape::default()));
const NOW: Timestamp = Timestamp::from_secs(1_767_225_600);
const CELL: CellId = CellId::from_low_bits(0x19b0);
const HOME: Plmn = Plmn { mcc: 1, mnc: 1, long_mnc: false };
const OTHER: Plmn = Plmn { mcc: 999, mnc: 70, long_mnc: false };

fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

fn anchor(plmn: Plmn) -> Anchor {
    let key = PkgKey {
        id: 1,
        activation: NOW,
        expiry: NOW + secs(86_400),
        retired: None,
        params: MASTER.params().clone(),
    };
    Anchor::sign(&AuthorityKey::from_seed([7; 32].into()), vec![plmn], vec![key])
}

fn trust(plmn: Plmn) -> Trust {
    Trust::builder().trust(&anchor(plmn).to_binary()).unwrap().build().unwrap()
}

fn key_of(master: &MasterKey, plmn: Plmn, name: KeyName) -> CellKey {
    let issuer = Issuer {
        fingerprint: AuthorityKey::from_seed([7; 32].into()).public().fingerprint(),
        plmns: vec![plmn],
    };
    CellKey {
        name,
        issuer: issuer.into(),
        defaults: SignOptions::default(),
        secret: master.extract(&name.encode()),
    }
}

fn key(plmn: Plmn, cell: CellId, seq: u32) -> CellKey {
    key_of(&MASTER, plmn, KeyName { key_id: 1, cell, expiry: NOW.secs() as u32 + 600, seq })
}

fn entry(plmn: Plmn, cell: CellId) -> Entry {
    Entry::new(vec![plmn], Some(7), cell)
}

fn message(cell: CellId) -> Vec<u8> {
    sample::sample(&[entry(HOME, cell)], 3)
}

fn verifier(trust: &Trust) -> Verifier {
    Verifier::new(trust.clone(), &VerifyOptions::default())
}

impl Verifier {
    fn hears(&mut self, message: &[u8], sender: Sender, time: Timestamp) -> Judgement {
        let batch = self.checker().check(&mut Default::default(), &[message]);
        self.judge(batch.get(0), Arrival { interface: 0, sender, time })
    }

    fn says(&mut self, message: &[u8], at: Timestamp) -> Verdict {
        self.verify(message, None, None, at).verdict()
    }
}

#[test]
fn signed_messages_are_the_known_answers() {
    let Some(vectors) = shared::json("vectors/sib1-auth.json") else { return };
    let bytes = |value: &serde_json::Value| hex::decode(value.as_str().unwrap()).unwrap();
    let mut seen = 0;
    for pkg in vectors["pkgs"].as_array().unwrap() {
        let shape =
            Shape::new(pkg["t"].as_u64().unwrap() as u32, pkg["k"].as_u64().unwrap() as u32)
                .unwrap();
        let master = MasterKey::from_secret(&bytes(&pkg["msk"]).try_into().unwrap(), shape);
        for known in pkg["messages"].as_array().unwrap() {
            let (unsigned, signed) = (bytes(&known["unsigned"]), bytes(&known["signed"]));
            let (sib1, with_block) =
                (Sib1::decode(&unsigned).unwrap(), Sib1::decode(&signed).unwrap());
            let Content::Block(block) = with_block.content(&signed) else { panic!("no block") };
            assert_eq!(block.header.key.encode()[..], bytes(&known["U"]));
            assert_eq!(with_block.without_block(&signed), unsigned);

            let number = |name: &str| known[name].as_u64();
            let options = SignOptions {
                mib: known["mib"].as_str().map(|mib| mib.parse().unwrap()),
                radio: number("pci")
                    .zip(number("arfcn"))
                    .map(|(pci, arfcn)| Radio::new(pci as u16, arfcn as u32).unwrap()),
                window: number("window_ms").map(Duration::from_millis),
            };
            let key = key_of(&master, sib1.entries()[0].plmns[0], block.header.key);
            let draft = key
                .draft(
                    &sib1,
                    &unsigned,
                    Timestamp::from_unix_millis(number("signed_unix_ms").unwrap() as i64),
                    &options,
                )
                .unwrap();
            assert_eq!(
                [&draft.signed_bytes()[..62], &block.signature].concat(),
                bytes(&known["block"])
            );
            assert_eq!(draft.seal(|bytes| key.secret.sign_with_aux(bytes, &[0; 32]))[..], signed);
            seen += 1;
        }
    }
    assert_eq!(seen, 19);
}

/// A row of the tables of real and generated messages, with its signed form if it can have one.
struct Row {
    /// Its place in the generated table, from 1.
    generated: Option<usize>,
    unsigned: Vec<u8>,
    signed: Option<Vec<u8>>,
}

/// Checks each row's decoding, and signs and verifies it for its first network.
fn rows() -> Option<Vec<Row>> {
    let real = shared::table("vectors/sib1-real.tsv")?.into_iter().map(|row| (None, row));
    let generated = (1..).map(Some).zip(shared::table("vectors/sib1-generated.tsv")?);
    let check = |(generated, row): (Option<usize>, std::collections::BTreeMap<String, String>)| {
        let unsigned = hex::decode(&row["hex"]).unwrap();
        let sib1 = Sib1::decode(&unsigned).unwrap();
        let describe = |entry: &Entry| {
            let tac = entry.tac.map_or("-".into(), |tac| format!("{tac:06x}"));
            format!("{}/{tac}/{:09x}", crate::text::joined(&entry.plmns, ","), entry.cell.value())
        };
        assert_eq!(crate::text::joined(sib1.entries().iter().map(describe), ";"), row["entries"]);
        assert_eq!(
            [sib1.length, sib1.field_bit].map(|number| number.to_string()),
            [&*row["length"], &*row["field_bit"]]
        );
        let padded = Sib1::decode(&[&unsigned[..], &[0; 3]].concat()).unwrap();
        assert_eq!(padded.length, sib1.length + if sib1.notes.open_ended { 3 } else { 0 });

        let (plmn, cell) = (sib1.entries()[0].plmns[0], sib1.entries()[0].cell);
        let signed = match key(plmn, cell, 1).sign(&unsigned, NOW, &SignOptions::default()) {
            Ok(signed) => signed,
            Err(SignError::TooLong(length)) if length > 261 && length == unsigned.len() => {
                return Row { generated, unsigned, signed: None };
            }
            Err(SignError::CellMismatch(other))
                if sib1.cells_in(&[plmn]).any(|named| named == other && other != cell) =>
            {
                return Row { generated, unsigned, signed: None };
            }
            Err(refusal) => panic!("{refusal}"),
        };
        let (mut trust, shared_cell) =
            (trust(plmn), sib1.networks.plmns().any(|other| other != plmn));
        assert!(signed.len() == unsigned.len() + 111 && signed.len() <= 372);
        assert_eq!(
            verify(&signed, &trust, NOW).err().map(|rejection| rejection.verdict()),
            shared_cell.then_some(Verdict::UnvouchedPlmn)
        );
        trust.subscribe_to(plmn);
        assert_eq!(verifier(&trust).says(&signed, NOW), Verdict::Valid);
        Row { generated, unsigned, signed: Some(signed) }
    };
    Some(real.chain(generated).map(check).collect())
}

static ROWS: LazyLock<Option<Vec<Row>>> = LazyLock::new(rows);

fn signed_rows() -> Option<Vec<(&'static Row, &'static [u8])>> {
    let rows = shared::require("the tables of messages", ROWS.as_ref())?;
    Some(rows.iter().filter_map(|row| Some((row, row.signed.as_deref()?))).collect())
}

fn output_of(command: &mut std::process::Command, input: Vec<u8>) -> String {
    String::from_utf8(bytes_of(command, input)).unwrap()
}

fn bytes_of(command: &mut std::process::Command, input: Vec<u8>) -> Vec<u8> {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stdin = child.stdin.take().unwrap();
    std::thread::spawn(move || stdin.write_all(&input));
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

#[test]
fn every_real_and_generated_message_decodes_and_signs_if_it_fits() {
    let Some(signed) = signed_rows() else { return };
    assert_eq!(ROWS.as_ref().unwrap().len(), 317);
    assert_eq!(signed.iter().filter(|(row, _)| row.generated.is_none()).count(), 17);
    assert!(signed.len() > 150, "{}", signed.len());
}

#[test]
fn pycrate_finds_the_block_and_no_other_change() {
    let Some((rows, mut python)) =
        signed_rows().zip(shared::tool("python3", &["-c", "import pycrate_asn1dir"]))
    else {
        return;
    };
    let input: String = rows
        .iter()
        .map(|(row, signed)| format!("{} {}\n", hex::encode(&row.unsigned), hex::encode(signed)))
        .collect();
    let output = output_of(
        python.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/judges/pycrate_sib1.py")),
        input.into(),
    );
    let block = |(_, signed): &(&Row, &[u8])| {
        let Content::Block(block) = Sib1::decode(signed).unwrap().content(signed) else {
            panic!("no block")
        };
        hex::encode([&block.header.encode()[..], &block.signature].concat())
    };
    assert_eq!(output.lines().collect::<Vec<_>>(), rows.iter().map(block).collect::<Vec<_>>());
}

#[test]
fn pycrate_finds_the_same_non_public_networks() {
    let Some(rows) = shared::require("the tables of messages", ROWS.as_ref()) else { return };
    let Some(mut python) = shared::tool("python3", &["-c", "import pycrate_asn1dir"]) else {
        return;
    };
    let ours = [npn(OTHER, NpnId::Nid(0xfed_cba9_8765), CELL), npn(HOME, NpnId::Cag(7), CELL)];
    let made = sample::with_npn(&[entry(HOME, CELL)], &ours, 3);
    assert_eq!(Sib1::decode(&made).unwrap().networks.npn, ours);
    let messages: Vec<_> = rows.iter().map(|row| &row.unsigned).chain([&made]).collect();
    let describe = |&Npn { plmn, id, tac, cell, reserved }: &Npn| {
        format!("{plmn}/{id:?}/{tac}/{}/{reserved}", cell.value())
    };
    let listed = |message: &&Vec<u8>| {
        crate::text::joined(Sib1::decode(message).unwrap().networks.npn.iter().map(describe), " ")
    };
    let listed: Vec<_> = messages.iter().map(listed).collect();
    assert!(listed.iter().filter(|line| !line.is_empty()).count() > 10);
    let input = crate::text::joined(messages.iter().map(hex::encode), "\n");
    python.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/judges/pycrate_npn.py"));
    assert_eq!(output_of(&mut python, input.into()).lines().collect::<Vec<_>>(), listed);
}

fn npn(plmn: Plmn, id: NpnId, cell: CellId) -> Npn {
    Npn { plmn, id, tac: 9, cell, reserved: false }
}

#[test]
fn a_signer_goes_by_non_public_networks_too() {
    let (other_cell, options) = (CellId::from_low_bits(0xabc), SignOptions::default());
    let naming =
        |plmn| sample::with_npn(&[entry(HOME, CELL)], &[npn(plmn, NpnId::Nid(1), other_cell)], 3);
    let refusal = key(HOME, CELL, 1).sign(&naming(HOME), NOW, &options).unwrap_err();
    assert!(matches!(refusal, SignError::CellMismatch(cell) if cell == other_cell));

    let signed = key(OTHER, other_cell, 1).sign(&naming(OTHER), NOW, &options).unwrap();
    let mut trust = trust(OTHER);
    assert_eq!(verifier(&trust).verify(&signed, None, None, NOW).unvouched(), [HOME]);
    trust.subscribe_to(OTHER);
    assert_eq!(verify(&signed, &trust, NOW).unwrap().cell(), other_cell);
}

#[test]
fn tshark_finds_the_block_and_no_other_change() {
    let Some((mut rows, mut tshark)) = signed_rows().zip(shared::tool("tshark", &["--version"]))
    else {
        return;
    };
    // tshark 4.0 cannot read these, signed or not.
    rows.retain(|(row, _)| {
        ![86, 156, 222, 229, 255, 257, 276].contains(&row.generated.unwrap_or(0))
    });
    let Some(mut text2pcap) = shared::tool("text2pcap", &["--version"]) else { return };
    let mut dump = String::new();
    for message in rows.iter().flat_map(|(row, signed)| [&row.unsigned[..], signed]) {
        dump += &format!("0000 {}\n", crate::text::joined(message.chunks(1).map(hex::encode), " "));
    }
    let capture =
        bytes_of(text2pcap.args(["-q", "-P", "nr-rrc.bcch.dl.sch", "-", "-"]), dump.into());
    let output = output_of(tshark.args(["-r", "-", "-V", "-O", "nr-rrc"]), capture);
    let frames: Vec<Vec<_>> = output
        .trim_end()
        .split("\n\n")
        .map(|frame| frame.lines().filter(|line| line.starts_with(' ')).collect())
        .collect();
    assert_eq!(frames.len(), 2 * rows.len());
    for [unsigned, signed] in frames.as_chunks().0 {
        let (block, rest): (Vec<&str>, Vec<&str>) =
            signed.iter().partition(|line| line.trim().starts_with("lateNonCriticalExtension: e1"));
        assert_eq!((block.len(), &rest), (1, unsigned));
        assert!(!rest.concat().contains("Malformed"));
    }
}

fn any_entry() -> impl Strategy<Value = Entry> {
    (prop::option::of(0..1u32 << 24), any::<bool>(), 1..4usize).prop_map(
        |(tac, reserved, count)| Entry { reserved, ..Entry::new(vec![HOME; count], tac, CELL) },
    )
}

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(seeded(8))]

    /// Entries of different sizes put the block at different bit offsets.
    #[test]
    fn no_signed_bit_can_be_flipped(entries in prop::collection::vec(any_entry(), 1..4), padding in prop::collection::vec(any::<u8>(), 0..3)) {
        let unsigned = sample::sample(&entries, 78);
        let options = SignOptions { mib: Mib::new([0, 6, 6]), radio: Radio::new(1, 2), window: None };
        let signed = key(HOME, CELL, 1).sign(&[&unsigned[..], &padding].concat(), NOW, &options).unwrap();
        let trust = trust(HOME);
        // One judge throughout, so that nothing that it remembers lets a flip through either.
        let mut judge = verifier(&trust);
        for bit in 0..8 * signed.len() {
            let mut flipped = signed.clone();
            flipped[bit / 8] ^= 0x80 >> (bit % 8);
            prop_assert_eq!(judge.says(&signed, NOW), Verdict::Valid);
            prop_assert_eq!(judge.says(&flipped, NOW) == Verdict::Valid, bit >= 8 * (unsigned.len() + 111), "bit {}", bit);
        }
    }
}

#[test]
fn damaged_messages_decode_the_same_with_and_without_memory() {
    let Some(rows) = signed_rows() else { return };
    let (mut random, mut decoder) = (fastrand::Rng::with_seed(2), Decoder::default());
    for (_, signed) in rows {
        for _ in 0..30 {
            decoder.decode(signed).unwrap();
            let mut damaged = signed.to_vec();
            let field = Sib1::decode(signed).unwrap().field_bit;
            let bit = [
                random.usize(..8 * signed.len()),
                field + random.usize(..30),
                field + 880 + random.usize(..16),
            ][random.usize(..3)];
            damaged[(bit / 8).min(signed.len() - 1)] ^= 0x80 >> (bit % 8);
            damaged.truncate(if random.u8(..8) == 0 {
                random.usize(..signed.len())
            } else {
                signed.len()
            });
            let (remembered, fresh) = (decoder.decode(&damaged), Sib1::decode(&damaged));
            assert_eq!(format!("{remembered:?}"), format!("{fresh:?}"));
            fresh.map(|sib1| (sib1.content(&damaged), sib1.without_block(&damaged))).ok();
        }
    }
}

#[test]
fn signing_again_replaces_the_block_and_a_foreign_field_is_refused() {
    let (unsigned, options) = (message(CELL), SignOptions::default());
    let first = key(HOME, CELL, 1).sign(&unsigned, NOW, &options).unwrap();
    let second = key(HOME, CELL, 2).precompute().sign(&first, NOW, &options).unwrap();
    assert_eq!((second.len(), verify(&second, &trust(HOME), NOW).unwrap().seq()), (first.len(), 2));

    let bit = Sib1::decode(&first).unwrap().field_bit + 8;
    let mut foreign = first;
    foreign[bit / 8] ^= 0x80 >> (bit % 8);
    assert!(matches!(
        key(HOME, CELL, 1).sign(&foreign, NOW, &options),
        Err(SignError::ForeignExtension)
    ));
}

#[test]
fn a_key_signs_only_where_the_whole_window_fits_its_life() {
    let (key, message) = (key(HOME, CELL, 1), message(CELL));
    let signs = |before: Duration| {
        key.sign(&message, key.expiry() - before, &SignOptions::default()).is_ok()
    };
    assert_eq!(
        [199, 200, u64::from(u32::MAX), 1 << 32].map(|millis| signs(Duration::from_millis(millis))),
        [false, true, true, false]
    );
}

#[test]
fn a_victims_cell_beside_the_signers_own_is_never_valid_for_the_victim() {
    let victim = CellId::from_low_bits(0x777);
    let both = sample::sample(&[entry(HOME, victim), entry(OTHER, CELL)], 3);
    let signed = key(OTHER, CELL, 1).sign(&both, NOW, &SignOptions::default()).unwrap();
    let mut trust = trust(OTHER);
    assert_eq!(verifier(&trust).hears(&signed, Sender::Flow(0), NOW).unvouched(), [HOME]);
    assert_eq!(verifier(&trust).says(&signed, NOW), Verdict::UnvouchedPlmn);
    trust.subscribe_to(HOME);
    assert_eq!(verifier(&trust).says(&signed, NOW), Verdict::UnknownPkg);

    // A stolen key of the same network, in a signer that skips the checks.
    let mut stolen = key(HOME, CELL, 1)
        .draft(&Sib1::decode(&message(CELL)).unwrap(), &message(CELL), NOW, &SignOptions::default())
        .unwrap();
    let both = sample::sample(&[entry(HOME, CELL), entry(HOME, victim)], 3);
    stolen.header.length = both.len() as u16;
    stolen.unsigned = block::Unsigned::of(&Sib1::decode(&both).unwrap(), &both);
    let forged = stolen.seal(|bytes| key(HOME, CELL, 1).secret.sign(bytes));
    assert_eq!(
        verify(&forged, &self::trust(HOME), NOW).unwrap_err().verdict(),
        Verdict::CellMismatch
    );
}

#[test]
fn a_pkg_key_bounds_both_the_time_and_the_keys_life() {
    let (trust, end) = (trust(HOME), NOW + secs(86_400));
    let verdict = |expiry: Timestamp, at: Timestamp| {
        let key = key_of(
            &MASTER,
            HOME,
            KeyName { key_id: 1, cell: CELL, expiry: expiry.secs() as u32, seq: 1 },
        );
        verifier(&trust).says(&key.sign(&message(CELL), NOW, &SignOptions::default()).unwrap(), at)
    };
    assert_eq!(
        [verdict(end, NOW), verdict(end + secs(1), NOW), verdict(end, end + secs(1))],
        [Verdict::Valid, Verdict::PkgExpired, Verdict::PkgExpired]
    );
}

#[test]
fn mibs_pair_by_sender_and_a_guess_raises_no_alarm() {
    let (trust, ours, theirs) =
        (trust(HOME), Mib::new([0, 6, 6]).unwrap(), Mib::new([0, 6, 2]).unwrap());
    let signed = |at| {
        key(HOME, CELL, 1)
            .sign(&message(CELL), at, &SignOptions { mib: Some(ours), ..SignOptions::default() })
            .unwrap()
    };
    let (flow, token) = (Sender::Flow(1), Sender::Token(1));
    let mut judge = verifier(&trust);
    let mut after = |mibs: &[Mib], other_cell: bool, sender, seconds| {
        let at = NOW + secs(seconds);
        mibs.iter()
            .for_each(|mib| judge.hear_mib(*mib, Arrival { interface: 0, sender, time: at }));
        other_cell.then(|| judge.hears(&message(CellId::from_low_bits(5)), sender, at));
        judge.hears(&signed(at), sender, at).mib()
    };
    assert_eq!(after(&[ours, theirs], false, flow, 0), Coverage::Matched);
    assert_eq!(after(&[ours, theirs], false, token, 0), Coverage::Mismatch);
    assert_eq!(after(&[], false, Sender::Token(2), 0), Coverage::NotCaptured);
    assert_eq!(after(&[], false, flow, 30), Coverage::Mismatch);
    assert_eq!(after(&[], false, flow, 31), Coverage::NotCaptured);
    assert_eq!(after(&[theirs], true, flow, 40), Coverage::NotCaptured);
    assert_eq!(after(&[theirs], false, flow, 71), Coverage::Mismatch);
}

#[test]
fn an_earlier_mib_counts_only_if_it_was_current_at_the_signing_time_or_later() {
    let [ours, altered] = [6, 2].map(|last| Mib::new([0, 6, last]).unwrap());
    let at = |millis| NOW + Duration::from_millis(millis);
    let arrival =
        |interface, millis| Arrival { interface, sender: Sender::Flow(1), time: at(millis) };
    let options = SignOptions { mib: Some(ours), ..SignOptions::default() };
    let signed = key(HOME, CELL, 1).sign(&message(CELL), at(100), &options).unwrap();
    for (interface, altered_at, expected) in
        [(0, 100, Coverage::Mismatch), (0, 101, Coverage::Matched), (1, 50, Coverage::Matched)]
    {
        let mut judge = verifier(&trust(HOME));
        judge.hear_mib(ours, arrival(0, 0));
        judge.hear_mib(altered, arrival(interface, altered_at));
        judge.hear_mib(altered, arrival(interface, 110));
        assert_eq!(judge.hears(&signed, Sender::Flow(1), at(120)).mib(), expected);
    }
}

#[test]
fn a_key_is_superseded_only_on_the_interface_that_heard_the_newer() {
    let mut judge = verifier(&trust(HOME));
    let verdicts = [(0, 2, 0), (1, 1, 61), (0, 1, 61)].map(|(interface, seq, seconds)| {
        let time = NOW + secs(seconds);
        let signed = key(HOME, CELL, seq).sign(&message(CELL), time, &Default::default()).unwrap();
        let batch = judge.checker().check(&mut Default::default(), &[&signed]);
        judge.judge(batch.get(0), Arrival { interface, sender: Sender::Flow(0), time }).verdict()
    });
    assert_eq!(verdicts, [Verdict::Valid, Verdict::Valid, Verdict::Superseded]);
}

#[test]
fn a_frame_passes_only_if_every_verdict_that_applies_is_allowed() {
    use Verdict::*;
    let options = SignOptions { radio: Radio::new(1, 2), ..SignOptions::default() };
    let signed = key(HOME, CELL, 1).sign(&message(CELL), NOW, &options).unwrap();
    let networks = Sib1::decode(&signed).unwrap().networks;
    let outcome = |allow: &[Verdict], pci, late, max_window| {
        let options = VerifyOptions { max_window, ..VerifyOptions::default() };
        let mut judge = Verifier::new(trust(HOME), &options);
        let judgement = judge.verify(&signed, None, Radio::new(pci, 2), NOW + secs(late));
        let policy = verifier::Policy { allow: allow.into(), ..Default::default() };
        let outcome = policy.apply(&networks, judgement).unwrap();
        (outcome.judgement.verdict(), outcome.passed)
    };
    assert_eq!(outcome(&[Stale], 1, 2, None), (Stale, true));
    assert_eq!(outcome(&[Stale], 9, 2, None), (RadioMismatch, false));
    assert_eq!(outcome(&[Stale, RadioMismatch], 9, 2, None), (Stale, true));
    assert_eq!(outcome(&[Stale], 1, 2, Some(Duration::ZERO)), (LongWindow, false));
    assert_eq!(outcome(&[Stale], 1, 700, None), (KeyExpired, false));
    assert_eq!(outcome(&[KeyExpired], 1, 700, None), (KeyExpired, true));
    assert_eq!(outcome(&[KeyExpired], 1, 2, None), (Stale, false));
    assert_eq!(outcome(&[KeyExpired], 9, 700, None), (RadioMismatch, false));
    assert_eq!(outcome(&[KeyExpired], 1, 90_000, None), (PkgExpired, false));
    assert!(LongWindow < Valid && Valid as u8 == 14);
}

#[test]
fn a_batch_keeps_its_trust_and_no_signature_is_remembered_past_it() {
    let signed = key(HOME, CELL, 1).sign(&message(CELL), NOW, &SignOptions::default()).unwrap();
    let (mut judge, mut memory) = (verifier(&trust(HOME)), Default::default());
    let before = judge.checker().check(&mut memory, &[&signed]);
    judge.replace_trust(trust(OTHER)).unwrap();
    let after = judge.checker().check(&mut memory, &[&signed]);
    let arrival = Arrival { interface: 0, sender: Sender::Flow(0), time: NOW };
    let verdicts = [before, after].map(|batch| judge.judge(batch.get(0), arrival).verdict());
    assert_eq!(verdicts, [Verdict::Valid, Verdict::UnknownPkg]);
}

#[test]
fn a_long_list_reads_whole_and_an_error_in_it_names_its_line() {
    use super::trust::{RetiredKey, RevocationList, Revoked, RevokedCell};
    let entry = |n| RevokedCell {
        cell: CellId::from_low_bits(n),
        through_seq: 1,
        since: NOW,
        barred: false,
    };
    let keys = vec![RetiredKey { key_id: 9, since: NOW }];
    let revoked =
        Revoked { cells: (0..2500).rev().map(entry).collect(), keys, ..Revoked::default() };
    let text = RevocationList::sign(
        &AuthorityKey::from_seed([7; 32].into()),
        1,
        NOW,
        NOW,
        revoked.clone(),
    )
    .to_text();
    assert_eq!(
        RevocationList::parse(text.replace('\n', "\r\n").as_bytes()).unwrap().revoked,
        revoked
    );

    let line = 1 + text.lines().position(|line| line.contains("0x000000005")).unwrap();
    let error = RevocationList::parse(text.replace("0x000000005", "five").as_bytes()).unwrap_err();
    assert!(error.message.starts_with(&format!("line {line}: `five`")), "{error}");
    let endless = RevocationList::parse(&b"\n[[".repeat(4_000_001)).unwrap_err();
    assert!(endless.message.contains("over the limit of 4000000 entries"));
}

#[test]
fn a_flood_does_not_push_out_what_good_signatures_established() {
    let trust = trust(HOME);
    let mut judge = Verifier::new(trust, &VerifyOptions { memory: Some(0), ..Default::default() });
    let signed =
        |seq, at| key(HOME, CELL, seq).sign(&message(CELL), at, &SignOptions::default()).unwrap();
    // More keys than are kept for a cell.
    for seq in 2..30 {
        assert_eq!(
            judge.says(&signed(seq, NOW + secs(seq.into())), NOW + secs(seq.into())),
            Verdict::Valid
        );
    }
    // A small verifier follows 16 cells.
    let mut forged = signed(99, NOW);
    let cell_byte = Sib1::decode(&forged).unwrap().field_bit / 8 + 6;
    for number in 1..=255 {
        forged[cell_byte] = forged[cell_byte].wrapping_add(1);
        let judgement = judge.hears(&forged, Sender::Token(number), NOW);
        assert_eq!(judgement.verdict(), Verdict::BadSignature);
    }
    let [soon, later] = [62, 63].map(|seconds| NOW + secs(seconds));
    assert_eq!(
        [judge.says(&signed(1, soon), soon), judge.says(&signed(1, later), later)],
        [Verdict::Valid, Verdict::Superseded]
    );
}

#[test]
fn no_byte_of_an_anchor_can_be_changed() {
    let anchor = anchor(HOME);
    let (binary, text) = (anchor.to_binary(), anchor.to_text());
    assert_eq!(Anchor::parse(text.replace('\n', "\r\n").as_bytes()).unwrap().to_binary(), binary);
    for at in (0..120).chain(binary.len() - 70..binary.len()) {
        let mut changed = binary.clone();
        changed[at] ^= 1;
        assert!(
            Anchor::parse(&changed).is_err() && Anchor::parse(&binary[..at]).is_err(),
            "byte {at}"
        );
    }
    for (from, to) in [
        ("001-01", "001-001"),
        ("key-id = 1", "key-id = 2"),
        ("2026-01-02", "2036-01-02"),
        ("k = 18", "k = 19"),
        (&anchor.fingerprint().to_string()[..9], "0000:0000"),
    ] {
        assert!(
            Anchor::parse(text.replace(from, to).as_bytes())
                .unwrap_err()
                .message
                .contains("forged"),
            "{from}"
        );
    }
}
