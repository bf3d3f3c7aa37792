//! A NAS security context: its keys and COUNTs (TS 24.501 §4.4).

use crate::attach::counts::{self, Used};
use crate::attach::keys::{REAL_ALGORITHMS, RootKey, algorithm};
use crate::attach::row::{Algorithms, Reason};
use crate::capture::Direction;
use crate::nas::Protected;
use crate::pdcp::{Cipher, Integrity, Params, Purpose};

const SEQUENCE_BITS: u32 = 8;
/// The BEARER of NAS over 3GPP access.
const BEARER: u8 = 1;

pub(super) struct Keys {
    pub k_amf: RootKey,
    cipher: Cipher,
    integrity: Integrity,
}

fn params(count: u32, direction: Direction) -> Params {
    Params { count, bearer: BEARER, direction: direction.into() }
}

impl Keys {
    pub fn new(k_amf: RootKey, algorithms: Algorithms) -> Result<Self, Reason> {
        let known = |id| algorithm(id).ok_or(Reason::UnknownAlgorithm);
        let cipher = k_amf.cipher(Purpose::NasEnc, known(algorithms.cipher)?);
        let integrity = k_amf.integrity(Purpose::NasInt, known(algorithms.integrity)?);
        Ok(Self { k_amf, cipher, integrity })
    }

    /// The COUNT under which the MAC verifies, which is `guess` unless messages were lost.
    pub fn verify(&self, message: &Protected<'_>, direction: Direction, guess: u32) -> Option<u32> {
        counts::with_wraps(guess, SEQUENCE_BITS).find(|&count| {
            self.integrity.verify(params(count, direction), message.covered, &message.mac)
        })
    }

    pub fn decipher(&self, bytes: &mut [u8], direction: Direction, count: u32) {
        self.cipher.apply(params(count, direction), bytes);
    }
}

pub(super) struct Context {
    /// The fingerprint of the challenge that made it, or else of its Security Mode Command.
    pub id: u64,
    pub key_set: Option<u8>,
    pub algorithms: Option<Algorithms>,
    pub keys: Result<Keys, Reason>,
    /// Whether the keys are known to be the UE's, and not a guess.
    pub proven: bool,
    used: [Used; 2],
}

/// One from before the capture began.
impl Default for Context {
    fn default() -> Self {
        Self::new(0, Err(Reason::NoSecurityMode))
    }
}

impl Context {
    pub fn new(id: u64, keys: Result<Keys, Reason>) -> Self {
        Self { id, key_set: None, algorithms: None, keys, proven: false, used: Default::default() }
    }

    pub fn used(&mut self, direction: Direction) -> &mut Used {
        &mut self.used[direction as usize]
    }

    /// The likeliest COUNT of a message.
    pub fn guess(&self, message: &Protected<'_>, direction: Direction) -> u32 {
        counts::nearest(
            self.used[direction as usize].next(),
            message.sequence.into(),
            SEQUENCE_BITS,
        )
    }

    /// Takes up the NIA under which `message` verifies, in case the command's was changed on its
    /// way, and gives the COUNT.
    pub fn find_algorithm(
        &mut self,
        message: &Protected<'_>,
        direction: Direction,
        guess: u32,
    ) -> Option<u32> {
        for integrity in REAL_ALGORITHMS {
            let algorithms = Algorithms { integrity, ..self.algorithms? };
            let keys = Keys::new(self.keys.as_ref().ok()?.k_amf.clone(), algorithms).ok()?;
            if let Some(count) = keys.verify(message, direction, guess) {
                (self.keys, self.algorithms) = (Ok(keys), Some(algorithms));
                return Some(count);
            }
        }
        None
    }

    pub fn has_null_integrity(&self) -> bool {
        self.algorithms.is_some_and(|algorithms| algorithms.integrity == 0)
    }

    pub fn lost(&self) -> u64 {
        self.used.iter().map(Used::lost).sum()
    }
}
