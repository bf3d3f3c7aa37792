//! The master keys: setup, rotation and retirement, each of which signs the anchor anew.

use std::path::Path;
use std::time::Duration;

use fgauth_core::document::Hex;
use fgauth_core::e2ibs::{MasterKey, Shape};
use fgauth_core::error::Error;
use fgauth_core::nr::Plmn;
use fgauth_core::sib1::Anchor;
use fgauth_core::sib1::trust::PkgKey;
use zeroize::Zeroizing;

use super::event::{Actor, Event, Generation};
use super::ledger::{Head, Ledger, tampered};
use super::store::{self, Role, Store};
use super::vault::{Passphrase, Seal, Secrets};
use super::{Pkg, Refusal, Result, State, Unlocked};
use crate::Timestamp;

/// A master key to be made.
pub(crate) struct KeyPlan {
    pub msk: Zeroizing<[u8; 32]>,
    pub shape: Shape,
    /// At once, if `None` or past.
    pub activation: Option<Timestamp>,
    /// From its activation.
    pub lifetime: Duration,
}

pub(crate) struct Setup {
    pub plmns: Vec<Plmn>,
    pub key_id: u8,
    pub key: KeyPlan,
    pub actor: Actor,
}

impl KeyPlan {
    /// The key's activation and expiry.
    fn life(&self, now: Timestamp) -> Result<(Timestamp, Timestamp), Error> {
        let activation = self.activation.filter(|time| *time > now).unwrap_or(now.whole_secs());
        let expiry = (activation + self.lifetime).whole_secs();
        if expiry <= activation.max(now) || u32::try_from(expiry.secs()).is_err() {
            return Err(Error::input(format!("the PKG key would expire at {expiry}"))
                .hint("give a --lifetime of a second or more that ends before 2106"));
        }
        Ok((activation, expiry))
    }
}

impl Pkg {
    /// Makes a new PKG in `dir`, whole or not at all.
    pub fn setup(
        dir: &Path,
        setup: &Setup,
        passphrase: Option<&Passphrase>,
        now: Timestamp,
    ) -> Result<Anchor> {
        setup.key.life(now)?;
        let file = store::new_ledger(dir)?;
        let pkg = Unlocked::new(Store::draft(&file)?, Secrets::generate(), Seal::new(passphrase)?)
            .acting_as(setup.actor.clone());
        pkg.store.db.execute_batch(&[store::RECORDS_SCHEMA, store::LEDGER_SCHEMA].concat())?;
        Head::EMPTY.save(&pkg.store, &pkg.chain)?;

        let master = MasterKey::from_secret(&setup.key.msk, setup.key.shape);
        let mut ledger = pkg.begin(now)?;
        ledger.append(&Event::Setup { plmns: setup.plmns.clone() })?;
        let key = pkg.add_key(&mut ledger, &pkg.secrets, setup.key_id, &setup.key, &master)?;
        let anchor = pkg.publish(&ledger, vec![key])?;
        ledger.commit()?;
        pkg.store.finish(Role::Ledger, file).map(|()| anchor)
    }

    /// Fails if `dir` holds a PKG already.
    pub fn check_vacant(dir: &Path) -> Result<()> {
        store::check_vacant(dir)
    }
}

impl Unlocked {
    /// Adds a master key with the next id.
    pub fn rotate(&self, plan: &KeyPlan, now: Timestamp) -> Result<PkgKey> {
        // The slow part is done before the lock is taken.
        let master = MasterKey::from_secret(&plan.msk, plan.shape);
        let mut ledger = self.begin(now)?;
        let key_id = ledger.state.last_key_id().checked_add(1).ok_or(Refusal::KeyIdsUsedUp)?;
        let mut keys = self.public_keys(&ledger.state)?;
        let key = self.add_key(&mut ledger, &self.current_secrets()?, key_id, plan, &master)?;
        keys.push(key.clone());
        self.publish(&ledger, keys)?;
        ledger.commit().map(|()| key)
    }

    /// Kills a master key from `since` on, and issues from it no more. Says whether another is in force.
    pub fn retire(&self, key_id: u8, since: Timestamp, now: Timestamp) -> Result<bool> {
        let mut ledger = self.begin(now)?;
        // A key made after a restored backup is unknown here, and may well be the one that leaked.
        let lost = ledger
            .state
            .keys
            .first()
            .is_some_and(|first| (first.key_id..=ledger.state.key_id_floor).contains(&key_id));
        if !lost && !ledger.state.keys.iter().any(|key| key.key_id == key_id) {
            return Err(Error::input(format!("the PKG has no key {key_id}"))
                .hint("`fgauth pkg show` lists its keys")
                .into());
        }
        ledger.append(&Event::Retire { key_id, since })?;
        self.publish(&ledger, self.public_keys(&ledger.state)?)?;
        let in_force = ledger.state.issuing_key(now).is_ok();
        ledger.commit().map(|()| in_force)
    }

    fn add_key(
        &self,
        ledger: &mut Ledger<'_>,
        secrets: &Secrets,
        key_id: u8,
        plan: &KeyPlan,
        master: &MasterKey,
    ) -> Result<PkgKey> {
        let (activation, expiry) = plan.life(ledger.now)?;
        let params = master.params().clone();
        self.store
            .put_blob(store::VAULT, &self.seal.close(&secrets.with_master(key_id, &plan.msk)))?;
        ledger.append(&Event::PkgKey(Generation {
            key_id,
            params: Hex(*params.digest()),
            activation,
            expiry,
            scheduled: activation > ledger.now,
        }))?;
        Ok(PkgKey { id: key_id, activation, expiry, retired: None, params })
    }

    /// The public half of each master key. The points come from the stored anchor, and are held
    /// against the digests in the ledger.
    pub(super) fn public_keys(&self, state: &State) -> Result<Vec<PkgKey>> {
        let stored = self.store.anchor(store::ANCHOR)?.keys;
        let public = |key: &Generation| {
            let found = stored.iter().find(|stored| *stored.params.digest() == key.params.0);
            let params = found
                .ok_or_else(|| tampered(format_args!("its anchor lacks PKG key {}", key.key_id)))?
                .params
                .clone();
            Ok(PkgKey {
                id: key.key_id,
                activation: key.activation,
                expiry: key.expiry,
                retired: state.retired.get(&key.key_id).copied(),
                params,
            })
        };
        state.keys.iter().map(public).collect()
    }

    /// Signs and stores both anchors, so that exporting them takes no passphrase.
    pub(super) fn publish(&self, ledger: &Ledger<'_>, mut keys: Vec<PkgKey>) -> Result<Anchor> {
        let (authority, plmns) = (self.secrets.authority(), &ledger.state.plmns);
        keys.iter_mut().for_each(|key| key.retired = ledger.state.retired.get(&key.id).copied());
        let live = keys
            .iter()
            .filter(|key| {
                key.expiry > ledger.now && key.retired.is_none_or(|since| since > ledger.now)
            })
            .cloned()
            .collect();
        self.store.put_blob(
            store::CARD_ANCHOR,
            &Anchor::sign(&authority, plmns.clone(), live).to_binary(),
        )?;
        let anchor = Anchor::sign(&authority, plmns.clone(), keys);
        self.store.put_blob(store::ANCHOR, &anchor.to_binary()).map(|()| anchor)
    }
}
