//! `suci keygen`.

use std::path::Path;

use clap::builder::PossibleValue;
use clap::{Args, ValueEnum};
use fgauth_core::error::{Error, Result};

use super::remarks::{Remark, Remarks};
use crate::cli::Context;
use crate::cli::args::OutputPath;
use crate::host::files::{Access, NewFile};
use crate::suci::{PrivateKey, Scheme};

/// A scheme that has keys.
#[derive(Clone, Copy)]
struct Keyed(Scheme);

impl ValueEnum for Keyed {
    fn value_variants<'a>() -> &'a [Self] {
        static ALL: std::sync::LazyLock<[Keyed; 6]> =
            std::sync::LazyLock::new(|| Scheme::KEYED.map(Keyed));
        &*ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.0.name()).help(format!("{}, scheme {}", self.0, self.0.id())))
    }
}

#[derive(Args)]
pub(in crate::cli) struct Keygen {
    /// The protection scheme
    #[arg(long, ignore_case = true)]
    scheme: Keyed,
    /// The file for the private key, in PEM
    #[arg(short, long, value_name = "PRIVATE")]
    out: OutputPath,
    /// The file for the public key, in PEM
    #[arg(long, value_name = "PUBLIC")]
    public: Option<OutputPath>,
    /// Replace existing files
    #[arg(long)]
    force: bool,
}

#[derive(serde::Serialize)]
#[serde(tag = "type", rename = "suci-key")]
struct Record<'a> {
    file: &'a str,
    public_file: Option<&'a str>,
    scheme: &'a str,
    standard: bool,
    public: String,
}

impl Keygen {
    pub fn run(self, Context { out, .. }: &mut Context) -> Result<()> {
        let Keyed(scheme) = self.scheme;
        let private_file = NewFile::create(&self.out, Access::Secret, self.force)?;
        let create = |path| NewFile::create(path, Access::Public, self.force);
        let public_file = self.public.as_deref().map(create).transpose()?;
        self.public.iter().chain([&self.out]).for_each(|path| out.writes_file(path));

        let key = PrivateKey::generate(scheme).map_err(Error::input)?;
        private_file.finish(key.to_pem().as_bytes())?;
        public_file.map_or(Ok(()), |file| file.finish(key.public().to_pem().as_bytes()))?;

        Remarks::default().make(out, Remark::on_key(Some(scheme), 1));
        let (file, half) = (&self.out.to_string_lossy(), key.public().brief());
        let public_file = self.public.as_deref().map(Path::to_string_lossy);
        let record = Record {
            file,
            public_file: public_file.as_deref(),
            scheme: scheme.name(),
            standard: scheme.is_standard(),
            public: hex::encode(key.public().to_bytes()),
        };
        out.result(&record, format!("wrote a {scheme} key to {file}; its public half is {half}"))
    }
}
