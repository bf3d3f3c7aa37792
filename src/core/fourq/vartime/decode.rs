//! Decoding of several points at once.
//!
//! A square root is a chain of 250 squarings, each waiting for the last. Several chains side by side
//! keep the multiplier busy.

use super::field::{Fp2, P, power_of_ones, square_repeatedly};
use super::point::D;
use crate::fourq::Point;
use crate::fourq::ffi::Affine;

/// What [`Point::decode`] gives for each encoding.
pub fn decode_all(encodings: &[[u8; 32]]) -> Vec<Option<Point>> {
    let (triples, rest) = encodings.as_chunks::<3>();
    triples.iter().flat_map(decode).chain(rest.iter().flat_map(|&one| decode(&[one]))).collect()
}

fn decode<const N: usize>(encodings: &[[u8; 32]; N]) -> [Option<Point>; N] {
    let halves = encodings.map(|bytes| [0, 1].map(|i| u128::from_le_bytes(bytes.as_chunks().0[i])));
    let y = halves.map(|[low, high]| Fp2::new(low & P, high & P));
    // x² = u/v = w/n, where n is the norm of v and so lies in GF(p).
    let u = y.map(|y| y.square() - Fp2::ONE);
    let v = y.map(|y| y.square() * &D + Fp2::ONE);
    let w: [_; N] = std::array::from_fn(|i| u[i] * &Fp2 { re: v[i].re, im: -v[i].im });
    // One part of x has the square ±t/n, where t = (re w ± |w|)/2. A root is the power 2^125.
    let size = square_repeatedly(w.map(Fp2::norm), 125);
    let t: [_; N] = std::array::from_fn(|i| match w[i].re + size[i] {
        sum if sum.canonical() == 0 => w[i].re,
        sum => sum.half(),
    });
    // The power (p - 3)/4, so that m²·t·n is 1 or -1.
    let tn: [_; N] = std::array::from_fn(|i| t[i] * v[i].norm());
    let m = power_of_ones(tn);

    std::array::from_fn(|i| {
        let (first, second) = (t[i] * m[i], (w[i].im * m[i]).half());
        let is_square = (tn[i] * m[i] * m[i]).canonical() == 1;
        let x =
            if is_square { Fp2 { re: first, im: second } } else { Fp2 { re: -second, im: first } };
        let [low, high] = halves[i];
        let x = x.negated_if(x.sign() != high >> 127);
        let on_curve = (x.square() * &v[i] - u[i]).words() == [0; 4];
        // Negation leaves the sign of zero clear.
        let canonical = low < P && high & P < P && x.sign() == high >> 127;
        (on_curve && canonical).then(|| Point(Affine { x: x.words(), y: y[i].words() }))
    })
}
