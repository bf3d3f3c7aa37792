//! Randomness, keyed hashing that wipes its key, and a clean stack after work on secrets.

use ring::hmac;
use ring::rand::{SecureRandom, SystemRandom};
use zeroize::Zeroizing;

/// Fresh bytes from the operating system.
///
/// # Panics
/// If the system has no random source, which no input can bring about and nothing can work around.
pub fn random<const N: usize>() -> Zeroizing<[u8; N]> {
    let mut bytes = Zeroizing::new([0; N]);
    SystemRandom::new().fill(&mut *bytes).expect("the system's random source works");
    bytes
}

/// How deep the stack is wiped after one operation of the scheme. Frames that are not optimised are
/// several times as large.
pub const OPERATION: usize = if cfg!(debug_assertions) { 32 << 10 } else { 8 << 10 };
/// How deep it is wiped after a task, such as reading a file of keys or opening a vault.
pub const TASK: usize = 8 * OPERATION;

/// Does `work`, and then zeroes `DEPTH` bytes of the stack that it ran on.
///
/// That is where the compiler, ring and FourQlib leave copies that no destructor sees. The result
/// is not wiped, so it must hold any secret behind a pointer.
#[inline(always)]
pub fn wiping_stack<const DEPTH: usize, T>(work: impl FnOnce() -> T) -> T {
    #[inline(never)]
    fn in_deeper_frames<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
    let result = in_deeper_frames(work);
    zeroize::zeroize_stack::<DEPTH>();
    result
}

/// What valgrind's memcheck is told of a value, as the number of its client request.
///
/// It reports each branch and address that depends on undefined bytes, so `tests/secrets` has it
/// take secrets for those.
#[derive(Clone, Copy)]
pub enum Secrecy {
    Secret = 0x4d43_0001,
    Public = 0x4d43_0002,
}

impl Secrecy {
    /// Marks `value`. Outside valgrind, this does nothing.
    #[inline]
    #[allow(unsafe_code, reason = "valgrind looks for these very instructions")]
    pub fn mark<T>(self, value: &mut T) {
        let _request = [self as usize, std::ptr::from_mut(value) as usize, size_of::<T>(), 0, 0, 0];
        #[cfg(target_arch = "x86_64")]
        // SAFETY: the rotations add up to two whole turns, and the exchange is of one register.
        unsafe {
            std::arch::asm!(
                "rol rdi, 3; rol rdi, 13; rol rdi, 61; rol rdi, 51; xchg rbx, rbx",
                in("rax") _request.as_ptr(),
                inout("rdx") 0 => _,
                options(nostack),
            );
        }
    }
}

/// An HMAC key with its padded blocks already hashed.
pub struct MacKey(hmac::Key);

impl MacKey {
    pub fn sha256(key: &[u8]) -> Self {
        Self(hmac::Key::new(hmac::HMAC_SHA256, key))
    }

    pub fn sha512(key: &[u8]) -> Self {
        Self(hmac::Key::new(hmac::HMAC_SHA512, key))
    }

    /// The first `N` bytes of the MAC of `parts` joined. `N` is at most the hash's length.
    pub fn tag<const N: usize>(&self, parts: &[&[u8]]) -> Zeroizing<[u8; N]> {
        let mut context = hmac::Context::with_key(&self.0);
        for part in parts {
            context.update(part);
        }
        let mut tag = Zeroizing::new([0; N]);
        tag.copy_from_slice(&context.sign().as_ref()[..N]);
        tag
    }
}

impl Drop for MacKey {
    fn drop(&mut self) {
        // ring does not wipe. Its key is plain data, so putting another in its place does.
        self.0 = hmac::Key::new(self.0.algorithm(), &[]);
        std::hint::black_box(&self.0);
    }
}

/// The hash of `parts` joined, cut to `N` bytes.
pub fn digest<const N: usize>(
    algorithm: &'static ring::digest::Algorithm,
    parts: &[&[u8]],
) -> [u8; N] {
    let mut context = ring::digest::Context::new(algorithm);
    for part in parts {
        context.update(part);
    }
    let mut out = [0; N];
    out.copy_from_slice(&context.finish().as_ref()[..N]);
    out
}

/// SHA-256 of `parts` joined, cut to `N` bytes.
pub fn sha256<const N: usize>(parts: &[&[u8]]) -> [u8; N] {
    digest(&ring::digest::SHA256, parts)
}
