//! A figure with the interval that its samples leave, carried through sums and ratios.

use std::ops::{Add, Div, Sub};

use crate::bench::{Measurement, figure};

/// The ends of a result's interval are the worst that its parts' ends allow.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

/// A figure that is exact, or quoted.
impl From<f64> for Estimate {
    fn from(value: f64) -> Self {
        Self { value, low: value, high: value }
    }
}

impl Estimate {
    /// A case's median with its 95% interval, or with the range of samples too few to give one.
    pub fn of(each: &Measurement) -> Self {
        let (low, high) = each.summary().interval.unwrap_or_else(|| each.range());
        Self { value: each.median(), low: each.scaled(low), high: each.scaled(high) }
    }

    /// `rising` must not fall anywhere.
    pub fn map(self, rising: impl Fn(f64) -> f64) -> Self {
        Self { value: rising(self.value), low: rising(self.low), high: rising(self.high) }
    }

    /// `rising` must not fall with either argument.
    pub fn with(self, other: Self, rising: impl Fn(f64, f64) -> f64) -> Self {
        Self {
            value: rising(self.value, other.value),
            low: rising(self.low, other.low),
            high: rising(self.high, other.high),
        }
    }

    fn swapped(self) -> Self {
        Self { low: self.high, high: self.low, ..self }
    }

    pub fn interval(self) -> Option<[f64; 2]> {
        (self.low < self.high).then_some([self.low, self.high])
    }

    pub fn figure(self) -> String {
        figure(self.value)
    }
}

impl Add for Estimate {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.with(other, f64::add)
    }
}

impl Sub for Estimate {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.with(other.swapped(), f64::sub)
    }
}

/// Of positive figures.
impl Div for Estimate {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        self.with(other.swapped(), f64::div)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_interval_is_the_worst_that_its_parts_allow() {
        let of = |samples: &[f64]| {
            Estimate::of(&Measurement { samples: samples.into(), ..Measurement::default() })
        };
        let (a, b) = (of(&[12.0, 8.0, 10.0]), of(&[1.0, 2.0, 4.0]));
        assert_eq!(a / b, Estimate { value: 5.0, low: 2.0, high: 12.0 });
        assert_eq!(a - b, Estimate { value: 8.0, low: 4.0, high: 11.0 });
        assert_eq!(a + b, Estimate { value: 12.0, low: 9.0, high: 16.0 });
        assert_eq!(of(&[3.0]).interval(), None);
        assert_eq!(of(&Vec::from_iter((1..=10).map(f64::from))).interval(), Some([2.0, 9.0]));
    }
}
