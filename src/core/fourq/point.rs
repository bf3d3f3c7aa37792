//! Points of the curve, with the checks that FourQlib leaves out.

use super::ffi::{self, Addend, Affine, Digits, Extended};
use super::scalar::{ORDER, Scalar};
use crate::secret::Secrecy;

/// The field's prime, 2^127 - 1.
const P: u128 = u128::MAX >> 1;

/// A point of the curve with reduced coordinates, though not always of the subgroup of order N.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Point(pub(super) Affine);

impl Point {
    pub const IDENTITY: Self = Self(Affine { x: [0; 4], y: [1, 0, 0, 0] });

    /// k·G, in constant time. The product is public, wherever the scheme asks for one.
    pub fn mul_base(k: &Scalar) -> Self {
        let mut product = Affine::default();
        ffi::mul_fixed(&k.0, &mut product);
        Secrecy::Public.mark(&mut product);
        Self(product)
    }

    /// k·self. It means nothing for a point outside the subgroup.
    pub fn mul(&self, k: &Scalar) -> Option<Self> {
        let mut product = Affine::default();
        ffi::mul_variable(&self.0, &k.0, &mut product, false).then_some(Self(product))
    }

    /// k·G + l·self, for public scalars. It means nothing for a point outside the subgroup.
    pub fn mul_double_vartime(&self, k: &Scalar, l: &Scalar) -> Option<Self> {
        let mut sum = Affine::default();
        ffi::mul_double(&k.0, &self.0, &l.0, &mut sum).then_some(Self(sum))
    }

    /// Reads the canonical encoding of a point of the curve, and nothing else.
    pub fn decode(bytes: &[u8; 32]) -> Option<Self> {
        // FourQlib takes y unreduced, and with bit 127 set even takes points off the curve.
        let [low, high] = [0, 1].map(|half| u128::from_le_bytes(bytes.as_chunks().0[half]));
        if low >= P || high & P == P {
            return None;
        }
        let mut point = Affine::default();
        if ffi::decode(&Digits::from_bytes(bytes), &mut point) != ffi::SUCCESS {
            return None;
        }
        // It may leave a half of x as p, which is zero.
        for half in point.x.as_chunks_mut::<2>().0 {
            if *half == [P as u64, (P >> 64) as u64] {
                *half = [0, 0];
            }
        }
        // What remains is a sign bit that is set though x is zero.
        Some(Self(point)).filter(|point| point.encode() == *bytes)
    }

    pub fn encode(&self) -> [u8; 32] {
        let mut bytes = Digits::default();
        ffi::encode(&self.0, &mut bytes);
        bytes.to_bytes()
    }

    /// This point plus all the others.
    pub fn plus<'a>(&self, others: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut sum = self.extended();
        for other in others {
            ffi::add_to(&other.addend(), &mut sum);
        }
        Self::normalized(sum)
    }

    /// Whether the point has order exactly N.
    pub fn has_prime_order_vartime(&self) -> bool {
        // Plain double-and-add, since FourQlib's multiplication is only right inside the subgroup.
        let (addend, mut multiple) = (self.addend(), Self::IDENTITY.extended());
        for bit in (0..246).rev() {
            ffi::double(&mut multiple);
            if ORDER[bit / 64] >> (bit % 64) & 1 == 1 {
                ffi::add_to(&addend, &mut multiple);
            }
        }
        *self != Self::IDENTITY && Self::normalized(multiple) == Self::IDENTITY
    }

    fn extended(&self) -> Extended {
        let mut extended = Extended::default();
        ffi::extend(&self.0, &mut extended);
        extended
    }

    fn addend(&self) -> Addend {
        let mut addend = Addend::default();
        ffi::prepare(&self.extended(), &mut addend);
        addend
    }

    fn normalized(mut point: Extended) -> Self {
        let mut affine = Affine::default();
        ffi::normalize(&mut point, &mut affine);
        Self(affine)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn multiples_of_the_generator_add_up_and_survive_encoding() {
        let [two, three, five] = [2, 3, 5].map(|k| Point::mul_base(&k.into()));
        assert!(two.plus([&three]) == five);
        assert!(Point::decode(&five.encode()) == Some(five));
        assert!(five.has_prime_order_vartime());
        assert!(!Point::IDENTITY.has_prime_order_vartime());
    }

    #[test]
    fn zero_has_no_negative_encoding() {
        let mut bytes = Point::IDENTITY.encode();
        assert!(Point::decode(&bytes) == Some(Point::IDENTITY));
        bytes[31] |= 0x80;
        assert!(Point::decode(&bytes).is_none());
    }
}
