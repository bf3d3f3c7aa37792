//! `suci export`.

use std::path::{Path, PathBuf};

use clap::Args;
use fgauth_core::error::{Error, Result};
use serde::Serialize;
use zeroize::Zeroizing;

use super::keys::{self, KeyName};
use super::peers::{self, Entry, Peer};
use super::remarks::{Remark, Remarks};
use super::{cards, rotation};
use crate::cli::Context;
use crate::cli::args::OutputPath;
use crate::cli::guard::check_apart;
use crate::cli::output::Output;
use crate::host::files::{self, Access, NewFile};
use crate::suci::{Routing, Scheme};

/// Where Open5GS's packages keep its keys.
const OPEN5GS_KEYS: &str = "/etc/open5gs/hnet";

#[derive(Args)]
pub(in crate::cli) struct Export {
    /// A key, or a UDM's YAML; keys with no ID get the lowest free ones [default: the config's [suci.keys]]
    #[arg(long, value_name = keys::SYNTAX)]
    key: Vec<KeyName>,
    /// Only these keys of the config's [suci.keys], in this order
    #[arg(long, value_name = "ID", conflicts_with = "key", value_delimiter = ',')]
    key_id: Vec<u8>,
    /// Whom to write for; the three cores get the private key
    #[arg(long = "for", value_name = "PEER", ignore_case = true)]
    peer: Peer,
    /// The routing indicator, for a UE or a card
    #[arg(long, value_name = "DIGITS", default_value = "0000")]
    routing: Routing,
    /// For a card: compress Profile B keys
    #[arg(long)]
    compressed: bool,
    /// For a card: do not list the null scheme as the last choice
    #[arg(long)]
    no_null: bool,
    /// Write to FILE, not to stdout
    #[arg(short, long, value_name = "FILE")]
    out: Option<OutputPath>,
    /// For Open5GS: write the key files that DIR lacks, and print their list
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,
    /// Replace existing files
    #[arg(long)]
    force: bool,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "suci-export")]
struct Record<'a> {
    #[serde(rename = "for")]
    peer: Peer,
    key_ids: Vec<u8>,
    /// `None` if it went to a file.
    text: Option<&'a str>,
    ef_suci_calc_info: &'a str,
    ef_routing_indicator: &'a str,
}

impl Export {
    fn names(&self, Context { config, .. }: &Context) -> Result<Vec<KeyName>> {
        if !self.key.is_empty() {
            return Ok(keys::resolved(config, self.key.clone()));
        }
        let ring = config.key_ring.clone();
        let missing = |what: String| {
            Error::input(what)
                .hint("pass --key ID=FILE, or list the key under [suci.keys] in the config")
        };
        if self.key_id.is_empty() {
            return if ring.is_empty() {
                Err(missing("there is no key to export".into()))
            } else {
                Ok(ring)
            };
        }
        let find = |&id| {
            let name = ring.iter().find(|name| name.id == Some(id)).cloned();
            name.ok_or_else(|| missing(format!("the key ring has no key {id}")))
        };
        self.key_id.iter().map(find).collect()
    }

    fn load(&self, context: &mut Context) -> Result<Vec<Entry>> {
        let names = self.names(context)?;
        keys::refuse_shared_stdin(&names, false)?;
        let mut listed = Vec::new();
        for name in &names {
            if let Some(out) = self.out.as_deref().filter(|path| !files::is_stdio(path)) {
                check_apart(("--key", &name.path), ("--out", out))?;
            }
            listed.extend(name.load(&mut context.out)?.into_iter().map(|key| (name, key)));
            if self.peer.is_core() {
                name.refuse_inline()?;
            }
        }
        if listed.len() > 254 {
            return Err(Error::input(format!(
                "{} keys are more than the 254 that there are ids for",
                listed.len()
            )));
        }
        let taken: Vec<_> = listed.iter().filter_map(|(_, key)| key.id).collect();
        let mut free = (1..=u8::MAX).filter(|id| !taken.contains(id));
        let (mut entries, mut remarks) = (Vec::<Entry>::new(), Remarks::default());
        for (name, key) in listed {
            let id = key.id.or_else(|| free.next()).unwrap_or_default();
            if let Some(earlier) = entries.iter().find(|entry| entry.id == id) {
                return Err(Error::input(format!(
                    "{} and {} both have key id {id}",
                    earlier.file, key.label
                ))
                .hint("give each key an id of its own"));
            }
            let (file, key) = (key.label, name.only_reading(key.file, !self.peer.is_core())?);
            entries.push(Entry { id, file, key });
        }
        self.peer.check(&entries)?;
        for entry in &entries {
            remarks.make(&mut context.out, Remark::on_key(Some(entry.scheme()), entry.id));
        }
        Ok(entries)
    }

