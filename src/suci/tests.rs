//! Known answers with their intermediate values, and properties of the forms and the key files.

use proptest::prelude::*;
use serde_json::Value;

use super::card::CalcInfo;
use super::keys::Coins;
use super::tlv::join;
use super::*;
use crate::shared;

const FORMS: [Form; 3] = [Form::Sbi, Form::Nas, Form::Nai];

fn text<'a>(case: &'a Value, field: &str) -> &'a str {
    case[field].as_str().unwrap_or_else(|| panic!("no {field} in {case}"))
}

fn bytes(case: &Value, field: &str) -> Vec<u8> {
    hex::decode(text(case, field)).unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().filter(|list| !list.is_empty()).unwrap()
}

fn coins(ephemeral: Vec<u8>) -> Coins {
    Coins { curve: <[u8; 32]>::try_from(ephemeral).unwrap().into(), ..Coins::fresh() }
}

/// Checks one set of Annex C.4 in both directions, and gives its SUCI. `names` are its fields'.
fn check_annex_c(case: &Value, scheme: Scheme, supi: &Supi, key_id: u8, names: [&str; 12]) -> Suci {
    let [
        private,
        public,
        ephemeral,
        point,
        shared,
        key,
        counter,
        mac_key,
        plain,
        cipher,
        tag,
        output,
    ] = names;
    let routing = "17".parse().unwrap();
    assert_eq!(supi.plaintext(), bytes(case, plain));
    if scheme == Scheme::Null {
        let suci = Suci::null(supi, routing);
        assert_eq!((&suci.output, &suci.exposed().unwrap()), (&bytes(case, output), supi));
        return suci;
    }
    let private = PrivateKey::parse(text(case, private).as_bytes(), scheme).unwrap();
    let public = PublicKey::parse(text(case, public).as_bytes(), scheme).unwrap();
    assert_eq!(private.public(), &public);
    let (suci, sealing) =
        public.conceal_with(supi, routing, key_id, &coins(bytes(case, ephemeral))).unwrap();
    assert_eq!(suci.output, bytes(case, output));
    let parts = suci.parts().unwrap();
    assert_eq!(
        [parts.ephemeral, parts.ciphertext, parts.tag],
        [point, cipher, tag].map(|name| bytes(case, name))
    );
    let (opened, opening) = private.deconceal_traced(&suci).unwrap();
    assert_eq!(&opened, supi);
    for trace in [sealing, opening] {
        assert_eq!(*trace.shared, bytes(case, shared));
        assert_eq!(
            [trace.keys.cipher_key(), trace.keys.mac_key()],
            [key, mac_key].map(|name| bytes(case, name))
        );
        assert!(case[counter].is_null() || trace.keys.counter() == bytes(case, counter));
    }
    suci
}

#[test]
fn published_vectors_hold() {
    let file: Value =
        serde_json::from_str(include_str!("../../testvectors/published/suci.json")).unwrap();
    for case in list(&file["tests"]) {
        let scheme =
            (0..3).filter_map(Scheme::from_id).find(|scheme| case["scheme"] == scheme.name());
        let supi =
            Supi::parse(text(case, "supi"), case["mncLength"].as_u64().map(|n| n as u8)).unwrap();
        let names = [
            "homePrivateKey",
            "homePublicKey",
            "ephemeralPrivateKey",
            "ephemeralPublicKey",
            "sharedSecret",
            "encryptionKey",
            "initialCounterBlock",
            "macKey",
            "plaintext",
            "ciphertext",
            "tag",
            "schemeOutput",
        ];
        check_annex_c(case, scheme.unwrap(), &supi, 1, names);
    }
}

/// Each form that the case has parses to `suci`, and is what `suci` writes.
fn check_forms(case: &Value, suci: &Suci) {
    for form in FORMS.into_iter().filter(|form| !case[form.name()].is_null()) {
        assert_eq!(suci.to_text(form).unwrap(), text(case, form.name()));
        assert_eq!(&text(case, form.name()).parse::<Suci>().unwrap(), suci);
    }
}

