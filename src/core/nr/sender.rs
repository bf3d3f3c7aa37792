//! Who sent a frame.

use super::Radio;
use crate::Timestamp;

/// The best that a framing offers to tell one cell's frames from another's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sender {
    Radio(Radio),
    /// A simulator's token for one gNB.
    Token(u64),
    /// An interface with its addresses and ports, which several cells may share.
    Flow(u64),
}

impl Sender {
    pub fn radio(self) -> Option<Radio> {
        if let Self::Radio(radio) = self { Some(radio) } else { None }
    }

    pub fn is_one_cell(self) -> bool {
        !matches!(self, Self::Flow(_))
    }
}

/// Where, from whom and when a frame was received.
#[derive(Clone, Copy, Debug)]
pub struct Arrival {
    /// Each interface of a capture is a receiver of its own.
    pub interface: u32,
    pub sender: Sender,
    pub time: Timestamp,
}
