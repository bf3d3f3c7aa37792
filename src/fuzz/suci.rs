//! SUCIs in every form, SUPIs, and home network key files.

use std::sync::LazyLock;

use crate::suci::{Form, KeyFile, PrivateKey, Routing, Scheme, Suci, Supi, nas};

const FORMS: [Form; 3] = [Form::Sbi, Form::Nas, Form::Nai];
const SUPIS: [&str; 2] = ["imsi-001010123456789", "nai-user17@example.com"];

static KEYS: LazyLock<[PrivateKey; 3]> = LazyLock::new(|| {
    let key = |(scheme, bytes)| PrivateKey::parse("17".repeat(bytes).as_bytes(), scheme).unwrap();
    [(Scheme::A, 32), (Scheme::B, 32), (Scheme::MlKem512, 64)].map(key)
});

fn supis() -> [Supi; 2] {
    SUPIS.map(|text| Supi::parse(text, Some(2)).unwrap())
}

/// Whatever is accepted is written in forms that read back the same, and only our SUCIs open.
pub(super) fn check(input: &[u8]) -> bool {
    let text = String::from_utf8_lossy(input);
    let sucis: Vec<Suci> = text.parse().into_iter().chain(Suci::from_nas(input)).collect();
    for suci in &sucis {
        for (form, text) in FORMS.iter().filter_map(|&it| Some((it, suci.to_text(it).ok()?))) {
            let again: Suci = text.parse().unwrap_or_else(|why| panic!("{text}: {why}"));
            assert_eq!((again.to_text(form), &again.output), (Ok(text), &suci.output));
        }
        let _ = suci.exposed();
        for supi in KEYS.iter().filter_map(|key| key.deconceal(suci).ok()) {
            assert!(supis().iter().any(|ours| ours.plaintext() == supi.plaintext()));
        }
    }
    let supi = Supi::parse(&text, Some(2)).inspect(|supi| {
        assert_eq!(Suci::null(supi, Routing::default()).exposed().as_ref(), Ok(supi));
    });
    let key = KeyFile::parse(input).inspect(|file| {
        let public = file.readings[0].public();
        let again = KeyFile::parse(public.to_pem().as_bytes()).unwrap();
        assert_eq!(again.readings[0].public(), public);
    });
    let _ = nas::find(input);
    !sucis.is_empty() || supi.is_ok() || key.is_ok()
}

pub(super) fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::from(SUPIS.map(Vec::from));
    for supi in supis() {
        let concealed = KEYS.iter().map(|key| key.public().conceal(&supi, Routing::default(), 1));
        for suci in concealed.map(Result::unwrap).chain([Suci::null(&supi, Routing::default())]) {
            seeds.extend(FORMS.map(|form| suci.to_text(form).unwrap().into()));
            seeds.push(suci.to_nas().unwrap());
        }
    }
    seeds.push(b"0000  01 00 f1 10 f0 ff 00 00   ........\r\n0008  10 32 54   .2T".into());
    seeds.push(b"2026-01-01 12:00:01.5 [NAS] PDU: '0100f110f0ff00001032547698' # a UE".into());
    for key in KEYS.iter() {
        for pem in [key.to_pem().to_string(), key.public().to_pem()] {
            use base64::prelude::*;
            let body: String = pem.lines().filter(|line| !line.starts_with('-')).collect();
            seeds.extend([BASE64_STANDARD.decode(body).unwrap(), pem.into()]);
        }
        seeds.push(hex::encode(key.public().to_bytes()).into());
    }
    seeds
}
