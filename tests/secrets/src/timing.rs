//! Constant time: memcheck reports each branch and address that depends on bytes marked as secret.

use std::hint::black_box;
use std::process::Command;

use fgauth_core::e2ibs::{MasterKey, RequestSecret, Shape};
use fgauth_core::secret::Secrecy;

use crate::pdcp::{
    Algorithm, Channel, Cipher, Direction, Engine, Integrity, Key, Params, Purpose, Security,
    Sender, SnLength,
};

/// Work on secrets. It gives a byte of its result, on which the control branches: so the control
/// also shows that memcheck followed the secret all the way through.
type Work = fn() -> u8;

pub const WORK: [(&str, Work); 9] = [
    ("setup and extraction", || master().extract(IDENTITY).secret_bytes()[0]),
    ("a split key", split_key),
    ("signing", || master().extract(IDENTITY).sign(b"SIB1")[16]),
    ("signing ahead", || master().extract(IDENTITY).precompute().sign(b"SIB1")[16]),
    ("FourQlib without AVX2", plain_fourqlib),
    ("SNOW 3G", || pdcp(Algorithm::Snow3g, Engine::Auto)),
    ("AES", || pdcp(Algorithm::Aes, Engine::Auto)),
    ("portable AES", || pdcp(Algorithm::Aes, Engine::Portable)),
    ("ZUC", || pdcp(Algorithm::Zuc, Engine::Auto)),
];

const IDENTITY: &[u8; 14] = b"fourteen bytes";
const REPORTED: i32 = 9;

/// What memcheck reports of this work.
pub fn fault(name: &str, variant: &str) -> Option<String> {
    let run = Command::new("valgrind")
        .args(["--quiet", "--exit-on-first-error=yes", &format!("--error-exitcode={REPORTED}")])
        .arg(std::env::current_exe().unwrap())
        .args(["timing", name, variant])
        .output()
        .expect("valgrind is installed");
    let report = String::from_utf8_lossy(&run.stderr).into_owned();
    match run.status.code() {
        Some(0) => None,
        Some(REPORTED) => Some(report),
        _ => panic!("{name} did not run: {report}"),
    }
}

pub fn work(name: &str, planted: bool) {
    let (_, work) = WORK.iter().find(|(each, _)| *each == name).unwrap();
    let byte = black_box(work());
    if planted && byte & 1 == 1 {
        println!("odd");
    }
}

fn secret<const N: usize>() -> [u8; N] {
    let mut bytes = std::array::from_fn(|i| (i * 7 % 31) as u8);
    Secrecy::Secret.mark(&mut bytes);
    bytes
}

fn master() -> MasterKey {
    MasterKey::from_secret(&secret(), Shape::new(256, 32).unwrap())
}

fn split_key() -> u8 {
    let (master, half) = (master(), RequestSecret::from_bytes(&secret()).unwrap());
    let partial = master.extract_partial(IDENTITY, &half.request());
    half.complete(&partial, master.params()).unwrap().secret_bytes()[0]
}

/// The core never chooses this build on a processor with AVX2, so it is called by its symbols.
fn plain_fourqlib() -> u8 {
    #[repr(C, align(32))]
    struct Aligned<const N: usize>([u8; N]);
    type Scalar = Aligned<32>;
    unsafe extern "C" {
        safe fn fgauth_plain_modulo_order(a: &Scalar, out: &mut Scalar);
        safe fn fgauth_plain_add_mod_order(a: &Scalar, b: &Scalar, out: &mut Scalar);
        safe fn fgauth_plain_subtract_mod_order(a: &Scalar, b: &Scalar, out: &mut Scalar);
        safe fn fgauth_plain_ecc_mul_fixed(k: &Scalar, out: &mut Aligned<64>) -> bool;
    }
    let [mut reduced, mut sum, mut difference] = [[0; 32]; 3].map(Aligned);
    let mut point = Aligned([0; 64]);
    fgauth_plain_modulo_order(&Aligned(secret()), &mut reduced);
    fgauth_plain_add_mod_order(&reduced, &reduced, &mut sum);
    fgauth_plain_subtract_mod_order(&reduced, &sum, &mut difference);
    fgauth_plain_ecc_mul_fixed(&difference, &mut point);
    point.0[0]
}

/// Both algorithms of a family, apart and together, with a secret key and secret data.
fn pdcp(algorithm: Algorithm, engine: Engine) -> u8 {
    let key = Key::derive(&secret(), Purpose::UpEnc, algorithm);
    let cipher = || Cipher::with_engine(algorithm, &key, engine);
    let integrity = || Integrity::with_engine(algorithm, &key, engine);
    let channel = Channel::drb(1, Direction::Uplink, SnLength::Bits18).unwrap();
    let mut sender = Sender::new(channel, Security::new(cipher(), Some(integrity())), 0);
    let params = Params::new(5, 1, Direction::Uplink).unwrap();
    let mut result = 0;
    for length in (1..300).chain([1500, 4096]) {
        let (mut data, mut pdu) = (secret::<4096>(), Vec::new());
        let data = &mut data[..length];
        cipher().apply(params, data);
        sender.protect(data, &mut pdu).unwrap();
        result ^=
            integrity().mac_bits(params, data, 8 * length - 3).unwrap()[0] ^ pdu[pdu.len() - 1];
    }
    result
}