#[test]
fn shared_vectors_of_3gpp_hold_in_both_directions() {
    let Some(file) = shared::json("vectors/suci-3gpp.json") else { return };
    for case in list(&file["ts33501_c4"]) {
        let scheme = Scheme::from_id(case["scheme"].as_u64().unwrap() as u8).unwrap();
        let supi = Supi::parse(text(case, "supi"), Some(3)).unwrap();
        let forms = &case["derived_forms"];
        let names = [
            "hn_private",
            "hn_public",
            "eph_private",
            "eph_public",
            "shared_secret",
            "enc_key",
            "icb",
            "mac_key",
            "plaintext",
            "ciphertext",
            "mac_tag",
            "scheme_output",
        ];
        check_forms(
            forms,
            &check_annex_c(case, scheme, &supi, forms["key_id"].as_u64().unwrap() as u8, names),
        );
        if let Some(long) = case["hn_public_uncompressed"].as_str() {
            let short = PublicKey::parse(&bytes(case, "hn_public"), scheme).unwrap();
            assert_eq!(hex::encode(short.to_uncompressed()), long);
            assert_eq!(PublicKey::parse(long.as_bytes(), scheme).unwrap(), short);
        }
    }
    for case in
        ["ts29503_annex_c", "ts23003_28_7_3"].iter().flat_map(|set| list(&file[set]["cases"]))
    {
        let suci: Suci = case["sbi"].as_str().unwrap_or_else(|| text(case, "nai")).parse().unwrap();
        check_forms(case, &suci);
        if let Some(supi) = case["supi"].as_str() {
            assert_eq!(suci.exposed().unwrap().to_string(), supi);
        }
    }
}

#[test]
fn shared_cases_of_form_counter_and_card_hold() {
    let Some(file) = shared::json("vectors/suci-cases.json") else { return };
    for case in list(&file["format_only"]) {
        check_forms(case, &text(case, "sbi").parse().unwrap());
    }
    for case in ["from_peers", "generated_edge_cases"].iter().flat_map(|set| list(&file[set])) {
        let suci: Suci = text(case, "nas").parse().unwrap();
        assert_eq!(suci.to_text(Form::Sbi).unwrap(), text(case, "suci").to_lowercase());
        check_forms(case, &text(case, "suci").parse().unwrap());
    }
    let wrap = &file["counter_wrap"];
    let mut data = bytes(wrap, "plaintext");
    cipher::apply_keystream(&bytes(wrap, "enc_key"), &bytes(wrap, "icb"), &mut data);
    assert_eq!(data, bytes(wrap, "ciphertext"));

    let card = &file["ef_suci_calc_info"];
    let keys = card["keys"].as_object().unwrap().keys();
    let info = CalcInfo {
        schemes: serde_json::from_value(card["schemes"].clone()).unwrap(),
        keys: keys.map(|id| (id.parse().unwrap(), bytes(&card["keys"], id))).collect(),
    };
    assert_eq!(info.to_bytes(), bytes(card, "hex"));
    assert_eq!(CalcInfo::parse(&[bytes(card, "hex"), vec![0xff; 9]].concat()), Some(info));

    for (name, scheme) in [("open5gs_1", Scheme::A), ("open5gs_2", Scheme::B)] {
        let sample = &file["sample_keys"][name];
        let key = PrivateKey::parse(&bytes(sample, "private"), scheme).unwrap();
        assert_eq!(key.public().to_bytes(), bytes(sample, "public"));
        assert!(key.public().publisher().unwrap().contains("Open5GS"));
    }
}

#[test]
fn shared_post_quantum_vectors_hold() {
    let Some(file) = shared::json("vectors/suci-pq.json") else { return };
    for case in list(&file["cases"]) {
        let scheme =
            Scheme::KEYED.into_iter().find(|scheme| case["scheme"] == scheme.name()).unwrap();
        let bare =
            [text(case, "mlkem_seed"), case["x25519_private"].as_str().unwrap_or("")].concat();
        let key = PrivateKey::parse(bare.as_bytes(), scheme).unwrap();
        let (supi, trace) = key.deconceal_traced(&text(case, "suci").parse().unwrap()).unwrap();
        assert_eq!(supi.to_string(), text(case, "supi"));
        assert_eq!(*trace.shared, bytes(case, "Z"));
        assert_eq!(
            [trace.keys.cipher_key(), trace.keys.counter(), trace.keys.mac_key()].concat(),
            bytes(case, "K")
        );
        let pem = key.to_pem();
        let first: String = pem.lines().skip(1).take_while(|line| !line.starts_with('-')).collect();
        let der = base64::Engine::decode(&base64::engine::general_purpose::STANDARD, first);
        assert_eq!(der.unwrap(), bytes(case, "mlkem_pkcs8_der"));
    }
}

fn imsi() -> Supi {
    Supi::parse("imsi-001010123456789", Some(2)).unwrap()
}

#[test]
fn every_scheme_has_its_size_and_notices_a_change_to_any_part() {
    for (scheme, size) in Scheme::KEYED.into_iter().zip([45, 46, 781, 1101, 1581, 1133]) {
        let key = PrivateKey::generate(scheme).unwrap();
        let conceal = || key.public().conceal(&imsi(), Routing::default(), 1).unwrap();
        let suci = conceal();
        assert_eq!((suci.output.len(), key.deconceal(&suci)), (size, Ok(imsi())));
        assert_ne!(suci, conceal());
        assert_eq!(PrivateKey::generate(scheme).unwrap().deconceal(&suci), Err(Error::WrongKey));
        for at in [0, size - 14, size - 13, size - 8, size - 1] {
            let mut changed = suci.clone();
            changed.output[at] ^= 0x80;
            assert!(
                matches!(key.deconceal(&changed), Err(Error::WrongKey | Error::BadPoint)),
                "{scheme} {at}"
            );
        }
        let short = Suci { output: suci.output[..size - 5].into(), ..suci };
        assert!(matches!(key.deconceal(&short), Err(Error::Malformed(_))));
    }
}

