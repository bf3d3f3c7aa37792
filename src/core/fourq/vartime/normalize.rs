//! From projective points to affine ones, many for the price of one inversion.

use super::field::{Field, Fp, Fp2, MOST_LANES};
use super::point::{Addend, D, Projective};

/// In each lane, (x/z, y/z). After [`normalize`] that is (x, y), and z means nothing.
pub(super) struct Fraction<F> {
    x: Fp2<F>,
    y: Fp2<F>,
    z: Fp2<F>,
}

impl<F: Field> Fraction<F> {
    #[inline]
    pub fn new(point: &Projective<F>) -> Self {
        Self { x: point.x, y: point.y, z: point.z }
    }

    /// Half of each of the point's coordinates.
    pub fn halved(point: &Projective<F>) -> Self {
        F::compiled(
            #[inline(always)]
            || Self { x: point.x, y: point.y, z: point.z + point.z },
        )
    }

    /// Hands `take` each lane's number and its point, once that is halved and normalized.
    #[inline]
    pub fn addends(&self, take: &mut impl FnMut(usize, Addend)) {
        F::compiled(
            #[inline(always)]
            || {
                let dxy = &(&self.x * &self.y) * &Fp2::splat(&(D + D + D + D));
                let addend = Addend::store(self.x, self.y, dxy);
                for lane in 0..F::LANES {
                    take(lane, addend(lane));
                }
            },
        );
    }

    /// Gives the lanes in `places` what `Point::encode` gives for them, once they are normalized.
    pub fn encode(&self, places: &[usize], encodings: &mut [[u8; 32]]) {
        F::compiled(
            #[inline(always)]
            || {
                let (x, y) = (self.x.store(), self.y.store());
                for (lane, &place) in places.iter().enumerate() {
                    let ([low, high], bytes) = (y(lane).parts(), &mut encodings[place]);
                    bytes[..16].copy_from_slice(&low.to_le_bytes());
                    bytes[16..].copy_from_slice(&(high | x(lane).sign() << 127).to_le_bytes());
                }
            },
        );
    }
}

/// Divides each x and y by its z, of which none is zero.
pub(super) fn normalize<F: Field>(points: &mut [Fraction<F>]) {
    // 1/z is the conjugate of z over its norm, so the shared part stays in GF(p).
    let mut steps = Vec::with_capacity(points.len());
    F::compiled(
        #[inline(always)]
        || {
            let Fp2 { re: mut product, im: zero } = Fp2::<F>::splat(&Fp2::ONE);
            for Fraction { z, .. } in &*points {
                let norm = z.re.square() + z.im.square();
                steps.push((norm, product));
                product = product * norm;
            }
            let inverses = invert_lanes(F::LANES, &product.store());
            let mut inverse = F::load(|lane| &inverses[lane], 0).re;
            for (Fraction { x, y, z }, &(norm, before)) in points.iter_mut().zip(&steps).rev() {
                let scale = inverse * before;
                inverse = inverse * norm;
                *z = Fp2 { re: z.re * scale, im: zero - z.im * scale };
                (*x, *y) = (&*x * z, &*y * z);
            }
        },
    );
}

/// The inverse of each lane's value, by the same trick in words, where one long chain is quicker.
fn invert_lanes(lanes: usize, value: &dyn Fn(usize) -> Fp) -> [Fp2; MOST_LANES] {
    let (mut inverses, mut product) = ([Fp2::ZERO; MOST_LANES], Fp(1));
    for (lane, before) in inverses[..lanes].iter_mut().enumerate() {
        before.re = product;
        product = product * value(lane);
    }
    let mut inverse = product.inverse();
    for (lane, before) in inverses[..lanes].iter_mut().enumerate().rev() {
        before.re = before.re * inverse;
        inverse = inverse * value(lane);
    }
    inverses
}
