//! PQClean's ML-KEM, as `pqcrypto-mlkem` builds it.
//!
//! The crate's own wrappers cannot start from a seed or take given randomness, and they keep
//! secrets in `Copy` types that nothing wipes. So this calls the C functions beneath them.

#![allow(unsafe_code, reason = "this is the foreign function interface")]

use std::ffi::c_int;

use pqcrypto_mlkem as _;
use zeroize::Zeroizing;

use super::Level;

/// The functions of one level in one implementation. Each always returns 0.
pub(super) struct Build {
    level: Level,
    keypair: unsafe extern "C" fn(*mut u8, *mut u8, *const u8) -> c_int,
    encapsulate: unsafe extern "C" fn(*mut u8, *mut u8, *const u8, *const u8) -> c_int,
    decapsulate: unsafe extern "C" fn(*mut u8, *const u8, *const u8) -> c_int,
}

macro_rules! build {
    ($level:expr, $prefix:literal) => {{
        unsafe extern "C" {
            #[link_name = concat!($prefix, "_crypto_kem_keypair_derand")]
            fn keypair(public: *mut u8, private: *mut u8, seed: *const u8) -> c_int;
            #[link_name = concat!($prefix, "_crypto_kem_enc_derand")]
            fn encapsulate(
                ciphertext: *mut u8,
                shared: *mut u8,
                public: *const u8,
                coins: *const u8,
            ) -> c_int;
            #[link_name = concat!($prefix, "_crypto_kem_dec")]
            fn decapsulate(shared: *mut u8, ciphertext: *const u8, private: *const u8) -> c_int;
        }
        Build { level: $level, keypair, encapsulate, decapsulate }
    }};
}

impl Build {
    /// The quickest one that this processor runs.
    pub fn best(level: Level) -> Self {
        #[cfg(all(target_arch = "x86_64", target_os = "linux"))]
        if is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("popcnt")
        {
            return match level {
                Level::L512 => build!(level, "PQCLEAN_MLKEM512_AVX2"),
                Level::L768 => build!(level, "PQCLEAN_MLKEM768_AVX2"),
                Level::L1024 => build!(level, "PQCLEAN_MLKEM1024_AVX2"),
            };
        }
        Self::portable(level)
    }

    pub fn portable(level: Level) -> Self {
        match level {
            Level::L512 => build!(level, "PQCLEAN_MLKEM512_CLEAN"),
            Level::L768 => build!(level, "PQCLEAN_MLKEM768_CLEAN"),
            Level::L1024 => build!(level, "PQCLEAN_MLKEM1024_CLEAN"),
        }
    }

    /// The expanded private key, which holds the public one.
    pub fn expand(&self, seed: &[u8; 64]) -> Zeroizing<Vec<u8>> {
        let mut public = vec![0; self.level.public_bytes()];
        let mut private = Zeroizing::new(vec![0; self.level.private_bytes()]);
        // SAFETY: both outputs have this level's lengths, and the function reads 64 bytes of seed.
        unsafe { (self.keypair)(public.as_mut_ptr(), private.as_mut_ptr(), seed.as_ptr()) };
        private
    }

    /// The ciphertext and the shared secret.
    pub fn encapsulate(&self, public: &[u8], coins: &[u8; 32]) -> (Vec<u8>, Zeroizing<[u8; 32]>) {
        assert_eq!(public.len(), self.level.public_bytes());
        let mut ciphertext = vec![0; self.level.ciphertext_bytes()];
        let mut shared = Zeroizing::new([0; 32]);
        // SAFETY: the key and the ciphertext have this level's lengths, and the rest 32 bytes.
        unsafe {
            (self.encapsulate)(
                ciphertext.as_mut_ptr(),
                shared.as_mut_ptr(),
                public.as_ptr(),
                coins.as_ptr(),
            )
        };
        (ciphertext, shared)
    }

    pub fn decapsulate(&self, private: &[u8], ciphertext: &[u8]) -> Zeroizing<[u8; 32]> {
        assert_eq!(private.len(), self.level.private_bytes());
        assert_eq!(ciphertext.len(), self.level.ciphertext_bytes());
        let mut shared = Zeroizing::new([0; 32]);
        // SAFETY: both inputs have this level's lengths, and the function writes 32 bytes.
        unsafe { (self.decapsulate)(shared.as_mut_ptr(), ciphertext.as_ptr(), private.as_ptr()) };
        shared
    }
}