#[test]
fn points_of_low_order_are_refused() {
    for first in [0, 1] {
        let mut point = [0; 32];
        point[0] = first;
        assert!(PublicKey::parse(&point, Scheme::A).is_err());
        for scheme in [Scheme::A, Scheme::X25519MlKem768] {
            let key = PrivateKey::generate(scheme).unwrap();
            let mut suci = key.public().conceal(&imsi(), Routing::default(), 1).unwrap();
            suci.output[scheme.ephemeral_bytes() - 32..][..32].copy_from_slice(&point);
            assert_eq!(key.deconceal(&suci), Err(Error::BadPoint));
        }
    }
}

#[test]
fn every_true_x25519_public_key_is_taken_and_few_other_bytes_are() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut taken = 0;
    for _ in 0..128 {
        let bytes: [u8; 32] = std::array::from_fn(|_| random.u8(..));
        let public = PrivateKey::parse(&bytes, Scheme::A).unwrap().public().clone();
        assert_eq!(PublicKey::parse(&public.to_bytes(), Scheme::A), Ok(public));
        taken += usize::from(PublicKey::parse(&bytes, Scheme::A).is_ok());
    }
    assert!(taken < 12, "{taken}, where one in 32 is expected");
}

#[test]
fn a_good_tag_does_not_excuse_a_bad_plaintext() {
    let key = PrivateKey::generate(Scheme::A).unwrap();
    let nai = Supi::parse("a@example.com", None).unwrap();
    let cases: [(Supi, &[u8]); 6] = [
        (imsi(), b"\x1a"),
        (imsi(), b"\xf1\x11"),
        (imsi(), b"\xff"),
        (imsi(), b"\x11\x11\x11\x11\x11\xf1"),
        (nai.clone(), b"two\nlines"),
        (nai, b"\xff"),
    ];
    for (supi, plaintext) in cases {
        let (output, _) = key.public().seal(plaintext, &Coins::fresh()).unwrap();
        let suci = Suci { output, scheme_id: 1, ..Suci::null(&supi, Routing::default()) };
        assert!(matches!(key.deconceal(&suci), Err(Error::BadPlaintext(_))), "{plaintext:?}");
    }
}

#[test]
fn the_right_values_come_out_of_awkward_text() {
    for (text, supi) in [
        (
            "suci\u{2011}0\u{2011}123\u{2011}45\u{2011}012\u{2011}0\u{2011}0\u{2011}0123456789",
            "imsi-123450123456789",
        ),
        ("SUCI-1-my-1-realm.example-12-0-0-a-b", "nai-a-b@my-1-realm.example"),
        ("type0.rid0.schid0.userid123@nai.5gc-nn.mnc260.mcc310.3gppnetwork.org", "imsi-310260123"),
        ("type1.rid0.schid0.userida.b-c@example.com", "nai-a.b-c@example.com"),
        ("0x01 00:F1:10 f0ff 0000 21f3", "imsi-00101123"),
        ("7e004179000a0100f110f0ff000021f32e02f0f0", "imsi-00101123"),
        ("7e01aabbccdd027e005c000a0100f110f0ff000021f3", "imsi-00101123"),
        ("77000a0100f110f0ff000021f3", "imsi-00101123"),
        ("a10a0100f110ffff000021f3", "imsi-00101123"),
    ] {
        assert_eq!(text.parse::<Suci>().unwrap().exposed().unwrap().to_string(), supi, "{text}");
    }
    for (supi, sbi, first_byte) in
        [("gci-a@b", "suci-3-b-0-0-0-a", 0x21), ("gli-a@b", "suci-2-b-0-0-0-a", 0x31)]
    {
        let suci = Suci::null(&Supi::parse(supi, None).unwrap(), Routing::default());
        assert_eq!(
            (suci.to_text(Form::Sbi).unwrap().as_str(), suci.to_nas().unwrap()[0]),
            (sbi, first_byte)
        );
    }
}

