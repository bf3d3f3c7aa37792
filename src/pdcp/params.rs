//! The choice of algorithm, and the inputs that every algorithm takes beside its key.

use super::Error;

/// The primitive behind a ciphering or an integrity algorithm.
///
/// ```
/// assert_eq!(fgauth::pdcp::Algorithm::Aes.id(), 2); // NEA2 and NIA2
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Algorithm {
    /// NEA0, which leaves data as it is, and NIA0, whose MAC-I is zero.
    Null = 0,
    /// NEA1 and NIA1.
    Snow3g = 1,
    /// NEA2 (counter mode) and NIA2 (CMAC).
    Aes = 2,
    /// NEA3 and NIA3.
    Zuc = 3,
}

impl Algorithm {
    pub(crate) const ALL: [Self; 4] = [Self::Null, Self::Snow3g, Self::Aes, Self::Zuc];

    /// The algorithm identity of TS 33.501 §5.11.1, which is the digit in its name.
    pub fn id(self) -> u8 {
        self as u8
    }
}

/// The way a message travels.
///
/// ```
/// assert_eq!(fgauth::pdcp::Direction::Downlink as u8, 1); // the DIRECTION bit
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// From the UE.
    Uplink = 0,
    /// To the UE.
    Downlink = 1,
}

/// COUNT, BEARER and DIRECTION. Under one key, no two messages may share all three.
///
/// ```
/// use fgauth::pdcp::{Direction, Params};
///
/// let fourth_on_srb1 = Params::new(3, 0, Direction::Downlink)?;
/// # Ok::<(), fgauth::pdcp::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Params {
    pub(crate) count: u32,
    pub(crate) bearer: u8,
    pub(crate) direction: Direction,
}

impl Params {
    /// Fails if `bearer` is over 31. For PDCP, it is the radio bearer identity less one.
    #[inline]
    pub fn new(count: u32, bearer: u8, direction: Direction) -> Result<Self, Error> {
        if bearer < 32 { Ok(Self { count, bearer, direction }) } else { Err(Error::Bearer) }
    }

    /// `COUNT || BEARER || DIRECTION || 0^26`, which NEA2 counts from and NIA2 puts in front.
    pub(crate) fn prefix(self) -> [u8; 8] {
        let rest = u32::from(self.bearer) << 27 | (self.direction as u32) << 26;
        (u64::from(self.count) << 32 | u64::from(rest)).to_be_bytes()
    }

    /// The IV of NEA1 and NEA3.
    pub(crate) fn cipher_iv(self) -> [u8; 16] {
        let half = u128::from(u64::from_be_bytes(self.prefix()));
        (half << 64 | half).to_be_bytes()
    }

    /// The IV of NIA1 and NIA3.
    pub(crate) fn mac_iv(self) -> [u8; 16] {
        fresh_iv(self.count, u32::from(self.bearer) << 27, self.direction)
    }
}

/// The IV of UIA2, where FRESH stands in the place of BEARER.
pub(super) fn fresh_iv(count: u32, fresh: u32, direction: Direction) -> [u8; 16] {
    let half = u128::from(count) << 32 | u128::from(fresh);
    let direction = direction as u128;
    (half << 64 | (half ^ direction << 63 ^ direction << 15)).to_be_bytes()
}
