//! SUCI, for each scheme: the bare key agreement or encapsulation beside the whole operation.

use std::rc::Rc;

use aws_lc_rs::agreement::{self, ParsedPublicKey, UnparsedPublicKey};

use super::measure::{Case, Group};
use crate::suci::{Form, PrivateKey, Routing, Scheme, Suci, Supi, mlkem};

/// How many different subscribers and SUCIs a case goes round.
const INPUTS: usize = 64;

pub(super) fn groups() -> Vec<Group> {
    let keyed = Scheme::KEYED.map(|scheme| Group::new(scheme.name(), move || keyed_cases(scheme)));
    [Group::new("null", || whole_cases(None))].into_iter().chain(keyed).collect()
}

fn keyed_cases(scheme: Scheme) -> Vec<Case> {
    let mut cases =
        vec![Case::new("generate a key", move |_| PrivateKey::generate(scheme).is_ok())];
    cases.extend(scheme.kem().into_iter().flat_map(kem_cases));
    match scheme {
        Scheme::A | Scheme::X25519MlKem768 => cases.extend(agreement_cases(Scheme::A)),
        Scheme::B => cases.extend(agreement_cases(Scheme::B)),
        _ => {}
    }
    cases.extend(whole_cases(PrivateKey::generate(scheme).ok()));
    cases
}

/// AWS-LC alone, with none of our code between the bytes and the secret.
fn agreement_cases(scheme: Scheme) -> [Case; 2] {
    let algorithm = if scheme == Scheme::A { &agreement::X25519 } else { &agreement::ECDH_P256 };
    let home = Rc::new(agreement::PrivateKey::generate(algorithm).expect("AWS-LC makes keys"));
    let point = |_| PrivateKey::generate(scheme).expect("it has keys").public().to_bytes();
    let points: Vec<_> = (0..INPUTS).map(point).collect();
    let parse =
        move |point: &[u8]| ParsedPublicKey::try_from(UnparsedPublicKey::new(algorithm, point));
    let parsed: Vec<_> = points.iter().map(|point| parse(point).expect("it is valid")).collect();
    let agree = move |peer: ParsedPublicKey| {
        agreement::agree(&home, peer, (), |shared| Ok(shared.len() == 32)) == Ok(true)
    };
    let again = agree.clone();
    [
        Case::new("bare key agreement", move |n| parse(&points[n % INPUTS]).is_ok_and(&agree)),
        Case::new("bare key agreement, point decoded before", move |n| {
            again(parsed[n % INPUTS].clone())
        }),
    ]
}

fn kem_cases(level: mlkem::Level) -> [Case; 2] {
    let key = mlkem::Private::from_seed(level, &crate::secret::random());
    let public = key.public().clone();
    let sealed: Rc<[_]> = (0..INPUTS).map(|n| public.encapsulate(&[n as u8; 32])).collect();
    let expected = Rc::clone(&sealed);
    [
        Case::new("bare encapsulation", move |n| {
            public.encapsulate(&[(n % INPUTS) as u8; 32]).1 == expected[n % INPUTS].1
        }),
        Case::new("bare decapsulation", move |n| {
            let (ciphertext, shared) = &sealed[n % INPUTS];
            key.decapsulate(ciphertext) == *shared
        }),
    ]
}

/// With no key, the null scheme.
fn whole_cases(key: Option<PrivateKey>) -> Vec<Case> {
    let public = key.as_ref().map(|key| key.public().clone());
    let conceal = move |text: &str| {
        let supi = Supi::parse(text, Some(2))?;
        match &public {
            Some(key) => key.conceal(&supi, Routing::default(), 1)?.to_text(Form::Sbi),
            None => Suci::null(&supi, Routing::default()).to_text(Form::Sbi),
        }
    };
    let deconceal = move |text: &str| {
        let suci: Suci = text.parse()?;
        key.as_ref()
            .map_or_else(|| suci.exposed(), |key| key.deconceal(&suci))
            .map(|supi| supi.to_string())
    };
    let pair = |n| {
        let supi = format!("imsi-00101{:010}", n * 123_456_789);
        (conceal(&supi).expect("it is a valid SUPI"), supi)
    };
    let pairs: Rc<[_]> = (0..INPUTS).map(pair).collect();
    let inputs = Rc::clone(&pairs);
    vec![
        Case::new("conceal, text to text", move |n| {
            let (suci, supi) = &inputs[n % INPUTS];
            conceal(supi).is_ok_and(|fresh| fresh.len() == suci.len())
        }),
        Case::new("deconceal, text to text", move |n| {
            let (suci, supi) = &pairs[n % INPUTS];
            deconceal(suci).as_ref() == Ok(supi)
        }),
    ]
}
