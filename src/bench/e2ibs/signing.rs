//! Extract and Sign, and how the scheme's costs move with t and k.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use fgauth_core::e2ibs::{Engine, MasterKey, Nonce, Shape, Signature, SigningKey};

use super::workload::{Workload, identity, message};
use crate::bench::measure::Case;

/// How many identities take turns. Each has been extracted before, as in a PKG that is running.
const IDENTITIES: usize = 1024;

/// A signer that lives as long as the process, since a nonce borrows its key.
#[derive(Clone, Copy)]
pub(super) struct Signer(&'static (MasterKey, SigningKey));

impl Signer {
    pub fn new() -> Self {
        let master = MasterKey::generate(Shape::default());
        let key = master.extract(&identity(0));
        Self(Box::leak(Box::new((master, key))))
    }

    pub fn master(self) -> &'static MasterKey {
        &self.0.0
    }

    fn key(self) -> &'static SigningKey {
        &self.0.1
    }

    fn made(self, n: usize, signature: Signature) -> bool {
        let (params, key) = (self.master().params(), self.key());
        params.verify(key.identity(), key.commitment(), &message(n), &signature).is_ok()
    }

    pub fn signing(self, name: &str) -> Case {
        Case::audited(name, move |n| self.key().sign(&message(n)), move |n, s| self.made(n, s))
    }
}

/// A case in which each operation uses up something that was made off the clock.
pub(super) fn from_stock<S: 'static, T: 'static>(
    name: &str,
    make: impl Fn() -> S + 'static,
    operation: impl Fn(usize, S) -> T + 'static,
    is_right: impl Fn(usize, T) -> bool + 'static,
) -> Case {
    let stock = Rc::new(RefCell::new(Vec::new()));
    let refilled = Rc::clone(&stock);
    Case::audited(
        name,
        move |n| stock.borrow_mut().pop().map(|item| operation(n, item)),
        move |n, result| result.is_some_and(|result| is_right(n, result)),
    )
    .prepared(move |count| refilled.borrow_mut().resize_with(count as usize, &make))
}

fn extraction(name: String, master: MasterKey) -> Case {
    let params = Arc::clone(master.params());
    (0..IDENTITIES).for_each(|n| drop(master.extract(&identity(n))));
    Case::audited(
        name,
        move |n| master.extract(&identity(n % IDENTITIES)),
        move |_, key| key.check(&params).is_ok(),
    )
}

pub(super) fn cases() -> Vec<Case> {
    let signer = Signer::new();
    let nonce = move || signer.key().precompute();
    let sign = |n, nonce: Nonce<'static>| nonce.sign(&message(n));
    let made = move |n, signature| signer.made(n, signature);
    vec![
        extraction("extract".into(), MasterKey::generate(Shape::default())),
        signer.signing("sign"),
        Case::audited("precompute a nonce", move |_| nonce(), move |n, it| made(n, sign(n, it))),
        from_stock("sign with a precomputed nonce", nonce, sign, made),
    ]
}

/// Extract, and Verify by the paper's method. Sign does not depend on the shape.
pub(super) fn of_shape(shape: Shape) -> [Case; 3] {
    let master = MasterKey::generate(shape);
    let workload = Workload::new(&master, IDENTITIES, IDENTITIES);
    let (t, k) = (shape.t() as usize, shape.k() as usize);
    let name = |operation: &str| format!("t={t} k={k}, {operation}");
    let sizes = [("t", t), ("k", k), ("parameters_bytes", size_of_val(master.params().points()))];
    [
        extraction(name("extract"), master),
        workload.first(name("verify"), Engine::Fourqlib),
        workload.with_parameters(name("parameters and verify"), Engine::Fourqlib),
    ]
    .map(|case| case.with(&sizes))
}
