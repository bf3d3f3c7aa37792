//! ipsec-mb behind `peer.c`, which is compiled only now so that nothing else needs the library.

#![allow(unsafe_code, reason = "calls into C")]

use std::error::Error;
use std::ffi::{CStr, c_char};
use std::process::Command;

use fgauth::pdcp::{Algorithm, MacI};
use libloading::Library;

/// The bytes before a message that [`Peer::mac`] may overwrite.
pub const ROOM: usize = 8;

/// Which of the library's two interfaces to use. AES has only jobs.
#[derive(Clone, Copy)]
pub enum Interface {
    Job = 0,
    Direct = 1,
}

type Call<T> = unsafe extern "C" fn(u8, u8, u32, *mut u8, u32) -> T;

/// The library with its key set, on BEARER 0 in the downlink. It has one state, for one thread.
#[derive(Clone, Copy)]
pub struct Peer {
    cipher: Call<()>,
    mac: Call<u32>,
}

impl Peer {
    /// The peer, and its version and code path.
    pub fn load(key: &[u8; 16]) -> Result<(Self, String), Box<dyn Error>> {
        let directory = tempfile::tempdir()?;
        let (source, object) = (directory.path().join("peer.c"), directory.path().join("peer.so"));
        std::fs::write(&source, include_str!("peer.c"))?;
        let compiled = Command::new(std::env::var_os("CC").unwrap_or("cc".into()))
            .args(["-O2", "-Wall", "-Wextra", "-shared", "-fPIC", "-o"])
            .args([&object, &source])
            .arg("-lIPSec_MB")
            .status();
        if !compiled.is_ok_and(|status| status.success()) {
            return Err("cannot compile against ipsec-mb; install cc and libipsec-mb-dev".into());
        }
        // SAFETY: the library is the one just built from `peer.c`, whose functions have these
        // types and give static strings. It is leaked, so they stay loaded.
        unsafe {
            let library = Box::leak(Box::new(Library::new(&object)?));
            let start =
                library.get::<unsafe extern "C" fn(*const u8) -> *const c_char>(b"peer_start")?;
            let version =
                library.get::<unsafe extern "C" fn() -> *const c_char>(b"peer_version")?;
            let path = start(key.as_ptr());
            if path.is_null() {
                return Err("ipsec-mb does not run on this processor".into());
            }
            let [version, path] =
                [version(), path].map(|text| CStr::from_ptr(text).to_string_lossy());
            let peer =
                Self { cipher: *library.get(b"peer_cipher")?, mac: *library.get(b"peer_mac")? };
            Ok((peer, format!("ipsec-mb {version}, code path {path}")))
        }
    }

    pub fn cipher(self, algorithm: Algorithm, interface: Interface, count: u32, data: &mut [u8]) {
        let length = data.len() as u32;
        // SAFETY: it reads and writes `length` bytes.
        unsafe { (self.cipher)(algorithm.id(), interface as u8, count, data.as_mut_ptr(), length) }
    }

    /// The MAC-I of what follows the first [`ROOM`] bytes of `data`.
    pub fn mac(
        self,
        algorithm: Algorithm,
        interface: Interface,
        count: u32,
        data: &mut [u8],
    ) -> MacI {
        let length = data[ROOM..].len() as u32;
        // SAFETY: it writes `ROOM` bytes, and reads those and `length` more.
        unsafe { (self.mac)(algorithm.id(), interface as u8, count, data.as_mut_ptr(), length) }
            .to_ne_bytes()
    }
}
