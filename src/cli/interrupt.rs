//! Ctrl-C: no half-written file stays, and a command with a summary gets to print it.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::output::Status;

static DEFERRED: AtomicBool = AtomicBool::new(false);
static REQUESTED: AtomicBool = AtomicBool::new(false);

pub(super) fn install() {
    // Without a handler Ctrl-C still ends the process, only less tidily.
    let _ = ctrlc::set_handler(|| {
        if REQUESTED.swap(true, Relaxed) || !DEFERRED.load(Relaxed) {
            exit();
        }
    });
}

/// Ends the process as Ctrl-C does.
pub(super) fn exit() {
    crate::host::files::remove_drafts(|| std::process::exit(Status::Interrupted as i32));
}

/// From now on the first Ctrl-C only ends the input, and the second ends the process.
pub(super) fn defer() {
    DEFERRED.store(true, Relaxed);
}

/// Whether Ctrl-C was pressed.
pub(super) fn requested() -> bool {
    REQUESTED.load(Relaxed)
}
