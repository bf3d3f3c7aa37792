//! Integers modulo the group order N. The arithmetic is FourQlib's, in constant time.

use zeroize::{Zeroize, ZeroizeOnDrop, Zeroizing};

use super::ffi::{self, Digits};
use crate::secret::Secrecy;

/// The prime order N of the group that G generates.
pub(super) const ORDER: ffi::Words =
    [0x2fb2_540e_c776_8ce7, 0xdfbd_004d_fe0f_7999, 0xf053_9782_9cbc_14e5, 0x0029_cbc1_4e5e_0a72];

/// An integer below N. It may be secret, so it is wiped and has no `Debug`.
#[derive(Clone, Default, Zeroize, ZeroizeOnDrop)]
pub struct Scalar(pub(super) Digits);

impl Scalar {
    /// A 512-bit little-endian integer, mod N.
    pub fn from_wide(bytes: &[u8; 64]) -> Self {
        let half = |i: usize| Zeroizing::new(Digits::from_bytes(&bytes.as_chunks().0[i]));
        let (mut low, mut high) = (Self::default(), Self::default());
        ffi::reduce(&half(0), &mut low.0);
        // The Montgomery form of a value is that value times 2^256.
        ffi::to_montgomery(&half(1), &mut high.0);
        &low + &high
    }

    /// A little-endian integer, unless it is N or more.
    pub fn from_canonical(bytes: &[u8; 32]) -> Option<Self> {
        let given = Self(Digits::from_bytes(bytes));
        let mut reduced = Self::default();
        ffi::reduce(&given.0, &mut reduced.0);
        let mut canonical = subtle::ConstantTimeEq::ct_eq(&given.0.0[..], &reduced.0.0[..]);
        Secrecy::Public.mark(&mut canonical);
        bool::from(canonical).then_some(reduced)
    }

    /// A little-endian integer, unless it is N or more. Quicker, for public values.
    pub fn from_canonical_vartime(bytes: &[u8; 32]) -> Option<Self> {
        Self::is_canonical_vartime(bytes).then(|| Self(Digits::from_bytes(bytes)))
    }

    /// Whether a public little-endian integer is below N.
    #[inline]
    pub(super) fn is_canonical_vartime(bytes: &[u8; 32]) -> bool {
        let words = bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
        words.rev().lt(ORDER.into_iter().rev())
    }

    pub fn to_bytes(&self) -> Zeroizing<[u8; 32]> {
        Zeroizing::new(self.0.to_bytes())
    }
}

impl From<u128> for Scalar {
    fn from(value: u128) -> Self {
        Self(Digits([value as u64, (value >> 64) as u64, 0, 0]))
    }
}

impl std::ops::Add for &Scalar {
    type Output = Scalar;

    fn add(self, other: Self) -> Scalar {
        let mut sum = Scalar::default();
        ffi::add(&self.0, &other.0, &mut sum.0);
        sum
    }
}

impl std::ops::Sub for &Scalar {
    type Output = Scalar;

    fn sub(self, other: Self) -> Scalar {
        let mut difference = Scalar::default();
        ffi::subtract(&self.0, &other.0, &mut difference.0);
        difference
    }
}

/// A scalar in Montgomery form, so that each product with it is a single multiplication.
#[derive(Zeroize, ZeroizeOnDrop)]
pub struct Multiplier(Digits);

impl Multiplier {
    pub fn new(factor: &Scalar) -> Self {
        let mut multiplier = Self(Digits::default());
        ffi::to_montgomery(&factor.0, &mut multiplier.0);
        multiplier
    }

    pub fn times(&self, other: &Scalar) -> Scalar {
        let mut product = Scalar::default();
        ffi::montgomery_multiply(&self.0, &other.0, &mut product.0);
        product
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_order_is_the_first_value_refused() {
        let mut bytes = Digits(ORDER).to_bytes();
        assert!(
            Scalar::from_canonical(&bytes).is_none()
                && Scalar::from_canonical_vartime(&bytes).is_none()
        );
        bytes[0] -= 1;
        for last in [Scalar::from_canonical(&bytes), Scalar::from_canonical_vartime(&bytes)] {
            assert_eq!(*(&last.unwrap() + &Scalar::from(1)).to_bytes(), [0; 32]);
        }
    }
}
