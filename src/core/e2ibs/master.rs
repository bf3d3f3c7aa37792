//! Setup and Extract: the private key generator's side of the scheme.

use std::fmt;
use std::sync::{Arc, OnceLock};

use super::{Commitment, Identity, PartialKey, PublicParams, Request, Shape, SigningKey};
use crate::fourq::{Point, Scalar};
use crate::secret::{MacKey, OPERATION, TASK, random, wiping_stack};

/// The master secret and its public parameters. The secret is wiped on drop.
pub struct MasterKey {
    /// Boxed, so that moving the key leaves no copy behind.
    prf: Box<MacKey>,
    params: Arc<PublicParams>,
    /// The z_i, each derived on first use. Which ones a key uses is public.
    scalars: Vec<OnceLock<Scalar>>,
}

impl MasterKey {
    /// Runs Setup on a fresh secret from the operating system.
    pub fn generate(shape: Shape) -> Self {
        wiping_stack::<OPERATION, _>(|| Self::from_secret(&random(), shape))
    }

    /// Runs Setup on the master secret `msk`.
    pub fn from_secret(msk: &[u8; 32], shape: Shape) -> Self {
        let points = wiping_stack::<TASK, _>(|| {
            let prf = MacKey::sha512(msk);
            (0..shape.t()).map(|i| Point::mul_base(&master_scalar(&prf, i)).encode()).collect()
        });
        Self::with_params(msk, Arc::new(PublicParams::of_shape(shape, points)))
    }

    /// Joins `msk` to the parameters that Setup gave for it, without running Setup again.
    #[doc(hidden)]
    pub fn with_params(msk: &[u8; 32], params: Arc<PublicParams>) -> Self {
        Self {
            prf: wiping_stack::<OPERATION, _>(|| Box::new(MacKey::sha512(msk))),
            scalars: vec![OnceLock::new(); params.points().len()],
            params,
        }
    }

    /// What verifiers need.
    pub fn params(&self) -> &Arc<PublicParams> {
        &self.params
    }

    /// Extracts the signing key of an identity (the paper's Algorithm 1).
    pub fn extract(&self, identity: &Identity) -> SigningKey {
        wiping_stack::<OPERATION, _>(|| {
            let (commitment, z) = self.certify(identity, None);
            SigningKey::new(*self.params.digest(), *identity, commitment, z)
        })
    }

    /// Extracts our half of a key whose other half the requester holds (Algorithm 2).
    #[doc(hidden)]
    pub fn extract_partial(&self, identity: &Identity, request: &Request) -> PartialKey {
        let (commitment, z) =
            wiping_stack::<OPERATION, _>(|| self.certify(identity, Some(request)));
        PartialKey { identity: *identity, commitment, z }
    }

    fn certify(&self, identity: &Identity, request: Option<&Request>) -> (Commitment, Scalar) {
        // The mask b depends on Q. Derived from U alone, as the paper prints it, it would be shared
        // by every request for one identity, and about t responses would give away all the z_i.
        let q = request.map(Request::encode);
        let q = q.as_ref().map_or(&[][..], |q| q);
        let b = Scalar::from_wide(&self.prf.tag(&[
            b"fgauth/1/commit",
            self.params.digest(),
            identity,
            q,
        ]));
        let masked = Point::mul_base(&b);
        let commitment = request.map_or(masked, |request| masked.plus([request.point()])).encode();
        let z = self.params.indices(identity, &commitment).fold(b, |sum, j| {
            &sum + self.scalars[j].get_or_init(|| master_scalar(&self.prf, j as u32))
        });
        (commitment, z)
    }
}

pub(super) fn master_scalar(prf: &MacKey, index: u32) -> Scalar {
    Scalar::from_wide(&prf.tag(&[b"fgauth/1/master", &index.to_be_bytes()]))
}

impl fmt::Debug for MasterKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MasterKey").field("params", &self.params).finish_non_exhaustive()
    }
}
