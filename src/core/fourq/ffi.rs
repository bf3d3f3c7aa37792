//! FourQlib's C functions, in the build that suits this processor.

#![allow(unsafe_code, reason = "this is the foreign function interface")]

/// An element of GF(p²), or an integer of 256 bits, as little-endian words.
pub(super) type Words = [u64; 4];

/// The AVX2 code loads its operands with aligned moves.
#[derive(Clone, Copy, Default, PartialEq, Eq, zeroize::Zeroize)]
#[repr(C, align(32))]
pub(super) struct Digits(pub Words);

/// `point_affine`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(C, align(32))]
pub(super) struct Affine {
    pub x: Words,
    pub y: Words,
}

/// `point_extproj`: X, Y, Z, and T as two factors.
#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
pub(super) struct Extended([Words; 5]);

/// `point_extproj_precomp`: a point made ready to be added.
#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
pub(super) struct Addend([Words; 4]);

/// `ECCRYPTO_SUCCESS`.
pub(super) const SUCCESS: std::ffi::c_uint = 1;

/// Declares each function for both builds, and a safe function that calls the right one.
///
/// A parameter is `&mut` wherever FourQlib writes to it, scratch use of inputs included.
macro_rules! bind {
    ($($(#[$gate:meta])? $name:ident = $symbol:literal ($($arg:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        bind!(@build plain "plain" $($(#[$gate])? $name $symbol ($($arg: $type),*) ($($result)?))*);
        #[cfg(all(target_arch = "x86_64", target_os = "linux"))]
        bind!(@build avx2 "avx2" $($(#[$gate])? $name $symbol ($($arg: $type),*) ($($result)?))*);
        $($(#[$gate])? pub(super) fn $name($($arg: $type),*) $(-> $result)? {
            #[cfg(all(target_arch = "x86_64", target_os = "linux"))]
            if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi2") {
                // SAFETY: as below, and the processor has the instructions of this build.
                return unsafe { avx2::$name($($arg),*) };
            }
            // SAFETY: each argument is a reference to the C type, with its size and alignment, and
            // FourQlib keeps no pointer and no global state. Every bit pattern is a valid input.
            unsafe { plain::$name($($arg),*) }
        })*
    };
    (@build $module:ident $prefix:literal $($(#[$gate:meta])? $name:ident $symbol:literal ($($arg:ident: $type:ty),*) ($($result:ty)?))*) => {
        mod $module {
            use super::{Addend, Affine, Digits, Extended};
            unsafe extern "C" {
                $($(#[$gate])? #[link_name = concat!("fgauth_", $prefix, "_", $symbol)]
                pub fn $name($($arg: $type),*) $(-> $result)?;)*
            }
        }
    };
}

bind! {
    reduce = "modulo_order"(a: &Digits, out: &mut Digits);
    add = "add_mod_order"(a: &Digits, b: &Digits, out: &mut Digits);
    subtract = "subtract_mod_order"(a: &Digits, b: &Digits, out: &mut Digits);
    to_montgomery = "to_Montgomery"(a: &Digits, out: &mut Digits);
    montgomery_multiply = "Montgomery_multiply_mod_order"(a: &Digits, b: &Digits, out: &mut Digits);
    mul_fixed = "ecc_mul_fixed"(k: &Digits, out: &mut Affine) -> bool;
    mul_double = "ecc_mul_double"(k: &Digits, q: &Affine, l: &Digits, out: &mut Affine) -> bool;
    mul_variable = "ecc_mul"(q: &Affine, k: &Digits, out: &mut Affine, clear_cofactor: bool) -> bool;
    encode = "encode"(point: &Affine, out: &mut Digits);
    extend = "point_setup"(point: &Affine, out: &mut Extended);
    prepare = "R1_to_R2"(point: &Extended, out: &mut Addend);
    add_to = "eccadd"(addend: &Addend, sum: &mut Extended);
    double = "eccdouble"(point: &mut Extended);
    normalize = "eccnorm"(point: &mut Extended, out: &mut Affine);
}

/// Always the plain build. The assembly of the other drops a borrow when it squares an element whose
/// parts have equal low words. Chance does not bring that about, but whoever writes an encoding can.
pub(super) fn decode(bytes: &Digits, out: &mut Affine) -> std::ffi::c_uint {
    unsafe extern "C" {
        fn fgauth_plain_decode(bytes: &Digits, out: &mut Affine) -> std::ffi::c_uint;
    }
    // SAFETY: as in `bind`.
    unsafe { fgauth_plain_decode(bytes, out) }
}

impl Digits {
    pub fn from_bytes(bytes: &[u8; 32]) -> Self {
        Self(std::array::from_fn(|i| u64::from_le_bytes(bytes.as_chunks().0[i])))
    }

    pub fn to_bytes(self) -> [u8; 32] {
        std::array::from_fn(|i| self.0[i / 8].to_le_bytes()[i % 8])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The chosen build is the AVX2 one on most machines, which leaves the plain one unrun.
    #[test]
    fn the_plain_build_agrees_with_the_chosen_one() {
        crate::processor::has!("avx2", "bmi2");
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..50 {
            let [k, l] = [(); 2].map(|()| Digits([(); 4].map(|()| random.u64(..))));
            let [mut q, mut r, mut plain_q, mut plain_r] = [Affine::default(); 4];
            assert!(mul_fixed(&k, &mut q) && mul_double(&k, &q, &l, &mut r));
            // SAFETY: as in `bind`.
            assert!(unsafe {
                plain::mul_fixed(&k, &mut plain_q) && plain::mul_double(&k, &q, &l, &mut plain_r)
            });
            assert!(q == plain_q && r == plain_r);
        }
    }
}
