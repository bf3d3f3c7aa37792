//! Algorithms that 3GPP has not standardised for PDCP, beside the fastest pair that it has.
//!
//! Each takes `COUNT || BEARER || DIRECTION` and zeros as its nonce. They are here to be measured:
//! their tags have 16 bytes, and how short one may safely be cut is a question of its own.

use super::snow_v::SnowV;
use super::{COUNTS, nia, parallel, params, payload};
use crate::bench::measure::Case;
use crate::pdcp::{Algorithm, Engine, Params};

type Tag = [u8; 16];

const KEY: [u8; 32] = *b"a key for the non-standard ones.";

/// An [`Aead`] from ring or from aws-lc-rs, which have one interface.
macro_rules! aead {
    ($library:ident, $algorithm:ident) => {{
        use $library::aead::{Aad, LessSafeKey, Nonce, UnboundKey, $algorithm};
        let key = UnboundKey::new(&$algorithm, &KEY[..$algorithm.key_len()]);
        let key = LessSafeKey::new(key.expect("the length is right"));
        move |params, header: &[u8], data: &mut [u8]| {
            let nonce = Nonce::assume_unique_for_key(nonce(params));
            let tag = key.seal_in_place_separate_tag(nonce, Aad::from(header), data);
            tag.expect("a packet is short enough").as_ref().try_into().expect("a tag has 16 bytes")
        }
    }};
}

pub(super) fn cases(size: usize) -> Vec<Case> {
    let snow_v = SnowV::fastest();
    vec![
        parallel::in_one_pass("NEA2 and NIA2 (standard)", Algorithm::Aes, size),
        encrypting("AES-128-GCM", size, aead!(ring, AES_128_GCM)),
        encrypting("ChaCha20-Poly1305", size, aead!(ring, CHACHA20_POLY1305)),
        encrypting(snow_v.name, size, move |params, header: &[u8], data: &mut [u8]| {
            snow_v.seal(&KEY, &nonce(params), header, data)
        }),
        nia("NIA2 (standard)", Algorithm::Aes, Engine::Auto, size),
        // ring is the faster at encrypting, but hashes associated data a block at a time.
        authenticating("AES-128-GMAC", size, aead!(aws_lc_rs, AES_128_GCM)),
        // With nothing to encrypt, RFC 8439 is Poly1305 under a one-time key from ChaCha20.
        authenticating("Poly1305, key from ChaCha20", size, aead!(ring, CHACHA20_POLY1305)),
    ]
}

/// Authenticates its second argument, and encrypts and authenticates its third.
trait Aead: Fn(Params, &[u8], &mut [u8]) -> Tag + 'static {}
impl<F: Fn(Params, &[u8], &mut [u8]) -> Tag + 'static> Aead for F {}

fn nonce<const N: usize>(params: Params) -> [u8; N] {
    let mut nonce = [0; N];
    nonce[..8].copy_from_slice(&params.prefix());
    nonce
}

/// Times `tag`, and checks that each COUNT keeps giving a tag of its own.
fn repeatable(name: &str, mut tag: impl FnMut(Params) -> Tag + 'static) -> Case {
    let expected: [Tag; COUNTS] = std::array::from_fn(|call| tag(params(call)));
    let distinct = expected.windows(2).all(|pair| pair[0] != pair[1]);
    Case::new(name, move |call| distinct && tag(params(call)) == expected[call % COUNTS])
}

/// With the copy of the payload into the PDU, as the standard pair is timed.
fn encrypting(name: &str, size: usize, aead: impl Aead) -> Case {
    let plaintext = payload(size);
    let mut data = plaintext.clone();
    repeatable(name, move |params| {
        data.copy_from_slice(&plaintext);
        aead(params, &[0x80, 0, params.count as u8], &mut data)
    })
}

fn authenticating(name: &str, size: usize, aead: impl Aead) -> Case {
    let message = payload(size);
    repeatable(name, move |params| aead(params, &message, &mut []))
}
