//! The private keys at hand, and what to say when none of them opens a SUCI.

use clap::Args;
use fgauth_core::error::{Error, Result};
use fgauth_core::text::joined;

use super::failure::{Failure, Reason};
use super::keys::{self, KeyName};
use super::listed::Listed;
use crate::cli::Context;
use crate::suci::{self, Key, PrivateKey, Scheme, Suci, Supi};

#[derive(Args)]
pub(in crate::cli) struct PrivateKeys {
    /// A private key, for key id ID or else for any; or a UDM's YAML, for all its keys [default: the config's [suci.keys]]
    #[arg(long, value_name = keys::SYNTAX)]
    key: Vec<KeyName>,
}

/// One key of one scheme. A bare key file gives one for each scheme that it may belong to.
struct Held {
    id: Option<u8>,
    /// What to call it in a message.
    name: String,
    bare: bool,
    key: PrivateKey,
}

pub(in crate::cli) struct Opener(Vec<Held>);

impl PrivateKeys {
    pub fn load(
        self,
        Context { out, config }: &mut Context,
        input_is_stdin: bool,
    ) -> Result<Opener> {
        let from_ring = self.key.is_empty();
        let names =
            if from_ring { config.key_ring.clone() } else { keys::resolved(config, self.key) };
        keys::refuse_shared_stdin(&names, input_is_stdin)?;
        let mut held = Vec::new();
        for name in names {
            name.refuse_inline()?;
            for Listed { id, label, file, .. } in name.load(out)? {
                let is_public = !file.readings.iter().any(Key::is_private);
                if is_public && !from_ring {
                    return Err(Error::input(format!(
                        "{label} is a public key, which opens nothing"
                    ))
                    .hint("give the home network's private key"));
                }
                if is_public {
                    out.note(format_args!(
                        "{label} in the key ring is a public key, so it opens nothing"
                    ));
                }
                // A key of a config has its id in its label.
                let name = match id {
                    Some(id) if label == name.label() => format!("key {id} ({label})"),
                    _ => label,
                };
                for key in file.readings {
                    if let Key::Private(key) = key {
                        held.push(Held { id, name: name.clone(), bare: file.bare, key });
                    }
                }
            }
        }
        // A key with the right id is the likeliest, so it is tried first.
        held.sort_by_key(|held| held.id.is_none());
        Ok(Opener(held))
    }
}

impl Opener {
    pub fn supi(&self, suci: &Suci) -> Option<Supi> {
        self.open(suci).ok()
    }

    /// Why a SUCI does not open, unless that is only for want of a key.
    pub fn complaint(&self, suci: &Suci) -> Option<Error> {
        let failure = self.open(suci).err()?;
        (!matches!(failure.reason, Reason::NoKey | Reason::UnknownScheme)).then_some(failure.error)
    }

    pub(super) fn open(&self, suci: &Suci) -> std::result::Result<Supi, Failure> {
        let scheme = match suci.scheme() {
            Some(Scheme::Null) => return suci.exposed().map_err(Failure::suci),
            Some(scheme) => scheme,
            None => {
                let why = format!("its scheme, {}, is kept for future standards", suci.scheme_id);
                return Err(Failure::unopened(
                    Reason::UnknownScheme,
                    why,
                    "check the UE's protection scheme",
                ));
            }
        };
        suci.parts().map_err(Failure::suci)?;
        for held in self.candidates(suci, true) {
            match held.key.deconceal(suci) {
                Err(suci::Error::WrongKey) => {}
                result => return result.map_err(Failure::suci),
            }
        }
        Err(self.explain(suci, scheme))
    }

    /// The keys of the SUCI's scheme that serve its key id, or those that do not.
    fn candidates(&self, suci: &Suci, serving: bool) -> impl Iterator<Item = &Held> {
        self.0.iter().filter(move |held| {
            Some(held.key.public().scheme()) == suci.scheme()
                && held.id.is_none_or(|id| id == suci.key_id) == serving
        })
    }

    /// A core would not try a key with another id, so one that fits is a hint and not an answer.
    fn explain(&self, suci: &Suci, scheme: Scheme) -> Failure {
        let id = suci.key_id;
        let tried: Vec<_> = self.candidates(suci, true).collect();
        let sample = suci.sample_publisher();
        let other = self.candidates(suci, false).find(|held| held.key.fits(suci)).map(|held| {
            format!(
                "{} opens it, so the UE has that key under id {id}; mend either id, or pass the \
                 key with no id",
                held.name
            )
        });
        let other = other.or(sample.map(|publisher| {
            format!(
                "it was made with a published sample key, from {publisher}; give the UE your own \
                 public key, as `fgauth suci export` writes it"
            )
        }));
        if tried.is_empty() {
            let why = match self.0.iter().find(|held| held.id.is_none_or(|own| own == id)) {
                Some(held) => format!(
                    "it needs {scheme} key {id}, and {} is for {}",
                    held.name,
                    held.key.public().scheme()
                ),
                None => format!("it needs {scheme} key {id}, and there is no such key"),
            };
            let hint = format!("pass --key {id}=FILE, or add the key to [suci.keys] in the config");
            return Failure {
                sample,
                ..Failure::unopened(Reason::NoKey, why, other.unwrap_or(hint))
            };
        }
        let names = tried.iter().map(|held| {
            format!("{}, whose public half is {}", held.name, held.key.public().brief())
        });
        let why =
            format!("wrong key: its tag does not match under {}", joined(names, ", nor under "));
        let mut hint = "compare that public half with the UE's; if they agree, the SUCI was \
                        changed or mistyped"
            .to_owned();
        if self.candidates(suci, false).next().is_some() {
            hint.insert_str(0, "no other key opens it either; ");
        }
        if tried.iter().any(|held| held.bare) {
            hint.push_str(", or the file holds the public key and not the private one");
        }
        Failure { sample, ..Failure::unopened(Reason::WrongKey, why, other.unwrap_or(hint)) }
    }
}
