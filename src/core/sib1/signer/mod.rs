//! The one signer, which serves the command line and the C library.
//!
//! A [`Planner`] decides all there is to decide. `sib1 sign` seals its drafts on many threads, and
//! a [`Signer`] seals them at once, with nonces that its [`Supplier`] has made.

mod keyring;
mod plan;

use std::fmt;
use std::sync::Arc;

use arrayvec::ArrayVec;
use crossbeam_utils::atomic::AtomicCell;

pub use self::keyring::Keyring;
pub use self::plan::{Period, Planned, Planner, Request, Sources};
use super::block::{GROWTH, Unsigned};
use super::message::MAX_BYTES;
use super::{CellKey, Sib1, SignError, SignOptions};
use crate::Timestamp;
use crate::e2ibs::{NonceMaker, NonceStock, nonce_stock};

type Message = ArrayVec<u8, MAX_BYTES>;

/// Keys on their way to the signer, or back from it to be freed.
struct Parcel {
    serial: u64,
    keys: Keyring,
}

type Mailbox = AtomicCell<Option<Box<Parcel>>>;
const _: () = assert!(Mailbox::is_lock_free());

/// Signs in a thread that cannot wait, such as a gNB's slot thread.
///
/// [`Signer::sign`] makes no allocation, lock or system call. All that needs one is done by its
/// [`Supplier`], on any other thread.
///
/// No nonce is used twice, and a child of `fork` uses none of its parent's. A snapshot of the
/// machine that is resumed twice does use them twice, which gives the key away: make a new signer
/// after resuming.
///
/// ```
/// # mod fgauth { pub use fgauth_core::sib1; }
/// use fgauth::sib1::{CellKey, SignOptions, Signer};
/// # let samples = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/samples/v1/");
/// # let read = |name| std::fs::read(format!("{samples}{name}"));
/// # let key_file = read("cell.key")?;
/// # let now = CellKey::parse_file(&key_file)?[0].expiry() - std::time::Duration::from_secs(60);
/// # let (sib1, frame) = (hex::decode(read("sib1.hex")?.trim_ascii())?, 16);
///
/// let (mut signer, mut supplier) = Signer::new(64);
/// supplier.load_keys(CellKey::parse_file(&key_file)?);
/// supplier.refill();
///
/// let mut out = [0; Signer::MAX_BYTES];
/// let signed = signer.sign(&sib1, now, Some(frame), &SignOptions::default(), &mut out)?;
/// assert_eq!(signed.length, Signer::signed_length(&sib1)?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Signer {
    planner: Planner<Message>,
    nonces: NonceStock,
    mailbox: Arc<Mailbox>,
    current: Box<Parcel>,
    /// Older keys, which this thread must not free.
    spent: Option<Box<Parcel>>,
    /// The message that `sib1` is the walk of, or nothing.
    walked: Message,
    sib1: Sib1,
}

/// What [`Signer::sign`] has written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Signed {
    /// How many bytes.
    pub length: usize,
    /// The sequence number of the key that signed.
    pub seq: u32,
    /// When that key expires. It signs until one window before.
    pub key_expiry: Timestamp,
    /// Whether these are the bytes that an earlier call gave in this period.
    pub repeated: bool,
    /// Whether the call had to make its own nonce, since none was ready.
    pub slow: bool,
}

impl Signer {
    /// The most bytes that a signed SIB1 has.
    pub const MAX_BYTES: usize = MAX_BYTES;
    /// How many cells one signer can serve in turns, and still keep each one's bytes for a period.
    pub const MAX_CELLS: usize = 32;

    /// A signer with no key yet and room for this many nonces, and its supplier.
    pub fn new(nonces: usize) -> (Self, Supplier) {
        let ((maker, nonces), mailbox) = (nonce_stock(nonces), Arc::<Mailbox>::default());
        let supplier =
            Supplier { maker, mailbox: Arc::clone(&mailbox), serial: 0, keys: Vec::new() };
        let signer = Self {
            planner: Planner::reserved(Self::MAX_CELLS),
            nonces,
            mailbox,
            current: Box::new(Parcel { serial: 0, keys: Keyring::default() }),
            spent: None,
            walked: Message::new(),
            sib1: Sib1::with_room(),
        };
        (signer, supplier)
    }

