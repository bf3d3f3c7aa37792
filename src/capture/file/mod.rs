//! The file formats. Records keep their raw bytes, so what is not changed is written back exactly.

mod buried;
pub(crate) mod diag;
mod foreign;
mod hexlines;
pub(super) mod packet;
pub(crate) mod pcap;
pub(super) mod pcapng;
pub(super) mod reader;
pub(super) mod record;
pub(super) mod seams;
