//! SUCI, for each scheme: the bare key agreement or encapsulation beside the whole operation.

use std::rc::Rc;

use aws_lc_rs::agreement::{self, ParsedPublicKey, UnparsedPublicKey};

use super::measure::{Case, Group};
use crate::suci::{Form, PrivateKey, PublicKey, Routing, Scheme, Suci, Supi, mlkem};

/// How many different subscribers and SUCIs a case goes round.
const INPUTS: usize = 64;

pub(super) fn groups() -> Vec<Group> {
    let schemes = [Scheme::Null].into_iter().chain(Scheme::KEYED);
    vec![Group::new("schemes", || schemes.flat_map(cases).collect())]
}

fn cases(scheme: Scheme) -> Vec<Case> {
    let key = PrivateKey::generate(scheme).ok();
    let supi = Supi::parse(&imsi(0), Some(2)).expect("it is a valid SUPI");
    let suci = concealed(&supi, key.as_ref().map(PrivateKey::public));
    let sizes = [
        ("public_key_bytes", key.as_ref().map_or(0, |key| key.public().to_bytes().len())),
        ("ephemeral_bytes", scheme.ephemeral_bytes()),
        ("output_bytes", suci.map_or(0, |suci| suci.output.len())),
    ];
    let mut cases = Vec::new();
    if key.is_some() {
        let opens = move |_, key: Option<PrivateKey>| {
            let opened =
                key.and_then(|key| key.deconceal(&concealed(&supi, Some(key.public()))?).ok());
            opened.is_some_and(|opened| opened.to_string() == imsi(0))
        };
        cases.push(Case::audited("keygen", move |_| PrivateKey::generate(scheme).ok(), opens));
    }
    cases.extend(scheme.kem().into_iter().flat_map(kem_cases));
    match scheme {
        Scheme::A | Scheme::X25519MlKem768 => cases.extend(agreement_cases(Scheme::A)),
        Scheme::B => cases.extend(agreement_cases(Scheme::B)),
        _ => {}
    }
    cases.extend(whole_cases(key));
    let named = |mut case: Case| {
        case.name = format!("{}, {}", scheme.name(), case.name);
        case.with(&sizes)
    };
    cases.into_iter().map(named).collect()
}

/// AWS-LC alone, with none of our code between the bytes and the secret.
fn agreement_cases(scheme: Scheme) -> [Case; 3] {
    let algorithm = if scheme == Scheme::A { &agreement::X25519 } else { &agreement::ECDH_P256 };
    let generate = move || agreement::PrivateKey::generate(algorithm).expect("AWS-LC makes keys");
    let home = Rc::new(generate());
    let point = |_| PrivateKey::generate(scheme).expect("it has keys").public().to_bytes();
    let points: Vec<_> = (0..INPUTS).map(point).collect();
    let parse = move |point: &[u8]| {
        ParsedPublicKey::try_from(UnparsedPublicKey::new(algorithm, point)).ok()
    };
    let parsed: Vec<_> = points.iter().map(|point| parse(point).expect("it is valid")).collect();
    let agree = move |peer: ParsedPublicKey| {
        agreement::agree(&home, peer, (), |shared| <[u8; 32]>::try_from(shared).map_err(drop))
    };
    let expected: Rc<[_]> = parsed.iter().cloned().map(&agree).collect();
    let agrees = move |n: usize, peer| expected[n].is_ok() && agree(peer) == expected[n];
    let again = agrees.clone();
    [
        Case::audited(
            "bare curve keygen",
            move |_| generate().compute_public_key().ok(),
            move |_, public| public.is_some_and(|public| parse(public.as_ref()).is_some()),
        ),
        Case::new("bare key agreement", move |n| {
            parse(&points[n % INPUTS]).is_some_and(|peer| agrees(n % INPUTS, peer))
        }),
        Case::new("bare key agreement, point decoded before", move |n| {
            again(n % INPUTS, parsed[n % INPUTS].clone())
        }),
    ]
}

fn kem_cases(level: mlkem::Level) -> [Case; 3] {
    let generate = move |_| mlkem::Private::from_seed(level, &fgauth_core::secret::random());
    let key = generate(0);
    let public = key.public().clone();
    let sealed: Rc<[_]> = (0..INPUTS).map(|n| public.encapsulate(&[n as u8; 32])).collect();
    let expected = Rc::clone(&sealed);
    [
        Case::audited("bare KEM keygen", generate, |_, key| {
            let (ciphertext, shared) = key.public().encapsulate(&[1; 32]);
            key.decapsulate(&ciphertext) == shared
        }),
        Case::new("bare encapsulation", move |n| {
            public.encapsulate(&[(n % INPUTS) as u8; 32]).1 == expected[n % INPUTS].1
        }),
        Case::new("bare decapsulation", move |n| {
            let (ciphertext, shared) = &sealed[n % INPUTS];
            key.decapsulate(ciphertext) == *shared
        }),
    ]
}

fn imsi(n: usize) -> String {
    format!("imsi-00101{:010}", n % INPUTS * 123_456_789)
}

/// With no key, under the null scheme.
fn concealed(supi: &Supi, key: Option<&PublicKey>) -> Option<Suci> {
    match key {
        Some(key) => key.conceal(supi, Routing::default(), 1).ok(),
        None => Some(Suci::null(supi, Routing::default())),
    }
}

/// From text to text, as the commands do it.
fn whole_cases(key: Option<PrivateKey>) -> [Case; 2] {
    let public = key.as_ref().map(|key| key.public().clone());
    let conceal = move |text: &str| {
        concealed(&Supi::parse(text, Some(2)).ok()?, public.as_ref())?.to_text(Form::Sbi).ok()
    };
    let supis: Rc<[_]> = (0..INPUTS).map(imsi).collect();
    let sucis: Vec<_> = supis.iter().map(|supi| conceal(supi).unwrap_or_default()).collect();
    let inputs = Rc::clone(&supis);
    let opens = Rc::new(move |n: usize, text: &str| {
        let open =
            |suci: Suci| key.as_ref().map_or_else(|| suci.exposed(), |key| key.deconceal(&suci));
        text.parse().and_then(open).is_ok_and(|supi| supi.to_string() == supis[n % INPUTS])
    });
    let audit = Rc::clone(&opens);
    [
        Case::audited(
            "conceal",
            move |n| conceal(&inputs[n % INPUTS]),
            move |n, suci| suci.is_some_and(|suci| audit(n, &suci)),
        ),
        Case::new("deconceal", move |n| opens(n, &sucis[n % INPUTS])),
    ]
}
