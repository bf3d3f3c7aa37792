//! Finding the K_gNB under which a PDU verifies, and staying with it.

use crate::attach::counts;
use crate::attach::keys::{RootKey, algorithm};
use crate::attach::row::Reason;
use crate::attach::ue::{GnbKey, Origin};
use crate::pdcp::{Channel, Check, Purpose, Security};

/// How one PDU is protected: the n of NEAn, and of NIAn if it has a MAC-I.
#[derive(Clone, Copy)]
pub(super) struct Job {
    pub channel: Channel,
    pub cipher: u8,
    pub integrity: Option<u8>,
}

/// What a [`Security`] depends on beside its key.
type Kind = (bool, u8, Option<u8>);

impl Job {
    fn kind(self) -> Kind {
        (self.channel.signalling, self.cipher, self.integrity)
    }

    fn security(self, k_gnb: &RootKey) -> Result<Security, Reason> {
        let (cipher, integrity) = match self.channel.signalling {
            true => (Purpose::RrcEnc, Purpose::RrcInt),
            false => (Purpose::UpEnc, Purpose::UpInt),
        };
        let known = |id| algorithm(id).ok_or(Reason::UnknownAlgorithm);
        let integrity =
            self.integrity.map(known).transpose()?.map(|it| k_gnb.integrity(integrity, it));
        Ok(Security::new(k_gnb.cipher(cipher, known(self.cipher)?), integrity))
    }

    /// The COUNT under which `pdu` verifies, and the PDU in the clear.
    fn verify(self, security: &Security, guess: u32, pdu: &[u8]) -> Option<(u32, Vec<u8>)> {
        counts::with_wraps(guess, self.channel.sn_bits()).find_map(|count| {
            let mut plain = pdu.to_vec();
            (security.open(self.channel, count, &mut plain) == Check::Passed)
                .then_some((count, plain))
        })
    }
}

#[derive(Default)]
pub(super) struct Opener {
    /// The key under which a MAC-I has verified, and what has been made from it.
    proven: Option<RootKey>,
    made: Vec<(Kind, Security)>,
}

impl Opener {
    pub fn proven(&self) -> Option<&RootKey> {
        self.proven.as_ref()
    }

    /// `None` while no key is proven.
    fn security(&mut self, job: Job) -> Result<Option<&Security>, Reason> {
        let Some(key) = &self.proven else { return Ok(None) };
        if !self.made.iter().any(|(kind, _)| *kind == job.kind()) {
            self.made.push((job.kind(), job.security(key)?));
        }
        Ok(self.made.iter().find(|(kind, _)| *kind == job.kind()).map(|(_, security)| security))
    }

    /// The PDU's COUNT and plaintext, or `None` if its MAC-I verifies under none of `keys`.
    pub fn verify(
        &mut self,
        keys: &[GnbKey],
        job: Job,
        guess: u32,
        pdu: &[u8],
    ) -> Result<Option<(u32, Vec<u8>)>, Reason> {
        if let Some(security) = self.security(job)? {
            return Ok(job.verify(security, guess, pdu));
        }
        for GnbKey { key, .. } in keys {
            if let Some(opened) = job.verify(&job.security(key)?, guess, pdu) {
                self.proven = Some(key.clone());
                return Ok(Some(opened));
            }
        }
        if keys.is_empty() { Err(Reason::NoKgnb) } else { Ok(None) }
    }

    /// A PDU that no MAC-I vouches for, in the clear, if its key is sure.
    pub fn decipher(
        &mut self,
        keys: &[GnbKey],
        job: Job,
        count: u32,
        pdu: &[u8],
    ) -> Option<Vec<u8>> {
        let mut plain = pdu.to_vec();
        match self.security(job).ok()? {
            Some(security) => security.open(job.channel, count, &mut plain),
            None => {
                let surest = keys.first().filter(|key| key.origin != Origin::Guessed)?;
                job.security(&surest.key).ok()?.open(job.channel, count, &mut plain)
            }
        };
        Some(plain)
    }
}
