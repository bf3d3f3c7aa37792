//! What the machine provides: files, streams and threads.

pub(crate) mod files;
pub(crate) mod parallel;
pub(crate) mod source;
pub(crate) mod spelling;
