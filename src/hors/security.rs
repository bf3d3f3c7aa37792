//! What a set is worth: the paper's five terms, and the cost of generic attacks.
//!
//! Every figure is log2 of a count of hashes, with the hashes taken as ideal.

use super::{Layout, Params, partitions};

/// The paper's five terms, by the names that are printed.
pub(crate) const TERMS: [&str; 5] =
    ["message-hash", "position-bits", "subset", "one-way-hash", "false-positive"];

/// The seed and the pads have this many bits, and no set is stronger than they are.
pub(super) const CEILING: f64 = 256.0;

/// log2(2^a + 2^b).
pub(super) fn add(a: f64, b: f64) -> f64 {
    a.max(b) + (-(a - b).abs()).exp2().ln_1p() / std::f64::consts::LN_2
}

fn log2(n: u32) -> f64 {
    f64::from(n).log2()
}

fn choose_bits(n: u32, k: u32) -> f64 {
    (0..k).map(|i| log2(n - i) - log2(i + 1)).sum()
}

/// The tries that it takes to draw k different positions.
pub(crate) fn tries_bits(t: u32, k: u32) -> f64 {
    (0..k).map(|i| log2(t) - log2(t - i)).sum()
}

/// The tries that it takes to draw one given set of k positions: t^k / k!.
pub(super) fn subset_bits(t: u32, k: u32) -> f64 {
    (1..=k).map(|i| log2(t) - log2(i)).sum()
}

/// The cheapest mix of finding j secrets at `element` each and of a search for a message, where
/// `searches` gives that search's cost for j = 0, 1, ...
fn cheapest(element: f64, searches: impl Iterator<Item = f64>, quantum: bool) -> f64 {
    let power = if quantum { 0.5 } else { 1.0 };
    let mut best = f64::INFINITY;
    for (j, search) in (0..).zip(searches) {
        let secrets = log2(j) + power * element;
        if secrets >= best {
            break;
        }
        best = best.min(add(secrets, power * search));
    }
    best
}

/// The forger finds j more secrets, then a message that lands among the k + j that it knows.
fn secrets_first(t: u32, k: u32, element: f64, quantum: bool) -> f64 {
    let searches = (1..=t - k + 1).scan(subset_bits(t, k), |search, j| {
        Some(std::mem::replace(search, *search - log2(k + j) + log2(j)))
    });
    cheapest(element, searches, quantum)
}

/// The forger finds a message that lacks at most j secrets, then those secrets. Since any j will
/// do, this never costs more than [`secrets_first`].
pub(super) struct MessageFirst(Vec<f64>);

impl MessageFirst {
    pub fn new(t: u32, k: u32) -> Self {
        let subset = subset_bits(t, k);
        // How many sets of positions lack exactly j secrets, and how many lack at most j.
        let (mut exactly, mut at_most) = (0.0, 0.0);
        let later = (1..=k.min(t - k)).map(|j| {
            exactly += log2(k - j + 1) + log2(t - k - j + 1) - 2.0 * log2(j);
            at_most = add(at_most, exactly);
            subset - at_most
        });
        Self(std::iter::once(subset).chain(later).collect())
    }

    pub fn cost(&self, element: f64, quantum: bool) -> f64 {
        cheapest(element, self.0.iter().copied(), quantum)
    }
}

pub(crate) struct Security {
    /// In the order of [`TERMS`].
    pub terms: [f64; 5],
    /// The false-positive rate as the product over the partitions. The last term approximates it.
    pub false_positive_direct: f64,
    pub subset: f64,
    /// To find one secret that the public key accepts.
    pub element: f64,
    pub known_message: f64,
    /// Against the paper's scheme, which has no salt.
    pub chosen_message: f64,
    /// [`Self::known_message`] with both searches square-rooted.
    pub grover: f64,
    /// What is left, at worst, if one key signs twice.
    pub after_reuse: f64,
    /// The cheapest attack on our salted scheme.
    pub classical: f64,
    pub quantum: f64,
}

impl Security {
    pub fn of(params: &Params) -> Self {
        let Params { t, k, .. } = *params;
        let (false_positive_direct, element) = element_bits(params);
        let (classical, quantum) = Self::levels(params);
        let known_message = secrets_first(t, k, element, false);
        Self {
            terms: [
                f64::from(params.message_hash_bits()) / 2.0,
                f64::from(k) * log2(t) / 2.0,
                f64::from(k) * (log2(t) - log2(k)),
                f64::from(params.hash.bits()) / 2.0,
                match &params.layout {
                    Layout::Table { bits } => f64::from(*bits),
                    Layout::Filter(filter) => partitions::paper_bits(&filter.sizes(), t),
                },
            ],
            false_positive_direct,
            subset: subset_bits(t, k),
            element,
            known_message,
            chosen_message: known_message.min(choose_bits(t, k) / 2.0 + tries_bits(t, k)),
            grover: secrets_first(t, k, element, true),
            after_reuse: (choose_bits(t, k) - choose_bits(t.min(2 * k), k)).min(classical),
            classical,
            quantum,
        }
    }

    /// [`Self::classical`] and [`Self::quantum`] alone.
    pub fn levels(params: &Params) -> (f64, f64) {
        let (attack, (_, element)) = (MessageFirst::new(params.t, params.k), element_bits(params));
        (attack.cost(element, false).min(CEILING), attack.cost(element, true).min(CEILING / 2.0))
    }

    /// The level by the paper's model.
    pub fn paper(&self) -> f64 {
        self.terms.into_iter().fold(f64::INFINITY, f64::min)
    }

    /// The terms that set that level.
    pub fn binding(&self) -> Vec<&'static str> {
        let terms = TERMS.into_iter().zip(self.terms);
        terms.filter(|(_, bits)| bits - self.paper() < 1e-9).map(|(name, _)| name).collect()
    }
}

/// The public key's false-positive rate, and the cost of one secret that it accepts.
fn element_bits(params: &Params) -> (f64, f64) {
    let (rate, accepted) = match &params.layout {
        Layout::Table { bits } => (f64::from(*bits), -f64::from(*bits)),
        Layout::Filter(filter) => {
            let rate = partitions::direct_bits(&filter.sizes(), params.t);
            // A guess also passes if its image equals any of the t that went in.
            (rate, add(-rate, log2(params.t) - f64::from(params.hash.bits())))
        }
    };
    (rate, (-add(accepted, -f64::from(params.l))).max(0.0))
}
