//! Processes that this one starts.

use std::process::Child;

/// A process that ends when this is dropped, however that comes about.
pub(crate) struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
