//! The limits and signals of the process, which the standard library does not reach.

#![allow(unsafe_code, reason = "calls to libc, each of which touches one struct at most")]

/// Whether `signal` is ignored, as `nohup` arranges for SIGHUP.
pub(crate) fn ignores(signal: libc::c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

/// The bytes of address space that `ulimit -v` allows.
pub(crate) fn address_space() -> usize {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
    // SAFETY: the pointer is to a live `rlimit`.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    limit.rlim_cur.try_into().unwrap_or(usize::MAX)
}

/// How many files and sockets `ulimit -n` allows.
pub(crate) fn open_files() -> usize {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
    // SAFETY: the pointer is to a live `rlimit`.
    unsafe { libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) };
    limit.rlim_cur.try_into().unwrap_or(usize::MAX)
}

/// Keeps the memory of this process, and so its keys, out of core dumps.
pub(crate) fn forbid_core_dumps() {
    // SAFETY: the pointer is to a live `rlimit`.
    unsafe { libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 }) };
    // Linux ignores that limit where it pipes dumps to a program.
    #[cfg(target_os = "linux")]
    // SAFETY: this option takes one number, and no pointer.
    unsafe {
        libc::prctl(libc::PR_SET_DUMPABLE, 0 as libc::c_ulong)
    };
}
