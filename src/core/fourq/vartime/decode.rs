//! Decoding of many points at once.
//!
//! Nearly all of the work is in two powers for each point, which go into lanes.

use super::Unit;
use super::field::{Field, Fp, Fp2, P, raise_to_ones};
use super::point::{Addend, D};

impl Unit {
    /// The point that `Point::decode` gives for each encoding.
    pub fn decode(self, encodings: &[[u8; 32]]) -> Vec<Option<Addend>> {
        /// Enough to fill the lanes, and to keep the working memory small.
        const AT_ONCE: usize = 96;
        let mut points = Vec::with_capacity(encodings.len());
        for encodings in encodings.chunks(AT_ONCE) {
            let raise = self.for_count(encodings.len()).0.raise_all;
            let ratios: Vec<_> = encodings.iter().map(Ratio::new).collect();
            let mut powers: Vec<_> = ratios.iter().map(|ratio| ratio.w.norm()).collect();
            raise(&mut powers);
            let mut ts = Vec::with_capacity(ratios.len());
            for (Ratio { w, v, .. }, power) in ratios.iter().zip(&mut powers) {
                // One part of x has the square ±t/n, where t = (re w ± |w|)/2. A root is the power
                // 2^125.
                let sum = w.re + *power * w.norm();
                let t = if sum.canonical() == 0 { w.re } else { sum.half() };
                *power = t * v.norm();
                ts.push(t);
            }
            raise(&mut powers);
            for ((ratio, t), m) in ratios.iter().zip(ts).zip(powers) {
                points.push(ratio.point(t, m));
            }
        }
        points
    }
}

/// What an encoding says: x² = u/v = w/n, where n is the norm of v and so lies in GF(p).
struct Ratio {
    halves: [u128; 2],
    y: Fp2,
    u: Fp2,
    v: Fp2,
    w: Fp2,
}

impl Ratio {
    fn new(encoding: &[u8; 32]) -> Self {
        let halves = [0, 1].map(|i| u128::from_le_bytes(encoding.as_chunks().0[i]));
        let y = Fp2::new(halves[0] & P, halves[1] & P);
        let (u, v) = (y.square() - Fp2::ONE, &y.square() * &D + Fp2::ONE);
        Self { halves, y, u, v, w: &u * &Fp2 { re: v.re, im: -v.im } }
    }

    /// m is t·n to the power (p - 3)/4, so that m²·t·n is 1 or -1.
    fn point(&self, t: Fp, m: Fp) -> Option<Addend> {
        let Self { halves: [low, high], y, u, v, w } = *self;
        let (first, second) = (t * m, (w.im * m).half());
        let is_square = (first * m * v.norm()).canonical() == 1;
        let x =
            if is_square { Fp2 { re: first, im: second } } else { Fp2 { re: -second, im: first } };
        let x = x.negated_if(x.sign() != high >> 127);
        let on_curve = (&x.square() * &v - u).parts() == [0; 2];
        // Negation leaves the sign of zero clear.
        let canonical = low < P && high & P < P && x.sign() == high >> 127;
        (on_curve && canonical).then(|| Addend::new(x, y))
    }
}

/// Raises each value to the power 2^125 - 1.
pub(super) fn raise_all<F: Field>(values: &mut [Fp]) {
    /// How many chains of squarings it takes to keep the multiplier busy.
    const CHAINS: usize = 3;
    for values in values.chunks_mut(CHAINS * F::LANES) {
        if values.len() > F::LANES {
            raise::<F, CHAINS>(values);
        } else {
            raise::<F, 1>(values);
        }
    }
}

fn raise<F: Field, const CHAINS: usize>(values: &mut [Fp]) {
    let elements: Vec<_> = values.iter().map(|&re| Fp2 { re, im: Fp(0) }).collect();
    F::compiled(
        #[inline(always)]
        || {
            let mut chains = [Fp2::<F>::splat(&Fp2::ZERO).re; CHAINS];
            for (chain, elements) in chains.iter_mut().zip(elements.chunks(F::LANES)) {
                *chain = F::load(|lane| elements.get(lane).unwrap_or(&Fp2::ZERO), 0).re;
            }
            raise_to_ones(&mut chains);
            for (chain, values) in chains.iter().zip(values.chunks_mut(F::LANES)) {
                let power = chain.store();
                for (lane, value) in values.iter_mut().enumerate() {
                    *value = power(lane);
                }
            }
        },
    );
}
