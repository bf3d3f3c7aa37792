//! What the machine provides: files, streams and threads.

pub(crate) mod child;
pub(crate) mod files;
pub(crate) mod handover;
pub(crate) mod html;
pub(crate) mod parallel;
pub(crate) mod paste;
pub(crate) mod process;
pub(crate) mod report;
pub(crate) mod source;
pub(crate) mod spelling;
pub(crate) mod table;
pub(crate) mod tail;
pub(crate) mod text;
pub(crate) mod turn;
pub(crate) mod watch;
