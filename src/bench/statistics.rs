//! What a set of samples says, with no assumption about their distribution.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Summary {
    pub median: f64,
    /// The 95% interval of the median. Fewer than six samples give none.
    pub interval: Option<(f64, f64)>,
    /// The distance between the quartiles, as a share of the median.
    pub spread: f64,
}

impl Summary {
    /// There has to be a sample.
    pub fn of(samples: &[f64]) -> Self {
        let mut sorted = samples.to_vec();
        sorted.sort_by(f64::total_cmp);
        let last = sorted.len() - 1;
        let quantile = |share: f64| {
            let at = share * last as f64;
            let (below, above) = (sorted[at.floor() as usize], sorted[at.ceil() as usize]);
            below + (above - below) * at.fract()
        };
        Self {
            median: quantile(0.5),
            interval: left_out(sorted.len()).map(|out| (sorted[out], sorted[last - out])),
            spread: (quantile(0.75) - quantile(0.25)) / quantile(0.5),
        }
    }
}

/// The most samples that the interval can leave out at each end. The number of samples below the
/// true median is binomial, and each tail may hold 2.5%.
fn left_out(count: usize) -> Option<usize> {
    let (mut log_term, mut tail) = (-(count as f64) * std::f64::consts::LN_2, 0.0);
    (0..count)
        .take_while(|&below| {
            tail += log_term.exp();
            log_term += ((count - below) as f64 / (below + 1) as f64).ln();
            tail <= 0.025
        })
        .last()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ranks(count: u32) -> Summary {
        Summary::of(&(1..=count).rev().map(f64::from).collect::<Vec<_>>())
    }

    #[test]
    fn the_interval_has_the_ranks_of_the_sign_test() {
        let known = [(6, 1.0, 6.0), (10, 2.0, 9.0), (20, 6.0, 15.0), (100, 40.0, 61.0)];
        for (count, low, high) in known {
            assert_eq!(ranks(count).interval, Some((low, high)));
        }
        assert_eq!(ranks(5).interval, None);
        assert_eq!(ranks(10_000).interval, Some((4902.0, 5099.0)));
    }

    #[test]
    fn median_and_spread() {
        assert_eq!((ranks(1).median, ranks(1).spread), (1.0, 0.0));
        assert_eq!((ranks(4).median, ranks(4).spread), (2.5, 0.6));
    }
}
