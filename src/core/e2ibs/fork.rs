//! Telling, with no system call, that this process is a copy of the one that made a nonce.
//!
//! One word is cleared in every child: by the kernel where it has `MADV_WIPEONFORK`, which covers
//! a raw `clone` too, and by a handler of `pthread_atfork`, which covers the systems and emulators
//! that do not.

#![allow(unsafe_code, reason = "mmap, madvise and pthread_atfork are foreign")]

use std::ptr::null_mut;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

/// The word, unless the system refused to watch it.
static WORD: OnceLock<Option<&'static AtomicU64>> = OnceLock::new();
/// A child inherits this, so each generation is higher than those of all its ancestors.
static GENERATIONS: AtomicU64 = AtomicU64::new(0);

#[derive(Clone, Copy)]
pub(super) struct ForkWatch(&'static AtomicU64);

impl ForkWatch {
    pub fn new() -> Option<Self> {
        WORD.get_or_init(watched_word).map(Self)
    }

    /// A number that stays the same within a process, and that no ancestor of it has had.
    pub fn generation(self) -> u64 {
        if self.0.load(SeqCst) == 0 {
            // Whichever thread comes first names it.
            let _ =
                self.0.compare_exchange(0, GENERATIONS.fetch_add(1, SeqCst) + 1, SeqCst, SeqCst);
        }
        self.0.load(SeqCst)
    }
}

extern "C" fn in_child() {
    if let Some(Some(word)) = WORD.get() {
        word.store(0, SeqCst);
    }
}

fn watched_word() -> Option<&'static AtomicU64> {
    let (size, access) = (size_of::<AtomicU64>(), libc::PROT_READ | libc::PROT_WRITE);
    // SAFETY: this asks for a new page of our own, and names no memory.
    let page =
        unsafe { libc::mmap(null_mut(), size, access, libc::MAP_PRIVATE | libc::MAP_ANON, -1, 0) };
    // SAFETY: the handler only stores to an atomic, which is safe in a child.
    if page == libc::MAP_FAILED || unsafe { libc::pthread_atfork(None, None, Some(in_child)) } != 0
    {
        return None;
    }
    #[cfg(target_os = "linux")]
    // SAFETY: the page is ours, and holds only the word. A refusal leaves the handler to clear it.
    unsafe {
        libc::madvise(page, size, libc::MADV_WIPEONFORK);
    }
    // SAFETY: the page is aligned, starts as zeros, is never unmapped, and has no other user.
    Some(unsafe { AtomicU64::from_ptr(page.cast()) })
}
