//! Points of -x² + y² = 1 + d·x²·y² in extended coordinates (Hisil, Wong, Carter and Dawson, 2008).
//!
//! As d is not a square, the formulas hold for every pair of points of the curve, inside the
//! subgroup or not, and Z is never zero.

use super::field::{Field, Fp, Fp2, MOST_LANES};

pub(super) const D: Fp2 =
    Fp2::new(0x0000_0000_0000_00e4_0000_0000_0000_0142, 0x5e47_2f84_6657_e0fc_b382_1488_f1fc_0c8d);

/// In each lane, the point (X/Z, Y/Z). T = XY/Z stays as two factors, since only an addition needs
/// it. X, Y and Z weigh at most 2.
#[derive(Clone, Copy)]
pub struct Projective<F = Fp> {
    pub(super) x: Fp2<F>,
    pub(super) y: Fp2<F>,
    pub(super) z: Fp2<F>,
    pub(super) t: [Fp2<F>; 2],
}

/// An affine point made ready to be added. The alignment keeps it within two cache lines.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
pub struct Addend {
    /// (y + x)/2 and (y - x)/2. The halves save doubling Z in each addition.
    pub(super) sides: [Fp2; 2],
    /// d·x·y.
    pub(super) dxy: Fp2,
}

/// An addend or its negative.
#[derive(Clone, Copy)]
pub(super) struct Pick<'a> {
    pub addend: &'a Addend,
    pub negate: bool,
}

/// A point made ready to be added without an inversion: an [`Addend`] times a scale, and the scale.
#[derive(Clone, Copy)]
pub(super) struct ScaledAddend(pub Addend, pub Fp2);

impl Addend {
    pub(super) const IDENTITY: Self = Self { sides: [Fp2::new(1 << 126, 0); 2], dxy: Fp2::ZERO };

    pub(super) fn new(x: Fp2, y: Fp2) -> Self {
        Self { sides: [(y + x).half(), (y - x).half()], dxy: &(&x * &y) * &D }
    }

    /// In each lane, the one whose parts are y + x, y - x and `dxy`.
    #[inline(always)]
    pub(super) fn store<F: Field>(x: Fp2<F>, y: Fp2<F>, dxy: Fp2<F>) -> impl Fn(usize) -> Self {
        let (plus, minus, dxy) = ((y + x).store(), (y - x).store(), dxy.store());
        move |lane| Self { sides: [plus(lane), minus(lane)], dxy: dxy(lane) }
    }
}

impl ScaledAddend {
    pub const IDENTITY: Self = Self(Addend::IDENTITY, Fp2::ONE);
}

impl<'a> Pick<'a> {
    /// What a lane adds when it has nothing to add.
    pub const NOTHING: Self = Self::plus(&Addend::IDENTITY);

    pub const fn plus(addend: &'a Addend) -> Self {
        Self { addend, negate: false }
    }

    /// Its (y + x)/2, which negation swaps with the next.
    #[inline(always)]
    fn sum(self) -> &'a Fp2 {
        &self.addend.sides[usize::from(self.negate)]
    }

    /// Its (y - x)/2.
    #[inline(always)]
    fn difference(self) -> &'a Fp2 {
        &self.addend.sides[usize::from(!self.negate)]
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
    pub(crate) const IDENTITY: Self = Self::affine(Fp2::ZERO, Fp2::ONE);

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

    pub(super) fn addend(&self) -> ScaledAddend {
        let mut only = ScaledAddend::IDENTITY;
        self.addends(&mut |_, addend| only = addend);
        only
    }
}

