//! A PKG that makes files, and handles that free themselves.

use std::ffi::{CStr, c_char};
use std::ptr::null_mut;
use std::sync::LazyLock;

use fgauth_capi::*;
use fgauth_core::Timestamp;
use fgauth_core::e2ibs::{MasterKey, Shape};
use fgauth_core::nr::{CellId, Plmn};
use fgauth_core::sib1::block::KeyName;
use fgauth_core::sib1::keyfile::Issued;
use fgauth_core::sib1::trust::{AuthorityKey, PkgKey, RevocationList, Revoked};
use fgauth_core::sib1::{Anchor, CellKey, Entry, SignOptions, sample};

pub const NOW: i64 = 1_767_225_600_000;
pub const EXPIRY: i64 = NOW + 600_000;
pub const CELL: u64 = 0x19b0;
const HOME: Plmn = Plmn { mcc: 1, mnc: 1, long_mnc: false };

static MASTER: LazyLock<MasterKey> =
    LazyLock::new(|| MasterKey::from_secret(&[9; 32], Shape::default()));
static ANCHOR: LazyLock<Anchor> = LazyLock::new(|| {
    let [activation, expiry] = [NOW, EXPIRY].map(Timestamp::from_unix_millis);
    let key = PkgKey { id: 1, activation, expiry, retired: None, params: MASTER.params().clone() };
    Anchor::sign(&authority(), vec![HOME], vec![key])
});

fn authority() -> AuthorityKey {
    AuthorityKey::from_seed([7; 32].into())
}

pub fn key(cell: u64, seq: u32) -> CellKey {
    let cell = CellId::from_low_bits(cell);
    let name = KeyName { key_id: 1, cell, expiry: (EXPIRY / 1000) as u32, seq };
    let (issuer, secret) = (ANCHOR.issuer().into(), MASTER.extract(&name.encode()));
    CellKey { name, issuer, defaults: SignOptions::default(), secret }
}

pub fn list(number: u64, revoked: Revoked) -> String {
    let [issued, due] = [NOW, NOW + 1000].map(Timestamp::from_unix_millis);
    RevocationList::sign(&authority(), number, issued, due, revoked).to_text()
}

pub fn sib1(cell: u64) -> Vec<u8> {
    sample::sample(&[Entry::new(vec![HOME], Some(7), CellId::from_low_bits(cell))], 3)
}

pub fn at(unix_ms: i64) -> fgauth_air {
    fgauth_air { unix_ms, ..fgauth_air::default() }
}

pub fn text(start: *const c_char) -> String {
    unsafe { CStr::from_ptr(start) }.to_str().unwrap().into()
}

#[track_caller]
pub fn ok(status: fgauth_status) {
    assert_eq!(status, fgauth_status::Ok);
}

pub struct Gnb {
    pub signer: *mut fgauth_signer,
    pub supplier: *mut fgauth_supplier,
}

unsafe impl Sync for Gnb {}

pub struct Sent {
    pub status: fgauth_status,
    pub result: fgauth_signed,
    pub out: [u8; FGAUTH_MAX_SIB1_BYTES],
}

impl Sent {
    #[track_caller]
    pub fn bytes(&self) -> &[u8] {
        ok(self.status);
        &self.out[..self.result.length]
    }
}

impl Gnb {
    pub fn new(nonces: usize, window_ms: u32) -> Self {
        let mut gnb = Self { signer: null_mut(), supplier: null_mut() };
        ok(unsafe { fgauth_signer_new(nonces, window_ms, &mut gnb.signer, &mut gnb.supplier) });
        gnb
    }

    /// With key 1 of the usual cell, and a full stock.
    pub fn ready(nonces: usize) -> Self {
        let gnb = Self::new(nonces, 0);
        gnb.load(CELL, 1);
        gnb.refill();
        gnb
    }

    pub fn load(&self, cell: u64, seq: u32) {
        let file = Issued::Key(key(cell, seq)).to_file();
        ok(unsafe {
            fgauth_supplier_load_keys(self.supplier, file.as_ptr(), file.len(), null_mut(), 0)
        });
    }

    pub fn refill(&self) {
        ok(unsafe { fgauth_supplier_refill(self.supplier) });
    }

    pub fn sign(&self, sib1: &[u8], air: fgauth_air, frame: i32) -> Sent {
        let (mut out, mut result) = ([0; FGAUTH_MAX_SIB1_BYTES], fgauth_signed::default());
        let (from, to) = (sib1.as_ptr(), out.as_mut_ptr());
        let status = unsafe {
            fgauth_sign(self.signer, from, sib1.len(), &air, frame, to, out.len(), &mut result)
        };
        Sent { status, result, out }
    }
}

impl Drop for Gnb {
    fn drop(&mut self) {
        unsafe { (fgauth_supplier_free(self.supplier), fgauth_signer_free(self.signer)) };
    }
}

/// The PKG's anchor, and these lists.
pub fn trust(lists: &[&str]) -> *mut fgauth_trust {
    let (mut trust, anchor) = (null_mut(), ANCHOR.to_binary());
    ok(unsafe { fgauth_trust_new(&mut trust) });
    ok(unsafe { fgauth_trust_add_anchor(trust, anchor.as_ptr(), anchor.len(), null_mut(), 0) });
    for list in lists {
        ok(unsafe {
            fgauth_trust_add_revocations(trust, list.as_ptr(), list.len(), null_mut(), 0)
        });
    }
    trust
}

pub struct Ue(pub *mut fgauth_verifier);

impl Ue {
    pub fn new(max_memory: usize) -> Self {
        let (mut ue, trust) = (Self(null_mut()), trust(&[]));
        ok(unsafe { fgauth_verifier_new(trust, max_memory, &mut ue.0, null_mut(), 0) });
        unsafe { fgauth_trust_free(trust) };
        ue
    }

    pub fn believe(&self, lists: &[&str]) -> fgauth_status {
        let trust = trust(lists);
        let status = unsafe { fgauth_verifier_set_trust(self.0, trust, null_mut(), 0) };
        unsafe { fgauth_trust_free(trust) };
        status
    }

    pub fn judge(&self, block: &[u8], air: fgauth_air) -> (fgauth_judgement, String) {
        let (mut judged, mut why) = (fgauth_judgement::default(), [1; 256]);
        let status = unsafe {
            fgauth_verify(
                self.0,
                block.as_ptr(),
                block.len(),
                &air,
                &mut judged,
                why.as_mut_ptr(),
                why.len(),
            )
        };
        let is_valid = judged.verdict == fgauth_verdict::Valid;
        assert_eq!(status, if is_valid { fgauth_status::Ok } else { fgauth_status::Rejected });
        (judged, text(why.as_ptr()))
    }

    pub fn verdict(&self, block: &[u8], unix_ms: i64) -> fgauth_verdict {
        self.judge(block, at(unix_ms)).0.verdict
    }
}

impl Drop for Ue {
    fn drop(&mut self) {
        unsafe { fgauth_verifier_free(self.0) };
    }
}
