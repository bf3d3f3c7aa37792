//! Frames are read in batches, their signatures checked on any thread, and judged in order.

use std::ops::Range;

use fgauth_core::error::Result;
use fgauth_core::nr::{Arrival, Mib};
use fgauth_core::sib1::Verifier;
use fgauth_core::sib1::verifier::{CheckedBatch, Memory};

use super::print::Printer;
use super::{Overdue, Verify};
use crate::capture::Channel;
use crate::capture::{Annotated, Census, Record};
use crate::cli::output::Output;
use crate::cli::sib1::stream::Stream;
use crate::host::files::NewFile;
use crate::host::parallel::{self, in_batches};

const BATCH_BROADCASTS: usize = 512;
const BATCH_BYTES: usize = 1 << 18;

enum Heard {
    Mib(Mib),
    /// Its index among the batch's SIB1s.
    Sib1(usize),
}

#[derive(Default)]
struct Batch {
    /// Each with its frame number.
    broadcasts: Vec<(u64, Arrival, Heard)>,
    /// The place of each SIB1 among `bytes`.
    places: Vec<Range<usize>>,
    bytes: Vec<u8>,
    annotated: Annotated,
}

impl parallel::Batch for Batch {
    fn is_full(&self) -> bool {
        self.broadcasts.len() >= BATCH_BROADCASTS
            || self.bytes.len() + self.annotated.size() >= BATCH_BYTES
    }
}

pub(super) struct Pipeline<'a, 'p> {
    pub options: &'a Verify,
    pub verifier: &'a mut Verifier,
    pub annotated: Option<&'a mut NewFile>,
    pub printer: &'a mut Printer<'p>,
}

impl Pipeline<'_, '_> {
    pub fn run(
        mut self,
        stream: &mut Stream<'_>,
        overdue: &mut Overdue,
        out: &mut Output,
    ) -> Result<()> {
        self.verifier.restart();
        let checker = self.verifier.checker();
        let check = |memory: &mut Memory, batch: Batch| {
            let messages: Vec<_> =
                batch.places.iter().map(|place| &batch.bytes[place.clone()]).collect();
            let checked = checker.check(memory, &messages);
            (batch, checked)
        };
        in_batches(self.options.threads.get(), check, |pool| {
            if self.annotated.is_some() && stream.reader.is_text() {
                pool.batch.annotated.start_text();
            }
            stream.read(out, self.printer.is_silent(out), |out, census, record| {
                if let Some(record) = record {
                    self.gather(&mut pool.batch, census, record);
                }
                pool.advance(record.is_none(), |done| self.judge(done, out))?;
                if record.is_none() {
                    if let Some(file) = &mut self.annotated {
                        file.flush()?;
                    }
                    if let Some(last) = self.printer.tally.last_time {
                        overdue.warn(self.verifier.trust(), last, out);
                    }
                }
                Ok(())
            })
        })
    }

    #[inline]
    fn gather(&self, batch: &mut Batch, census: &mut Census, record: &Record<'_>) {
        if self.annotated.is_some() {
            batch.annotated.push(record, self.options.time_of(None));
        }
        let Some(packet) = &record.packet else { return };
        census.pdus(packet, |pdu| {
            let heard = match pdu.channel {
                Channel::Mib(mib) => Heard::Mib(mib),
                Channel::Sib1(_) => {
                    batch.places.push(batch.bytes.len()..batch.bytes.len() + pdu.bytes.len());
                    batch.bytes.extend(pdu.bytes);
                    Heard::Sib1(batch.places.len() - 1)
                }
                _ => return,
            };
            batch.broadcasts.push((pdu.frame, pdu.arrival(self.options.time_of(pdu.time)), heard));
        });
    }

    fn judge(&mut self, (batch, checked): (Batch, CheckedBatch), out: &mut Output) -> Result<()> {
        let mut comments = Vec::new();
        for (frame, arrival, heard) in batch.broadcasts {
            match heard {
                Heard::Mib(mib) => self.verifier.hear_mib(mib, arrival),
                Heard::Sib1(index) => {
                    let checked = checked.get(index);
                    let judgement = self.verifier.judge(checked, arrival);
                    let outcome =
                        self.printer.frame(out, frame, arrival.time, checked, judgement)?;
                    if let Some(outcome) = outcome
                        && self.annotated.is_some()
                    {
                        comments.push((frame, outcome.to_string()));
                    }
                }
            }
        }
        match &mut self.annotated {
            Some(file) => file.write(&batch.annotated.finish(&comments)),
            None => Ok(()),
        }
    }
}