    /// How many bytes this message will have once it is signed, under any key.
    pub fn signed_length(message: &[u8]) -> Result<usize, SignError> {
        let sib1 = Sib1::decode(message)?;
        sib1.check_room()?;
        Ok(Unsigned::of(&sib1, message).len() + GROWTH)
    }

    /// Signs a UPER BCCH-DL-SCH-Message for sending at `at`, into the start of `out`.
    ///
    /// Given the system `frame` number, it gives the same bytes for the same message and options
    /// through each 160 ms period, so that a phone can combine the repeats. The window has then to
    /// be 160 ms or more. On an error, nothing is written.
    pub fn sign(
        &mut self,
        message: &[u8],
        at: Timestamp,
        frame: Option<u16>,
        options: &SignOptions,
        out: &mut [u8],
    ) -> Result<Signed, SignError> {
        self.collect_keys();
        if self.walked.is_empty() || self.walked[..] != *message {
            self.walked.clear();
            self.sib1.skim(message)?;
            self.walked = message.try_into().unwrap_or_default();
        }
        let request = Request {
            message,
            sib1: &self.sib1,
            at,
            sources: Sources { given: *options, ..Sources::default() },
            period: frame.map_or(Period::None, Period::OfFrame),
        };
        let mut ready = true;
        let Planned { header, repeated, sealed } =
            self.planner.plan(&self.current.keys, &request, |draft, key| {
                draft.seal(|bytes| {
                    let signature;
                    (signature, ready) = self.nonces.sign(&key.secret, bytes);
                    signature
                })
            })?;
        let length = sealed.len();
        out.get_mut(..length).ok_or(SignError::ShortBuffer(length))?.copy_from_slice(&sealed);
        let (seq, key_expiry) = (header.key.seq, header.key.expires());
        Ok(Signed { length, seq, key_expiry, repeated, slow: !ready })
    }

    /// Takes new keys if there are any. One parcel goes in for each that comes out, so none is
    /// dropped here.
    fn collect_keys(&mut self) {
        self.spent = match self.mailbox.swap(self.spent.take()) {
            Some(new) if new.serial > self.current.serial => {
                Some(std::mem::replace(&mut self.current, new))
            }
            old => old,
        };
    }
}

/// Brings a [`Signer`] its keys and its nonces, from another thread.
pub struct Supplier {
    maker: NonceMaker,
    mailbox: Arc<Mailbox>,
    serial: u64,
    keys: Vec<Arc<CellKey>>,
}

impl Supplier {
    /// Puts these keys in the place of all that their cells had. Other cells keep theirs.
    ///
    /// The signer's next new signature is made with them. Of several keys for one cell, it uses
    /// the highest numbered that can sign.
    pub fn load_keys(&mut self, keys: Vec<CellKey>) {
        let mut cells: Vec<_> = keys.iter().map(CellKey::cell).collect();
        cells.sort_unstable();
        self.keys.retain(|held| cells.binary_search(&held.cell()).is_err());
        self.keys.extend(keys.into_iter().map(Arc::new));
        self.serial += 1;
        let parcel = Parcel { serial: self.serial, keys: Keyring::new(self.keys.clone()) };
        self.mailbox.store(Some(Box::new(parcel)));
    }

    /// Makes nonces until the signer's stock is full, and says how many. They serve any key.
    pub fn refill(&mut self) -> usize {
        self.maker.refill()
    }
}

impl fmt::Debug for Signer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Signer").finish_non_exhaustive()
    }
}

impl fmt::Debug for Supplier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Supplier").finish_non_exhaustive()
    }
}
