//! The memory of a table, in huge pages if it is large.
//!
//! Entries are read at random, and with small pages nearly every read also misses the TLB.

#![allow(unsafe_code, reason = "a `Vec` cannot be aligned to a huge page, and madvise is foreign")]

use std::alloc::{self, Layout};
use std::ptr::NonNull;

use super::point::Addend;

const HUGE_PAGE: usize = 2 << 20;

/// A list of addends with a fixed capacity. The first `len` are initialised.
pub(super) struct Pages {
    start: NonNull<Addend>,
    len: usize,
    layout: Layout,
}

// SAFETY: it owns its addends, which are plain data, as a `Vec` would.
unsafe impl Send for Pages {}
// SAFETY: as above, and nothing changes through a shared reference.
unsafe impl Sync for Pages {}

impl Pages {
    /// The memory for `capacity` addends.
    pub const fn layout(capacity: usize) -> Layout {
        let size = capacity * size_of::<Addend>();
        let align = if size < HUGE_PAGE { align_of::<Addend>() } else { HUGE_PAGE };
        match Layout::from_size_align(size, align) {
            Ok(layout) if size > 0 => layout.pad_to_align(),
            _ => panic!("a table has from one entry to a few megabytes"),
        }
    }

    pub fn new(capacity: usize) -> Self {
        let layout = Self::layout(capacity);
        // SAFETY: the size is not zero.
        let start = NonNull::new(unsafe { alloc::alloc(layout) });
        let start = start.unwrap_or_else(|| alloc::handle_alloc_error(layout));
        #[cfg(target_os = "linux")]
        if layout.align() == HUGE_PAGE {
            use std::ffi::{c_int, c_void};
            unsafe extern "C" {
                fn madvise(start: *mut c_void, size: usize, advice: c_int) -> c_int;
            }
            const MADV_HUGEPAGE: c_int = 14;
            // SAFETY: the pages are ours, and this advice changes no content. A refusal costs only speed.
            unsafe { madvise(start.as_ptr().cast(), layout.size(), MADV_HUGEPAGE) };
        }
        Self { start: start.cast(), len: 0, layout }
    }

    pub fn push(&mut self, addend: Addend) {
        assert!(self.len < self.layout.size() / size_of::<Addend>(), "the table is full");
        // SAFETY: that place is inside the allocation, and aligned.
        unsafe { self.start.add(self.len).write(addend) };
        self.len += 1;
    }
}

impl std::ops::Deref for Pages {
    type Target = [Addend];

    fn deref(&self) -> &[Addend] {
        // SAFETY: `push` has written the first `len`.
        unsafe { std::slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it with this layout.
        unsafe { alloc::dealloc(self.start.as_ptr().cast(), self.layout) }
    }
}
