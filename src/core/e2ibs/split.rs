//! Algorithm 2: a key in two halves, of which the PKG sees only one.

use zeroize::Zeroizing;

use super::{Commitment, Error, Identity, PublicParams, SigningKey};
use crate::fourq::{Point, Scalar};
use crate::secret::{OPERATION, random, wiping_stack};

/// The base station's half u1. It is boxed, so that moving it leaves no copy behind.
pub struct RequestSecret(Box<Scalar>);

impl RequestSecret {
    pub fn generate() -> Self {
        wiping_stack::<OPERATION, _>(|| Self(Box::new(Scalar::from_wide(&random()))))
    }

    pub fn from_bytes(bytes: &[u8; 32]) -> Option<Self> {
        wiping_stack::<OPERATION, _>(|| Scalar::from_canonical(bytes).map(Box::new).map(Self))
    }

    pub fn to_bytes(&self) -> Zeroizing<[u8; 32]> {
        self.0.to_bytes()
    }

    pub fn request(&self) -> Request {
        Request(wiping_stack::<OPERATION, _>(|| Point::mul_base(&self.0)))
    }

    /// Joins the halves, and checks the parameters and the result.
    pub fn complete(
        &self,
        partial: &PartialKey,
        params: &PublicParams,
    ) -> Result<SigningKey, Error> {
        params.check_points()?;
        let key = wiping_stack::<OPERATION, _>(|| {
            let x = &partial.z + &*self.0;
            SigningKey::new(*params.digest(), partial.identity, partial.commitment, x)
        });
        key.check(params).map(|()| key)
    }
}

/// The point Q = u1·G that a base station sends. It has order N.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Request(Point);

impl Request {
    pub fn decode(bytes: &[u8; 32]) -> Result<Self, Error> {
        Point::decode(bytes).filter(Point::has_prime_order_vartime).map(Self).ok_or(Error::Point)
    }

    pub fn encode(&self) -> [u8; 32] {
        self.0.encode()
    }

    pub(super) fn point(&self) -> &Point {
        &self.0
    }
}

/// The PKG's half z, which signs nothing without u1.
pub struct PartialKey {
    pub identity: Identity,
    pub commitment: Commitment,
    pub z: Scalar,
}