#[test]
fn unreadable_text_is_refused_for_its_own_reason() {
    for (text, why) in [
        ("suci-1-a-1-0-0-b-2-0-0-c", "may be a or a-1-0-0-b"),
        ("suci-0-001-01-0-12-1-00", "one hex digit"),
        ("suci-0-1-1-0-0-0-1", "leading zeros"),
        ("suci-0-001-01-0-1-256-00", "0 to 255"),
        ("suci-0-001-01-0-1-1-abc", "odd number"),
        ("suci-0-001-001-0-0-0-0123456789", "room for 9"),
        ("suci-0-001-01-00000-0-0-1", "one to four"),
        ("type1.rid0.schid1.hnkey1.cip00@a", "`ecckey` field"),
        (
            &format!("type1.rid0.schid1.hnkey1.ecckey{0}.cip{0}.mac00@a", "00".repeat(32)),
            "8 in `mac`",
        ),
        ("7e004179000bf200f110010040c0000001", "5G-GUTI"),
        ("7e004179000d0100f110", "cut short"),
        ("7e02aabbccdd02112233", "ciphered"),
        ("imsi-001010123456789", "a SUPI, not"),
        ("1.72241E+24", "spreadsheet"),
    ] {
        let message = text.parse::<Suci>().unwrap_err().to_string();
        assert!(message.contains(why), "{text}: {message}");
    }
}

#[test]
fn ml_kem_keys_are_read_as_a_seed_expanded_or_both() {
    let key = PrivateKey::generate(Scheme::MlKem768).unwrap();
    let kem = key.kem.as_ref().unwrap();
    let (seed, expanded) = (join(4, &[kem.seed().unwrap()]), join(4, &[kem.expanded()]));
    let algorithm = hex::decode("020100300b0609608648016503040402").unwrap();
    let parse = |inner: &[u8]| {
        PrivateKey::parse(&join(0x30, &[&algorithm, &join(4, &[inner])]), Scheme::MlKem768)
    };
    for inner in [&expanded, &join(0x30, &[&seed, &expanded])] {
        let pem = parse(inner).unwrap().to_pem();
        assert_eq!(
            PrivateKey::parse(pem.as_bytes(), Scheme::MlKem768).unwrap().public(),
            key.public()
        );
    }
    let mixed = parse(&join(0x30, &[&join(4, &[&[0; 64]]), &expanded]));
    assert!(mixed.unwrap_err().to_string().contains("disagree"));
}

#[test]
fn debug_shows_no_secret() {
    let key = PrivateKey::generate(Scheme::A).unwrap();
    let public = hex::encode(key.public().to_bytes());
    assert_eq!(format!("{key:?}"), format!("PrivateKey {{ public: PublicKey(a, {public}), .. }}"));
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(128))]

    #[test]
    fn every_form_gives_back_what_went_in(
        supi in r"[0-9]{3}-[0-9]{2,3}-[0-9]{1,9}|(nai|gci|gli)-[a-zé.+=-]{0,20}@[a-z.-]{1,20}",
        routing in "[0-9]{1,4}",
        scheme_id in 0..16u8,
        key_id: u8,
        output in prop::collection::vec(any::<u8>(), 42..60),
    ) {
        let supi = Supi::parse(&supi, None).unwrap();
        let null = Suci::null(&supi, routing.parse().unwrap());
        let suci = if scheme_id == 0 { null } else { Suci { scheme_id, key_id, output, ..null } };
        let mnc_len = if let Home::Plmn(plmn) = supi.home() { Some(2 + u8::from(plmn.long_mnc)) } else { None };
        for form in FORMS {
            let read: Suci = suci.to_text(form).unwrap().parse().unwrap();
            prop_assert_eq!(&read.with_mnc_len(mnc_len), &suci);
        }
    }

    #[test]
    fn damage_causes_no_panic(scheme in 0..6usize, at: usize, cut: usize, byte: u8) {
        let key = PrivateKey::generate(Scheme::KEYED[scheme]).unwrap();
        let suci = key.public().conceal(&imsi(), Routing::default(), 1).unwrap();
        let [sbi, nas, nai] = FORMS.map(|form| suci.to_text(form).unwrap());
        for whole in [sbi, nas, nai, key.to_pem().to_string(), key.public().to_pem()] {
            let mut changed = whole.clone().into_bytes();
            changed[at % whole.len().min(120)] = byte;
            for bytes in [&changed[..], &whole.as_bytes()[..cut % whole.len()]] {
                let text = String::from_utf8_lossy(bytes);
                let _ = (KeyFile::parse(bytes), Supi::parse(&text, Some(3)));
                // The tag covers the MSIN, so whatever still opens has the same one.
                if let Ok(supi) = text.parse().and_then(|suci| key.deconceal(&suci)) {
                    prop_assert_eq!(supi.plaintext(), imsi().plaintext());
                }
            }
        }
    }
}

#[test]
fn an_sbi_form_that_would_not_read_back_is_not_written() {
    for realm in ["a-1-0-0-b", &"a".repeat(300)] {
        let suci: Suci = format!("type1.rid0.schid0.useridada@{realm}").parse().unwrap();
        assert!(suci.to_text(Form::Sbi).unwrap_err().to_string().contains("NAI form"));
    }
}
