//! Frames are read in batches, their signatures checked on any thread, and judged in order.

use std::ops::Range;

use fgauth_core::error::Result;
use fgauth_core::nr::{Mib, Sender};
use fgauth_core::sib1::check::{Checked, Checker, Memory};
use fgauth_core::sib1::{Monitor, Tolerance, Trust};

use super::print::Printer;
use super::{Overdue, Verify};
use crate::Timestamp;
use crate::capture::framing::Broadcast;
use crate::capture::{Annotated, Census, Record};
use crate::cli::output::Output;
use crate::cli::sib1::stream::Stream;
use crate::host::files::NewFile;
use crate::host::parallel::Ordered;

const BATCH_BROADCASTS: usize = 512;
const BATCH_BYTES: usize = 1 << 18;

enum Heard {
    Mib(Mib),
    /// Its place among the batch's bytes.
    Sib1(Range<usize>),
}

#[derive(Default)]
struct Batch {
    /// Each with its frame number.
    broadcasts: Vec<(u64, Timestamp, Sender, Heard)>,
    bytes: Vec<u8>,
    annotated: Annotated,
}

impl Batch {
    fn is_full(&self) -> bool {
        self.broadcasts.len() >= BATCH_BROADCASTS
            || self.bytes.len() + self.annotated.size() >= BATCH_BYTES
    }

    fn is_empty(&self) -> bool {
        self.broadcasts.is_empty() && self.annotated.size() == 0
    }

    fn messages(&self) -> impl Iterator<Item = &[u8]> {
        self.broadcasts.iter().filter_map(|(.., heard)| {
            if let Heard::Sib1(place) = heard { Some(&self.bytes[place.clone()]) } else { None }
        })
    }
}

pub(super) struct Pipeline<'a, 'p> {
    options: &'a Verify,
    checker: &'a Checker<'a>,
    monitor: Monitor<'a>,
    annotated: Option<&'a mut NewFile>,
    printer: &'a mut Printer<'p>,
}

impl<'a, 'p> Pipeline<'a, 'p> {
    pub fn new(
        options: &'a Verify,
        trust: &'a Trust,
        checker: &'a Checker<'a>,
        annotated: Option<&'a mut NewFile>,
        printer: &'a mut Printer<'p>,
    ) -> Self {
        let monitor =
            Monitor::new(trust, Tolerance { skew: options.skew, overlap: options.overlap });
        Self { options, checker, monitor, annotated, printer }
    }

    pub fn run(
        mut self,
        stream: &mut Stream<'_>,
        overdue: &mut Overdue<'_>,
        out: &mut Output,
    ) -> Result<()> {
        let checker = self.checker;
        let check = |memory: &mut Memory, batch: Batch| {
            let checked = checker.check(memory, batch.messages());
            (batch, checked)
        };
        let mut batch = Batch::default();
        if self.annotated.is_some() && stream.reader.is_text() {
            batch.annotated.start_text();
        }
        std::thread::scope(|scope| {
            let mut pool = Ordered::new(scope, self.options.threads.get(), &check);
            let silent = self.printer.is_silent(out);
            stream.read(out, silent, |out, census, record| {
                if let Some(record) = record {
                    self.gather(&mut batch, census, record);
                }
                if batch.is_full() || (record.is_none() && !batch.is_empty()) {
                    pool.submit(std::mem::take(&mut batch))
                        .map_or(Ok(()), |done| self.judge(done, out))?;
                }
                if record.is_none() {
                    std::iter::from_fn(|| pool.wait())
                        .try_for_each(|done| self.judge(done, out))?;
                    self.annotated.as_mut().map_or(Ok(()), |file| file.flush())?;
                    self.printer.tally.last_time.inspect(|last| overdue.warn(out, *last));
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
        census.scan(packet, |sender, broadcast| {
            let heard = match broadcast {
                Broadcast::Mib(mib) => Heard::Mib(mib),
                Broadcast::Sib1(message, _) => {
                    batch.bytes.extend(message);
                    Heard::Sib1(batch.bytes.len() - message.len()..batch.bytes.len())
                }
            };
            batch.broadcasts.push((
                packet.number,
                self.options.time_of(packet.time),
                sender,
                heard,
            ));
        });
    }

    fn judge(&mut self, (batch, checked): (Batch, Vec<Checked>), out: &mut Output) -> Result<()> {
        let (mut checked, mut comments) = (checked.iter(), Vec::new());
        for (frame, time, sender, heard) in batch.broadcasts {
            let Heard::Mib(mib) = heard else {
                let checked = checked.next().expect("each SIB1 was checked");
                let outcome = self.printer.frame(
                    out,
                    frame,
                    time,
                    checked,
                    self.monitor.sib1(checked, sender, time),
                )?;
                comments.extend(
                    outcome
                        .filter(|_| self.annotated.is_some())
                        .map(|outcome| (frame, outcome.to_string())),
                );
                continue;
            };
            self.monitor.mib(sender, mib, time);
        }
        self.annotated
            .as_mut()
            .map_or(Ok(()), |file| file.write(&batch.annotated.finish(&comments)))
    }
}