/// A list of picks has one for each lane.
impl<F: Field> Projective<F> {
    pub(super) fn load<'a>(point: impl Fn(usize) -> &'a Projective) -> Self {
        Self::load_all(&std::array::from_fn(point))
    }

    fn load_all(points: &[&Projective; MOST_LANES]) -> Self {
        let point = |lane: usize| points[lane];
        F::compiled(
            #[inline(always)]
            || Self {
                x: F::load(|lane| &point(lane).x, 0),
                y: F::load(|lane| &point(lane).y, 0),
                z: F::load(|lane| &point(lane).z, 0),
                t: [F::load(|lane| &point(lane).t[0], 0), F::load(|lane| &point(lane).t[1], 0)],
            },
        )
    }

    /// Hands `take` the point in each lane.
    pub(super) fn store(&self, take: &mut dyn FnMut(Projective)) {
        F::compiled(
            #[inline(always)]
            || {
                let (x, y, z) = (self.x.store(), self.y.store(), self.z.store());
                let (e, h) = (self.t[0].store(), self.t[1].store());
                for i in 0..F::LANES {
                    take(Projective { x: x(i), y: y(i), z: z(i), t: [e(i), h(i)] });
                }
            },
        );
    }

    pub(super) fn of_picks(picks: &[Pick<'_>]) -> Self {
        F::compiled(
            #[inline(always)]
            || {
                let plus = F::load(|lane| picks[lane].sum(), 0);
                let minus = F::load(|lane| picks[lane].difference(), 0);
                let (x, y) = ((plus - minus).carry(), (plus + minus).carry());
                Self { x, y, z: Fp2::splat(&Fp2::ONE), t: [x, y] }
            },
        )
    }

    /// Hands `take` each lane's number and its point, scaled by 2Z.
    pub(super) fn addends(&self, take: &mut dyn FnMut(usize, ScaledAddend)) {
        F::compiled(
            #[inline(always)]
            || {
                let dxy = &(&self.t[0] * &self.t[1]) * &Fp2::splat(&(D + D));
                let (addend, z) = (Addend::store(self.x, self.y, dxy), (self.z + self.z).store());
                for lane in 0..F::LANES {
                    take(lane, ScaledAddend(addend(lane), z(lane)));
                }
            },
        );
    }

    /// Seven multiplications, during which the entries in `ahead` are fetched from memory.
    pub(super) fn add(&mut self, picks: &[Pick<'_>], ahead: &[Pick<'_>]) {
        F::compiled(
            #[inline(always)]
            || {
                let picks = &picks[..F::LANES];
                let mut negate = 0;
                for (lane, pick) in picks.iter().enumerate() {
                    negate |= u8::from(pick.negate) << lane;
                }
                let a = &(self.y - self.x) * &F::load(|lane| picks[lane].difference(), 0);
                let b = &(self.y + self.x) * &F::load(|lane| picks[lane].sum(), 0);
                let dxy = F::load(|lane| &picks[lane].addend.dxy, negate);
                // After the loads, which would otherwise queue behind these misses of the TLB.
                for pick in ahead {
                    pick.prefetch();
                }
                let c = &(&self.t[0] * &self.t[1]) * &dxy;
                self.t = [b - a, b + a];
                self.finish(self.z - c, self.z + c);
            },
        );
    }

    /// Eight multiplications. Each pick is of a [`ScaledAddend`] with this scale.
    pub(super) fn add_scaled(&mut self, picks: &[Pick<'_>], scales: &[&Fp2]) {
        // The formula uses Z only in its product with the other point's.
        F::compiled(
            #[inline(always)]
            || self.z = &self.z * &F::load(|lane| scales[lane], 0),
        );
        self.add(picks, &[]);
    }

    /// Four squarings and three multiplications.
    pub(super) fn double(&mut self) {
        F::compiled(
            #[inline(always)]
            || {
                let (xx, yy, zz) = (self.x.square(), self.y.square(), self.z.square());
                let h = yy + xx;
                self.t = [(self.x + self.y).square() - h, h];
                self.finish(zz + zz + xx - yy, yy - xx);
            },
        );
    }

    /// The step that ends both formulas, once `t` holds their E and H.
    #[inline(always)]
    fn finish(&mut self, f: Fp2<F>, g: Fp2<F>) {
        self.x.set_product(&self.t[0], &f);
        self.y.set_product(&self.t[1], &g);
        self.z.set_product(&g, &f);
    }
}
