//! The sizes of a one-hash Bloom filter's partitions, and its false-positive rate.

use std::f64::consts::LN_2;
use std::sync::LazyLock;

use super::Error;

pub(super) const MAX_COUNT: u32 = 256;
/// Every partition has fewer bits than this, which keeps the filter's arithmetic exact.
pub(super) const SIZE_LIMIT: u32 = 1 << 18;

fn is_prime(n: &u32) -> bool {
    *n >= 2 && (2..=n.isqrt()).all(|divisor| !n.is_multiple_of(divisor))
}

fn primes_above(n: u32) -> impl Iterator<Item = u32> {
    (n + 1..).filter(is_prime)
}

fn primes_below(n: u32) -> impl Iterator<Item = u32> {
    (0..n).rev().filter(is_prime)
}

/// The `p` consecutive primes whose sum is nearest to `bits`.
pub(super) fn choose(bits: u32, p: u32) -> Result<Vec<u32>, Error> {
    let (sizes, room) = nearest(bits, p)?;
    if room {
        return Ok(sizes);
    }
    Err(Error::Params(format!(
        "a filter of {bits} bits is too small for p = {p}: fewer than {p} primes lie below the \
         mean partition size of {}",
        bits / p
    )))
}

/// The `p` consecutive primes whose sum is `bits`, as a stored key names them.
pub(super) fn exact(bits: u32, p: u32) -> Result<Vec<u32>, Error> {
    let (sizes, _) = nearest(bits, p)?;
    if sizes.iter().sum::<u32>() == bits {
        return Ok(sizes);
    }
    Err(Error::Params(format!("{bits} is not a sum of {p} consecutive primes")))
}

/// The nearest window, and whether `p` primes lie below the pivot, as the paper's method needs.
fn nearest(bits: u32, p: u32) -> Result<(Vec<u32>, bool), Error> {
    check_count(p)?;
    let too_large = || {
        Error::Params(format!(
            "a filter of {bits} bits is too large for p = {p}: each partition must stay under \
             {SIZE_LIMIT} bits"
        ))
    };
    let mean = bits / p;
    if mean >= SIZE_LIMIT {
        return Err(too_large());
    }
    let around = primes_below(mean + 1).take(1).chain(primes_above(mean).take(1));
    let pivot = around.min_by_key(|prime| prime.abs_diff(mean)).unwrap_or(2);
    let mut window: Vec<_> = primes_below(pivot).take(p as usize).collect();
    window.reverse();
    let missing = p as usize - window.len();
    let mut above = primes_above(pivot - 1);
    window.extend(above.by_ref().take(missing));
    for next in above {
        let sum: u32 = window.iter().sum();
        if (sum - window[0] + next).abs_diff(bits) >= sum.abs_diff(bits) {
            break;
        }
        window.remove(0);
        window.push(next);
    }
    if window.iter().any(|&size| size >= SIZE_LIMIT) {
        return Err(too_large());
    }
    Ok((window, missing == 0))
}

pub(super) fn check_count(p: u32) -> Result<(), Error> {
    if (1..=MAX_COUNT).contains(&p) {
        return Ok(());
    }
    Err(Error::Params(format!("p = {p} is out of range: a filter has 1 to {MAX_COUNT} partitions")))
}

/// -log2 of the chance that a given bit of one partition is set, once it holds `t` elements.
fn bits_of(size: u32, t: u32) -> f64 {
    -(-(f64::from(t) * (-1.0 / f64::from(size)).ln_1p()).exp_m1()).log2()
}

/// -log2 of the false-positive rate, as the product of each partition's own.
pub(crate) fn direct_bits(sizes: &[u32], t: u32) -> f64 {
    sizes.iter().map(|&size| bits_of(size, t)).sum()
}

/// -log2 of the false-positive rate by equation 1 of the paper.
pub(crate) fn paper_bits(sizes: &[u32], t: u32) -> f64 {
    let p = sizes.len() as f64;
    let load = sizes.iter().map(|&size| f64::from(t) / f64::from(size)).sum::<f64>() / p;
    -p * (-(-load).exp_m1()).ln() / LN_2
}

/// Every prime that can be a partition's size.
static PRIMES: LazyLock<Vec<u32>> = LazyLock::new(|| {
    let mut composite = vec![false; SIZE_LIMIT as usize];
    for n in 2..=SIZE_LIMIT.isqrt() as usize {
        if !composite[n] {
            (n * n..composite.len()).step_by(n).for_each(|multiple| composite[multiple] = true);
        }
    }
    (2..SIZE_LIMIT).filter(|&n| !composite[n as usize]).collect()
});

/// For each p, the first window whose mean has p primes below it, so that [`choose`] takes its sum.
static LOWEST: LazyLock<Vec<usize>> = LazyLock::new(|| {
    let lowest = |p: usize| {
        let has_room =
            |&first: &usize| PRIMES[first..][..p].iter().sum::<u32>() >= PRIMES[p] * p as u32;
        (0..p).find(has_room).unwrap_or(p)
    };
    (0..=MAX_COUNT as usize).map(lowest).collect()
});

/// The first window of `p` primes that `suffices`, which is given the number of its first prime.
fn first_window(p: u32, suffices: impl Fn(usize) -> bool) -> Option<&'static [u32]> {
    let (mut low, mut high) = (LOWEST[p as usize], PRIMES.len());
    while low < high {
        let middle = low.midpoint(high);
        if middle + p as usize > PRIMES.len() || suffices(middle) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    PRIMES.get(low..low + p as usize)
}

/// The size of the smallest filter of `p` partitions that reaches `bits`, by one of the two rates.
pub(crate) fn smallest(
    t: u32,
    p: u32,
    bits: f64,
    rate: fn(&[u32], u32) -> f64,
) -> Result<u32, Error> {
    check_count(p)?;
    let window = first_window(p, |first| rate(&PRIMES[first..][..p as usize], t) >= bits);
    window.map(|sizes| sizes.iter().sum()).ok_or_else(|| {
        Error::Params(format!(
            "p = {p} is too few partitions for a false-positive rate of 2^-{bits} with t = {t}"
        ))
    })
}

/// Finds the smallest filters for one `t`, over every number of partitions.
pub(super) struct Sizer {
    /// Running totals of the bits that each prime contributes.
    totals: Vec<f64>,
}

impl Sizer {
    pub fn new(t: u32) -> Self {
        let totals = PRIMES.iter().scan(0.0, |total, &size| {
            *total += bits_of(size, t);
            Some(*total)
        });
        Self { totals: std::iter::once(0.0).chain(totals).collect() }
    }

    /// The size and the partition count of the smallest filter whose direct rate reaches `bits`.
    pub fn smallest(&self, bits: f64) -> Option<(u32, u32)> {
        let size = |p: u32| {
            let reach = |first: usize| self.totals[first + p as usize] - self.totals[first];
            Some((first_window(p, |first| reach(first) >= bits)?.iter().sum(), p))
        };
        (1..=MAX_COUNT).filter_map(size).min()
    }
}
