//! Ctrl-C, SIGTERM and SIGHUP: no half-written file stays, and a command that reads a stream gets
//! to finish what it holds.

use std::ffi::c_int;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::host::process::ignores;

/// `timeout` and a closing terminal send their signal twice. Within this time, that is one request.
const ECHO: Duration = Duration::from_secs(1);

static DEFERRED: AtomicBool = AtomicBool::new(false);
/// The last signal, or 0. The handler itself sets it, before any read or write can fail for it.
static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// If this fails, the signals still end the process, only less tidily.
pub(super) fn install() -> std::io::Result<()> {
    let mut signals = Signals::new([0; 0])?;
    let handle = signals.handle();
    std::thread::Builder::new().spawn(move || {
        let mut first: Option<Instant> = None;
        for signal in &mut signals {
            let insists = first.is_some_and(|first| signal == SIGINT || first.elapsed() > ECHO);
            if insists || !DEFERRED.load(Relaxed) {
                exit();
            }
            first.get_or_insert_with(Instant::now);
        }
    })?;
    // `nohup` asks for SIGHUP to be ignored. A shell does that to SIGINT in any background job.
    for signal in [SIGINT, SIGTERM, SIGHUP].into_iter().filter(|&it| it == SIGINT || !ignores(it)) {
        signal_hook::flag::register_usize(signal, Arc::clone(&SIGNAL), signal as usize)?;
        handle.add_signal(signal)?;
    }
    Ok(())
}

/// Ends the process as the signal does, or as Ctrl-C does if none came.
pub(super) fn exit() {
    crate::host::files::remove_drafts(|| std::process::exit(status().into()));
}

/// From now on the first request to stop only ends the input, and the second ends the process.
pub(super) fn defer() {
    DEFERRED.store(true, Relaxed);
}

/// Whether the process was told to stop. Before [`defer`] the answer is never yes, because the
/// process ends instead: a command must not take a part of its input for the whole.
pub(super) fn requested() -> bool {
    let requested = SIGNAL.load(Relaxed) != 0;
    if requested && !DEFERRED.load(Relaxed) {
        exit();
    }
    requested
}

fn signal() -> c_int {
    match SIGNAL.load(Relaxed) {
        0 => SIGINT,
        signal => signal as c_int,
    }
}

/// The exit status of a process that was told to stop, as a shell would give it.
pub(super) fn status() -> u8 {
    128 + signal() as u8
}

/// What told it to stop, for a message.
pub(super) fn name() -> &'static str {
    match signal() {
        SIGTERM => "SIGTERM",
        SIGHUP => "SIGHUP",
        _ => "Ctrl-C",
    }
}
