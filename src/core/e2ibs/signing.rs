//! Sign: the base station's side of the scheme.

use std::fmt;

use zeroize::Zeroizing;

use super::{Commitment, Error, Identity, PublicParams, Signature, challenge};
use crate::fourq::{Multiplier, Point, Scalar};
use crate::secret::{MacKey, OPERATION, random, wiping_stack};

/// The key of one identity. Its secret is wiped on drop.
pub struct SigningKey {
    digest: [u8; 32],
    identity: Identity,
    commitment: Commitment,
    /// Boxed, so that moving the key leaves no copy of the secret behind.
    secret: Box<(Scalar, Multiplier)>,
}

impl SigningKey {
    #[doc(hidden)]
    pub fn new(digest: [u8; 32], identity: Identity, commitment: Commitment, x: Scalar) -> Self {
        let multiplier = Multiplier::new(&x);
        Self { digest, identity, commitment, secret: Box::new((x, multiplier)) }
    }

    /// The identity U.
    pub fn identity(&self) -> &Identity {
        &self.identity
    }

    /// The commitment C, which verifiers need beside the identity.
    pub fn commitment(&self) -> &Commitment {
        &self.commitment
    }

    /// The digest D of the parameters that it was issued under.
    #[doc(hidden)]
    pub fn params_digest(&self) -> &[u8; 32] {
        &self.digest
    }

    #[doc(hidden)]
    pub fn secret_bytes(&self) -> Zeroizing<[u8; 32]> {
        self.secret.0.to_bytes()
    }

    /// Checks that the key belongs to its identity under `params`: x·G = X.
    pub fn check(&self, params: &PublicParams) -> Result<(), Error> {
        let public = params.public_key(&self.identity, &self.commitment);
        let ours = wiping_stack::<OPERATION, _>(|| Point::mul_base(&self.secret.0));
        let matches = self.digest == *params.digest() && public == Some(ours);
        if matches { Ok(()) } else { Err(Error::KeyMismatch) }
    }

    /// Signs with a nonce drawn from the key, the message and fresh randomness, so that it stays
    /// safe when the randomness is poor or repeats.
    pub fn sign(&self, message: &[u8]) -> Signature {
        self.sign_with_aux(message, &random())
    }

    /// Signs with `aux` in place of fresh randomness.
    #[doc(hidden)]
    pub fn sign_with_aux(&self, message: &[u8], aux: &[u8; 32]) -> Signature {
        wiping_stack::<OPERATION, _>(|| {
            self.respond(&self.nonce(&[b"fgauth/1/nonce", aux, &self.digest, message]), message)
        })
    }

    /// Does the costly part of one signature before its message is known.
    ///
    /// ```
    /// # use fgauth_core::e2ibs::{MasterKey, Shape};
    /// # let master = MasterKey::generate(Shape::default());
    /// # let key = master.extract(b"fourteen bytes");
    /// let nonce = key.precompute();
    /// let signature = nonce.sign(b"message");
    /// master.params().verify(key.identity(), key.commitment(), b"message", &signature)?;
    /// # Ok::<(), fgauth_core::e2ibs::Error>(())
    /// ```
    pub fn precompute(&self) -> Nonce<'_> {
        let draw = || Box::new(self.nonce(&[b"fgauth/1/offline", &*random::<32>()]));
        Nonce { key: self, secret: wiping_stack::<OPERATION, _>(draw) }
    }

    fn nonce(&self, input: &[&[u8]]) -> Ephemeral {
        Ephemeral::new(Scalar::from_wide(&MacKey::sha512(&*self.secret_bytes()).tag(input)))
    }

    /// Signs with `nonce`, which the caller has to drop before the signature leaves.
    pub(super) fn spend(&self, nonce: &Ephemeral, message: &[u8]) -> Signature {
        wiping_stack::<OPERATION, _>(|| self.respond(nonce, message))
    }

    fn respond(&self, nonce: &Ephemeral, message: &[u8]) -> Signature {
        let h = challenge(&nonce.point, &self.digest, message);
        let s = &nonce.r - &self.secret.1.times(&u128::from_le_bytes(h).into());
        let mut signature = [0; 48];
        signature[..16].copy_from_slice(&h);
        signature[16..].copy_from_slice(&*s.to_bytes());
        signature
    }
}

/// A nonce r, and the encoding of r·G.
pub(super) struct Ephemeral {
    r: Scalar,
    point: [u8; 32],
}

impl Ephemeral {
    pub fn new(r: Scalar) -> Self {
        Self { point: Point::mul_base(&r).encode(), r }
    }
}

impl fmt::Debug for SigningKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SigningKey")
            .field("identity", &hex::encode(self.identity))
            .finish_non_exhaustive()
    }
}

/// One signature's nonce, made ahead of its message by [`SigningKey::precompute`].
///
/// Two signatures with one nonce give the key away. So it is tied to its key, cannot be copied or
/// stored, and is consumed by signing:
///
/// ```compile_fail,E0382
/// # fn twice(key: &fgauth_core::e2ibs::SigningKey) {
/// let nonce = key.precompute();
/// nonce.sign(b"one");
/// nonce.sign(b"two");
/// # }
/// ```
///
/// The type cannot guard against a `fork` or a snapshot of a virtual machine, which copy it.
pub struct Nonce<'key> {
    key: &'key SigningKey,
    secret: Box<Ephemeral>,
}

impl Nonce<'_> {
    /// Signs, at the cost of one hash and one multiplication mod N.
    pub fn sign(self, message: &[u8]) -> Signature {
        self.key.spend(&self.secret, message)
    }
}

impl fmt::Debug for Nonce<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Nonce").field("key", self.key).finish_non_exhaustive()
    }
}
