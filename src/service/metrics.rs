//! Prometheus's text format, for the textfile collector of its node exporter.

use std::fmt::Display;
use std::path::Path;

use fgauth_core::error::Result;
use fgauth_core::text::joined;

use crate::host::files::{Access, NewFile};

/// Every name gets the prefix `fgauth_`. One that ends in `_total` is a counter, and any other a gauge.
#[derive(Default)]
pub(super) struct Metrics(String);

impl Metrics {
    pub fn one(&mut self, name: &str, help: &str, value: impl Display) {
        self.describe(name, help);
        self.0 += &format!("fgauth_{name} {value}\n");
    }

    /// A metric with one label, whose values need no escapes.
    pub fn by(
        &mut self,
        label: &str,
        name: &str,
        help: &str,
        values: impl IntoIterator<Item = (impl Display, impl Display)>,
    ) {
        let values = values.into_iter().map(|(labelled, value)| ([labelled], value));
        self.by_each([label], name, help, values);
    }

    /// The same, with several labels.
    pub fn by_each<const N: usize>(
        &mut self,
        labels: [&str; N],
        name: &str,
        help: &str,
        values: impl IntoIterator<Item = ([impl Display; N], impl Display)>,
    ) {
        self.describe(name, help);
        for (labelled, value) in values {
            let pairs = labels.iter().zip(labelled).map(|(label, it)| format!("{label}=\"{it}\""));
            self.0 += &format!("fgauth_{name}{{{}}} {value}\n", joined(pairs, ","));
        }
    }

    fn describe(&mut self, name: &str, help: &str) {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        self.0 += &format!("# HELP fgauth_{name} {help}\n# TYPE fgauth_{name} {kind}\n");
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        NewFile::create(path, Access::Public, true)?.finish(self.0.as_bytes())
    }
}
