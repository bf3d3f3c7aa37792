//! Reading messages, keys and signatures.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;

use fgauth_core::error::{Error, Result};

use crate::cli::input::name;
use crate::hors::{Header, Message, PrivateKey, Signature};
use crate::host::files;

/// A message that is open and not yet read. It may be of any length.
pub(super) struct MessageFile<'a>(File, &'a Path);

impl<'a> MessageFile<'a> {
    pub fn open(path: &'a Path) -> Result<Self> {
        Ok(Self(files::open(path)?, path))
    }

    pub fn hash_into(mut self, mut message: Message) -> Result<Message> {
        let mut buffer = vec![0; 1 << 16];
        loop {
            match self.0.read(&mut buffer) {
                Ok(0) => return Ok(message),
                Ok(count) => message.update(&buffer[..count]),
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                Err(cause) => return Err(Error::io("read", self.1, &cause)),
            }
        }
    }
}

/// A stored file of any kind. Of a large public key on disk, only what is needed is read.
pub(super) struct Stored<'a> {
    path: &'a Path,
    /// All of a pipe or a small file, else its start.
    pub start: zeroize::Zeroizing<Vec<u8>>,
    /// The file and its length, if `start` is not all of it.
    rest: Option<(File, u64)>,
}

impl<'a> Stored<'a> {
    /// More than any private key or signature.
    const START: u64 = 1 << 16;

    pub fn open(path: &'a Path) -> Result<Self> {
        let large = |found: &fs::Metadata| found.is_file() && found.len() > Self::START;
        if files::is_stdio(path) || !fs::metadata(path).is_ok_and(|found| large(&found)) {
            return Ok(Self { path, start: files::read(path, files::LARGE)?, rest: None });
        }
        let failed = |cause| Error::io("read", path, &cause);
        let file = files::open(path)?;
        let mut start = zeroize::Zeroizing::new(vec![0; Self::START as usize]);
        file.read_exact_at(&mut start, 0).map_err(failed)?;
        let length = file.metadata().map_err(failed)?.len();
        Ok(Self { path, start, rest: Some((file, length)) })
    }

    fn named<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| error.about(name(self.path)))
    }

    pub fn private_key(&self) -> Result<PrivateKey> {
        self.named(PrivateKey::decode(&self.start))
    }

    pub fn signature(&self) -> Result<Signature> {
        self.named(Signature::parse(&self.start))
    }

    /// The header of a public key.
    pub fn header(&self) -> Result<Header> {
        let length = self.rest.as_ref().map_or(self.start.len() as u64, |(_, length)| *length);
        self.named(Header::parse(&self.start, length))
    }

    /// The entry at `offset` of the public key with this `header`.
    pub fn entry(&self, header: &Header, offset: u64) -> Result<Vec<u8>> {
        let Some((file, _)) = &self.rest else {
            return Ok(self.start[offset as usize..][..header.entry_bytes()].to_vec());
        };
        let mut entry = vec![0; header.entry_bytes()];
        file.read_exact_at(&mut entry, offset)
            .map_err(|cause| Error::io("read", self.path, &cause))?;
        Ok(entry)
    }
}
