//! Points of -x² + y² = 1 + d·x²·y² in extended coordinates (Hisil, Wong, Carter and Dawson, 2008).
//!
//! As d is not a square, the formulas hold for every pair of points of the curve, inside the
//! subgroup or not, and Z is never zero.

use super::field::Fp2;
use crate::fourq::Point;

pub(super) const D: Fp2 =
    Fp2::new(0x0000_0000_0000_00e4_0000_0000_0000_0142, 0x5e47_2f84_6657_e0fc_b382_1488_f1fc_0c8d);

/// The point (X/Z, Y/Z). T = XY/Z stays as two factors, since only an addition needs it.
#[derive(Clone, Copy)]
pub struct Projective {
    pub(super) x: Fp2,
    pub(super) y: Fp2,
    pub(super) z: Fp2,
    pub(super) t: [Fp2; 2],
}

/// An affine point made ready to be added. The alignment keeps it within two cache lines.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
pub(super) struct Addend {
    /// (y + x)/2 and (y - x)/2. The halves save doubling Z in each addition.
    pub sides: [Fp2; 2],
    /// d·x·y.
    pub dxy: Fp2,
}

/// An addend or its negative.
#[derive(Clone, Copy)]
pub(super) struct Pick<'a> {
    pub addend: &'a Addend,
    pub negate: bool,
}

/// A point made ready to be added without an inversion: an [`Addend`] times Z, and Z.
#[derive(Clone, Copy)]
pub(super) struct ScaledAddend(Addend, Fp2);

impl Addend {
    pub const IDENTITY: Self = Self { sides: [Fp2::new(1 << 126, 0); 2], dxy: Fp2::ZERO };

    #[inline]
    pub fn new(x: Fp2, y: Fp2) -> Self {
        Self::with_product(x, y, x * &y)
    }

    #[inline]
    fn with_product(x: Fp2, y: Fp2, xy: Fp2) -> Self {
        Self { sides: [(y + x).half(), (y - x).half()], dxy: xy * &D }
    }
}

impl<'a> Pick<'a> {
    /// Its (y + x)/2 and (y - x)/2, which negation swaps.
    #[inline]
    pub fn sides(self) -> [&'a Fp2; 2] {
        [
            &self.addend.sides[usize::from(self.negate)],
            &self.addend.sides[usize::from(!self.negate)],
        ]
    }

    #[inline]
    pub fn point(self) -> Projective {
        let [&plus, &minus] = self.sides();
        Projective::affine(plus - minus, plus + minus)
    }

    #[inline]
    pub fn prefetch(self) {
        #[cfg(target_arch = "x86_64")]
        for end in [&self.addend.sides[0], &self.addend.dxy] {
            super::x86::prefetch(end);
        }
    }
}

impl Projective {
    pub(super) const IDENTITY: Self = Self::affine(Fp2::ZERO, Fp2::ONE);

    pub(super) const GENERATOR: Self = Self::affine(
        Fp2::new(
            0x1a34_7223_7c2f_b305_2865_92ad_7b38_33aa,
            0x1e1f_553f_2878_aa9c_9686_9fb3_60ac_77f6,
        ),
        Fp2::new(
            0x0e3f_ee9b_a120_785a_b924_a246_2bcb_b287,
            0x6e1c_4af8_630e_0242_49a7_c344_844c_8b5c,
        ),
    );

    pub(super) const fn affine(x: Fp2, y: Fp2) -> Self {
        Self { x, y, z: Fp2::ONE, t: [x, y] }
    }

    pub fn new(point: &Point) -> Self {
        Self::affine(Fp2::from_words(point.0.x), Fp2::from_words(point.0.y))
    }

    pub fn plus(mut self, point: &Point) -> Self {
        let Self { x, y, .. } = Self::new(point);
        self.add(Pick { addend: &Addend::new(x, y), negate: false });
        self
    }

    pub(super) fn addend(&self) -> ScaledAddend {
        ScaledAddend(Addend::with_product(self.x, self.y, self.t[0] * &self.t[1]), self.z)
    }

    /// Seven multiplications.
    pub(super) fn add(&mut self, pick: Pick<'_>) {
        self.add_over(pick, self.z);
    }

    /// Eight multiplications.
    pub(super) fn add_scaled(&mut self, ScaledAddend(addend, z): &ScaledAddend, negate: bool) {
        self.add_over(Pick { addend, negate }, self.z * z);
    }

    /// Adds, given the product `d` of the two points' Z.
    #[inline(always)]
    fn add_over(&mut self, pick: Pick<'_>, d: Fp2) {
        let [plus, minus] = pick.sides();
        let t = (self.t[0] * &self.t[1]).negated_if(pick.negate);
        let (a, b) = ((self.y - self.x) * minus, (self.y + self.x) * plus);
        let c = t * &pick.addend.dxy;
        self.t = [b - a, b + a];
        self.finish(d - c, d + c);
    }

    pub(super) fn double(&mut self) {
        let (xx, yy, zz) = (self.x.square(), self.y.square(), self.z.square());
        let (g, h) = (yy - xx, yy + xx);
        self.t = [(self.x + self.y).square() - h, h];
        self.finish(zz + zz - g, g);
    }

    /// The step that ends both formulas, once `t` holds their E and H.
    #[inline(always)]
    fn finish(&mut self, f: Fp2, g: Fp2) {
        self.x = f * &self.t[0];
        self.y = g * &self.t[1];
        self.z = f * &g;
    }

    /// The affine x and y of each point, for the price of one inversion.
    pub(super) fn normalize_all(points: &[Self]) -> impl Iterator<Item = (Fp2, Fp2)> {
        let mut inverses: Vec<_> = points.iter().map(|point| point.z).collect();
        Fp2::invert_all(&mut inverses);
        points.iter().zip(inverses).map(|(point, inverse)| (inverse * &point.x, inverse * &point.y))
    }

    /// What [`Point::encode`] gives for each point.
    pub(super) fn encode_all(points: &[Self]) -> Vec<[u8; 32]> {
        let encode = |(x, y): (Fp2, Fp2)| {
            let mut bytes = [0; 32];
            bytes[..16].copy_from_slice(&y.re.canonical().to_le_bytes());
            bytes[16..].copy_from_slice(&(y.im.canonical() | x.sign() << 127).to_le_bytes());
            bytes
        };
        Self::normalize_all(points).map(encode).collect()
    }
}
