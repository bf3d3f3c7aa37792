//! `attach audit`.

use std::path::PathBuf;

use clap::Args;
use fgauth_core::error::{Error, Result};
use fgauth_core::nr::Plmn;

use super::deciphered::Deciphered;
use super::html::Page;
use super::inputs::{Inputs, Step};
use super::record::{BadMacRecord, FindingRecord, UeRecord};
use super::text;
use super::totals::Totals;
use super::words::{self, Files};
use crate::attach::row::{Row, Verdict};
use crate::attach::{Audit, Event, Given, Mac, Sims};
use crate::cli::annotation::Annotation;
use crate::cli::args::OutputPath;
use crate::cli::destination::Destination;
use crate::cli::output::{BAD, Output};
use crate::cli::suci::opener::{Opener, PrivateKeys};
use crate::cli::{Context, interrupt, load};
use crate::host::files::{self, Access};

/// The SUCIs that a home key does not open are explained this many times.
const MAX_COMPLAINTS: u64 = 3;

#[derive(Args)]
pub(in crate::cli) struct Options {
    /// The captures of one run: pcap or pcapng, or NGAP messages in hex; `-` is stdin
    #[arg(required = true, value_name = "CAPTURE")]
    captures: Vec<PathBuf>,
    /// A table of SIM keys, with the columns supi, k, and opc or op. A row with no supi is tried
    /// for every UE
    #[arg(long, value_name = "FILE")]
    sims: Option<PathBuf>,
    #[command(flatten)]
    keys: PrivateKeys,
    /// The serving network, for a roaming UE in a capture with no NGAP and no SIB1
    #[arg(long, value_name = "PLMN")]
    plmn: Vec<Plmn>,
    /// Print each UE's K_AMF and K_gNB, which open its traffic
    #[arg(long)]
    show_keys: bool,
    /// Also write one web page with every UE
    #[arg(long, value_name = "HTML")]
    report: Option<OutputPath>,
    /// Also write the captures with each MAC's verdict and each finding as a packet comment
    #[arg(long, value_name = "PCAPNG")]
    annotate: Option<OutputPath>,
    /// Also write each message in the clear, for Wireshark to decode with no keys or settings
    #[arg(long, value_name = "PCAPNG")]
    deciphered: Option<OutputPath>,
    /// Replace an existing report or capture
    #[arg(long)]
    force: bool,
}

/// Where all that the audit finds goes.
struct Sinks<'a> {
    files: Files<'a>,
    opener: &'a Opener,
    show_keys: bool,
    totals: Totals,
    complaints: u64,
    page: Option<Page>,
    annotation: Option<Annotation>,
    deciphered: Option<Deciphered>,
}

impl Options {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let readers =
            self.captures.iter().chain(&self.sims).filter(|path| files::is_stdio(path)).count();
        if readers > 1 {
            return Err(
                Error::input("stdin is named twice").hint("put all but one of them in files")
            );
        }
        let opener = self.keys.load(context, readers > 0)?;
        let sims = self.sims.as_deref().map(|path| load(path, Sims::parse)).transpose()?;
        let out = &mut context.out;
        let report =
            self.report.map(|path| Destination::of(&path, self.force).create(out, Access::Public));
        let report = report.transpose()?;
        let annotation = self.annotate.map(|path| Annotation::create(&path, self.force, out));
        let deciphered = self.deciphered.map(|path| Deciphered::create(&path, self.force, out));
        let mut sinks = Sinks {
            files: Files(&self.captures),
            opener: &opener,
            show_keys: self.show_keys,
            totals: Totals::new(sims.is_some()),
            complaints: 0,
            page: report.is_some().then(|| Page::new(self.sims.as_deref())),
            annotation: annotation.transpose()?,
            deciphered: deciphered.transpose()?,
        };
        let given = Given {
            sims: sims.unwrap_or_default(),
            deconceal: &|suci| opener.supi(suci),
            networks: self.plmn,
            decipher: sinks.deciphered.is_some(),
        };

        interrupt::defer();
        let mut inputs = Inputs::open(&self.captures, sinks.annotation.as_mut(), out);
        let mut audit = Audit::new(&given);
        loop {
            match inputs.step(&mut audit, sinks.annotation.as_mut(), out)? {
                Step::Read => sinks.take(&mut audit, out)?,
                Step::Pause => out.flush()?,
                Step::End => break,
            }
        }
        while audit.retire() {
            sinks.take(&mut audit, out)?;
        }

        let Sinks { mut totals, page, annotation, deciphered, .. } = sinks;
        totals.print(&inputs, out)?;
        if let Some((file, page)) = report.zip(page) {
            file.finish(page.finish(&inputs, &totals).as_bytes())?;
        }
        // A copy that lacks an input must not take the place of anything.
        if inputs.were_all_read() {
            annotation.map(Annotation::finish).transpose()?;
            deciphered.map(|copy| copy.finish(out)).transpose()?;
        }
        Ok(())
    }
}

impl Sinks<'_> {
    fn take(&mut self, audit: &mut Audit<'_>, out: &mut Output) -> Result<()> {
        for event in audit.events() {
            match event {
                Event::Mac(mac) => self.mac(&mac, out)?,
                Event::Finding(at, finding) => {
                    if let Some(annotation) = &mut self.annotation {
                        let (name, detail) = (words::check(&finding).name, words::detail(&finding));
                        annotation.comment(at.input, at.frame, format!("{name}: {detail}"));
                    }
                }
                Event::Clear(at, dissector, bytes) => {
                    if let Some(copy) = &mut self.deciphered {
                        copy.write(at, &self.files, dissector, &bytes)?;
                    }
                }
                Event::Opaque => {
                    if let Some(copy) = &mut self.deciphered {
                        copy.opaque += 1;
                    }
                }
                Event::Stray(at) => self.totals.add_stray(at),
                Event::Row(row) => self.row(&row, out)?,
            }
        }
        Ok(())
    }

    fn mac(&mut self, mac: &Mac, out: &mut Output) -> Result<()> {
        if let Some(annotation) = &mut self.annotation {
            annotation.comment(mac.at.input, mac.at.frame, words::mac_comment(mac));
        }
        if mac.verdict != Verdict::Bad || mac.repeat {
            return Ok(());
        }
        if out.json {
            return out.record(&BadMacRecord::new(mac, &self.files));
        }
        out.styled(BAD, "bad-mac")?;
        let of = mac.supi.as_ref().map_or(String::new(), |supi| format!(", of {supi}"));
        out.line(format_args!("  {}: {}{of}", self.files.place(mac.at), words::message(mac)))
    }

    fn row(&mut self, row: &Row, out: &mut Output) -> Result<()> {
        self.totals.add(row);
        let number = self.totals.ues;
        if out.json {
            out.record(&UeRecord::new(number, row, &self.files, self.show_keys))?;
            for (at, finding) in &row.findings {
                out.record(&FindingRecord::new(number, row, *at, finding, &self.files))?;
            }
        } else {
            text::print(number, row, &self.files, self.show_keys, out)?;
        }
        if let Some(page) = &mut self.page {
            page.add(number, row, &self.files);
        }
        let unopened =
            row.suci.as_ref().filter(|_| !row.exposed && self.complaints < MAX_COMPLAINTS);
        if let Some(error) = unopened.and_then(|suci| self.opener.complaint(suci)) {
            self.complaints += 1;
            let hint = error.hint.as_ref().map_or(String::new(), |hint| format!("; {hint}"));
            out.warn(format_args!("UE {number}: {error}{hint}"));
        }
        Ok(())
    }
}
