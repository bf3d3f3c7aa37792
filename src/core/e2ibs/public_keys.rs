//! The public keys X = C + Z_(j_1) + ... + Z_(j_k) of many claims at once, in our own arithmetic.

use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::{Claim, PublicParams};
use crate::fourq::vartime::{Addend, Projective, Unit};

/// All the points Z_i of some parameters, decoded, once keys have needed as many as there are.
///
/// Until then each key decodes its own k and keeps none, so a phone that meets a few keys pays for
/// neither the time nor the memory of all t.
#[derive(Default)]
pub(super) struct Addends {
    all: OnceLock<Vec<Option<Addend>>>,
    needed: AtomicUsize,
}

/// Counts the need of one more key, and gives the points if they have been earned and are no more
/// than `most`.
fn addends(params: &PublicParams, unit: Unit, most: usize) -> Option<&[Option<Addend>]> {
    let Addends { all, needed } = &params.addends;
    let (k, t) = (params.shape().k() as usize, params.points().len());
    if all.get().is_none() && (t > most || needed.fetch_add(k, Relaxed) < t) {
        return None;
    }
    Some(all.get_or_init(|| unit.decode(params.points())))
}

/// The key of each claim, unless one of its points is bad.
pub(super) fn public_keys(
    unit: Unit,
    most_points: usize,
    claims: &[&Claim<'_>],
) -> Vec<Option<Projective>> {
    let (mut encodings, mut choices) = (Vec::new(), Vec::with_capacity(claims.len()));
    for Claim { params, identity, commitment, .. } in claims {
        let (start, indices) = (encodings.len(), params.indices(identity, commitment));
        encodings.push(**commitment);
        let mut terms = Vec::with_capacity(1 + params.shape().k() as usize);
        match addends(params, unit, most_points) {
            Some(all) => terms.extend(indices.map(|j| all[j].as_ref())),
            None => encodings.extend(indices.map(|j| params.points()[j])),
        }
        choices.push((terms, start..encodings.len()));
    }
    let decoded = unit.decode(&encodings);

    let (mut places, mut lists) = (Vec::new(), Vec::new());
    for (place, (mut terms, own)) in choices.into_iter().enumerate() {
        terms.extend(decoded[own].iter().map(Option::as_ref));
        if let Some(list) = terms.into_iter().collect() {
            places.push(place);
            lists.push(list);
        }
    }
    let mut keys = vec![None; claims.len()];
    for (place, x) in places.into_iter().zip(unit.sum(&lists)) {
        keys[place] = Some(x);
    }
    keys
}