    /// The one key file, or the list of those that it writes to `--out-dir`.
    fn open5gs(&self, out: &mut Output, entries: &[Entry]) -> Result<Zeroizing<String>> {
        let keys: Vec<_> = entries.iter().map(Entry::private).collect::<Result<_>>()?;
        let Some(directory) = &self.out_dir else {
            let [key] = keys[..] else {
                return Err(
                    Error::input("Open5GS needs a file for each key").hint("pass --out-dir DIR")
                );
            };
            let list = peers::open5gs(entries, Path::new(OPEN5GS_KEYS));
            out.note_with("install this key file, and name it in udm.yaml:", &list);
            return Ok(key.to_pem());
        };
        files::create_dir(directory, Access::Public)?;
        rotation::write_key_files(out, directory, entries, self.force)?;
        out.note(
            "only their owner can read the key files, so give them to the user that runs the UDM",
        );
        let directory =
            directory.canonicalize().map_err(|cause| Error::io("find", directory, &cause))?;
        Ok(peers::open5gs(entries, &directory).into())
    }

    pub fn run(self, context: &mut Context) -> Result<()> {
        if self.out_dir.is_some() && self.peer != Peer::Open5gs {
            return Err(Error::input("--out-dir is for Open5GS, which alone keeps keys in files")
                .hint("use -o FILE"));
        }
        let mut entries = self.load(context)?;
        let out = &mut context.out;
        let access = if self.peer.is_core() && self.out_dir.is_none() {
            Access::Secret
        } else {
            Access::Public
        };
        let path = self.out.as_deref().filter(|path| !files::is_stdio(path));
        let file = path.map(|path| NewFile::create(path, access, self.force)).transpose()?;
        if let Some(path) = path {
            rotation::warn_of_changes(out, path, &entries);
        }

        let card = peers::calc_info(&entries, self.compressed, !self.no_null);
        let card_hex = hex::encode(card.to_bytes());
        let routing_hex = hex::encode(self.routing.bytes()) + "ffff";
        let text = match self.peer {
            Peer::Open5gs => self.open5gs(out, &entries)?,
            Peer::Free5gc => {
                entries.sort_by_key(|entry| entry.id);
                if let Some((entry, _)) =
                    entries.iter().zip(1..=u8::MAX).find(|(entry, at)| entry.id != *at)
                {
                    out.warn(format_args!(
                        "free5GC takes a key's id from its position, so key {0} works only as entry {0} of the list",
                        entry.id
                    ));
                }
                peers::free5gc(&entries)?
            }
            Peer::Oai => peers::oai(&entries)?,
            Peer::Ueransim => {
                if entries[0].scheme() == Scheme::B {
                    out.note("Profile B needs a UERANSIM that has its pull request 791, of 2026");
                }
                peers::ueransim(&entries[0], self.routing).into()
            }
            Peer::Packetrusher => peers::packetrusher(&entries[0], self.routing).into(),
            Peer::Pysim => {
                out.note(format_args!(
                    "in pySim-shell, select ADF.USIM/DF.5GS/EF.SUCI_Calc_Info and pass this to \
                     update_binary_decoded; its bytes are {card_hex}"
                ));
                cards::to_pysim(&card).into()
            }
            Peer::Usim => format!("{card_hex}\n").into(),
        };
        if matches!(self.peer, Peer::Pysim | Peer::Usim) {
            out.note(format_args!(
                "for routing indicator {}, EF.Routing_Indicator is {routing_hex}",
                self.routing
            ));
            if !self.no_null {
                out.note(
                    "the card allows the null scheme as its last choice, which sends the SUPI in \
                     the clear; --no-null leaves it out",
                );
            }
        }
        let record = Record {
            peer: self.peer,
            key_ids: entries.iter().map(|entry| entry.id).collect(),
            text: file.is_none().then_some(&text),
            ef_suci_calc_info: &card_hex,
            ef_routing_indicator: &routing_hex,
        };
        match file {
            Some(file) => file.finish(text.as_bytes())?,
            None if !out.json => out.raw(text.as_bytes())?,
            None => {}
        }
        if out.json { out.record(&record) } else { Ok(()) }
    }
}
