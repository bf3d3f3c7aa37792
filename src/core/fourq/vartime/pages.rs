//! The memory of a table, in huge pages if it is large.
//!
//! Entries are read at random, and with small pages nearly every read also misses the TLB.

#![allow(unsafe_code, reason = "a `Vec` cannot be aligned to a huge page, and madvise is foreign")]

use std::alloc::{self, Layout};
use std::ffi::{c_int, c_void};
use std::ptr::NonNull;

use super::point::Addend;

const HUGE_PAGE: usize = 2 << 20;

const MADV_DONTNEED: c_int = 4;
const MADV_HUGEPAGE: c_int = 14;

/// A fixed number of addends.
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

    /// `len` identities.
    pub fn new(len: usize) -> Self {
        let layout = Self::layout(len);
        // SAFETY: the size is not zero.
        let start = NonNull::new(unsafe { alloc::alloc(layout) });
        let start = start.unwrap_or_else(|| alloc::handle_alloc_error(layout));
        let mut pages = Self { start: start.cast(), len: 0, layout };
        if layout.align() == HUGE_PAGE {
            pages.clear_and_advise(MADV_HUGEPAGE);
        }
        for place in 0..len {
            // SAFETY: that place is inside the allocation, and aligned.
            unsafe { pages.start.add(place).write(Addend::IDENTITY) };
        }
        pages.len = len;
        pages
    }

    /// Empties the list, and tells Linux how to treat the pages that lie wholly inside it.
    fn clear_and_advise(&mut self, advice: c_int) {
        self.len = 0;
        unsafe extern "C" {
            safe fn getpagesize() -> c_int;
            fn madvise(start: *mut c_void, size: usize, advice: c_int) -> c_int;
        }
        let start = self.start.as_ptr().cast::<c_void>();
        let page = getpagesize() as usize;
        let first = start.addr().next_multiple_of(page);
        let end = (start.addr() + self.layout.size()) / page * page;
        if cfg!(target_os = "linux") && first < end {
            // SAFETY: these whole pages are ours and hold nothing. A refusal does no harm.
            unsafe { madvise(start.with_addr(first), end - first, advice) };
        }
    }
}

impl std::ops::Deref for Pages {
    type Target = [Addend];

    fn deref(&self) -> &[Addend] {
        // SAFETY: `new` has written the first `len`.
        unsafe { std::slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }
}

impl std::ops::DerefMut for Pages {
    fn deref_mut(&mut self) -> &mut [Addend] {
        // SAFETY: as for `deref`, and they are borrowed with `self`.
        unsafe { std::slice::from_raw_parts_mut(self.start.as_ptr(), self.len) }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // The allocator would keep the pages for the thread that built the table, beyond our bound.
        self.clear_and_advise(MADV_DONTNEED);
        // SAFETY: `new` allocated it with this layout.
        unsafe { alloc::dealloc(self.start.as_ptr().cast(), self.layout) }
    }
}
