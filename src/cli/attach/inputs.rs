//! Several captures of one run, read as one in order of time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::path::{Path, PathBuf};

use fgauth_core::error::{Error, Result};
use indicatif::ProgressBar;

use crate::attach::Audit;
use crate::attach::clocks::{self, Landmarks};
use crate::capture::{Census, Packet, Sought};
use crate::cli::annotation::Annotation;
use crate::cli::output::Output;
use crate::cli::sib1::stream::Stream;
use crate::cli::{input, interrupt};
use crate::host::source::Next;

/// How far into a file to look for what sets its clock.
const LANDMARK_FRAMES: u64 = 1_000_000;
/// Less is read before a progress bar would be seen.
const BAR_FROM_BYTES: u64 = 32 << 20;

pub(super) struct Input<'a> {
    pub path: &'a Path,
    pub stream: Option<Stream<'a>>,
    /// Why it could not be opened, or read to its end.
    pub failure: Option<Error>,
    /// Nanoseconds to add to its times.
    offset: i128,
    /// Its next packet, whose bytes are in `data`.
    next: Option<Packet<'static>>,
    data: Vec<u8>,
}

pub(super) enum Step {
    Read,
    /// A live input has nothing for now.
    Pause,
    End,
}

pub(super) struct Inputs<'a> {
    pub all: Vec<Input<'a>>,
    /// The inputs whose next packet is yet to be read.
    unread: Vec<usize>,
    /// The others, by the time of that packet.
    waiting: BinaryHeap<Reverse<(i128, usize)>>,
    bar: Option<ProgressBar>,
}

fn open(path: &Path) -> Result<Stream<'_>> {
    let mut stream = Stream::open(path)?;
    stream.census = Census::of(Sought::Attach);
    Ok(stream)
}

/// Reads the start of a stored file. What is wrong with it comes up when it is read again.
fn landmarks(path: &Path) -> Landmarks {
    let mut landmarks = Landmarks::default();
    if let Some(Ok(Stream { mut reader, mut census, .. })) =
        input::stored_size(path).map(|_| open(path))
    {
        while !landmarks.is_enough() && reader.frames() < LANDMARK_FRAMES {
            let Ok(Next::Item(record)) = reader.next() else { break };
            if let Some(packet) = &record.packet {
                census.pdus(packet, |pdu| landmarks.add(&pdu));
            }
        }
    }
    landmarks
}

impl<'a> Inputs<'a> {
    pub fn open(
        paths: &'a [PathBuf],
        mut annotation: Option<&mut Annotation>,
        out: &mut Output,
    ) -> Self {
        let offsets = match paths {
            [_] => vec![0],
            _ => clocks::offsets(&Vec::from_iter(paths.iter().map(|path| landmarks(path)))),
        };
        let mut all = Vec::new();
        for (path, offset) in paths.iter().zip(offsets) {
            let opened = open(path).inspect_err(|error| out.error(Some(path), error));
            let failure = opened.as_ref().err().cloned();
            let stream = opened.ok();
            if let Some(annotation) = &mut annotation {
                let is_text = stream.as_ref().is_some_and(|stream| stream.reader.is_text());
                annotation.add_input(is_text, Some("ngap"));
            }
            all.push(Input { path, stream, failure, offset, next: None, data: Vec::new() });
        }
        let size: Option<u64> = paths.iter().map(|path| input::stored_size(path)).sum();
        // Rows that went to the terminal would run into it.
        let is_seen_alone = !std::io::IsTerminal::is_terminal(&std::io::stdout());
        let bar = size.filter(|&size| is_seen_alone && size >= BAR_FROM_BYTES);
        let bar = bar.map(|size| out.progress(size >> 20, "MiB"));
        Self { unread: (0..all.len()).collect(), all, waiting: BinaryHeap::new(), bar }
    }

    /// Reads one record, or hands the audit the earliest packet once each input has one ready.
    pub fn step(
        &mut self,
        audit: &mut Audit<'_>,
        annotation: Option<&mut Annotation>,
        out: &mut Output,
    ) -> Result<Step> {
        if let Some(&index) = self.unread.last() {
            return self.read(index, audit, annotation, out);
        }
        let Some(Reverse((_, index))) = self.waiting.pop() else {
            self.bar.take().inspect(ProgressBar::finish_and_clear);
            return Ok(Step::End);
        };
        let Input { stream, next, data, .. } = &mut self.all[index];
        if let Some((stream, packet)) = stream.as_mut().zip(next.take()) {
            audit.packet(index, &mut stream.census, &Packet { data, ..packet });
            if let Some(bar) = self.bar.as_ref().filter(|_| packet.number.is_multiple_of(4096)) {
                let streams = self.all.iter().flat_map(|input| &input.stream);
                bar.set_position(streams.map(|stream| stream.reader.position()).sum::<u64>() >> 20);
            }
        }
        self.unread.push(index);
        Ok(Step::Read)
    }

    fn read(
        &mut self,
        index: usize,
        audit: &mut Audit<'_>,
        annotation: Option<&mut Annotation>,
        out: &mut Output,
    ) -> Result<Step> {
        let input = &mut self.all[index];
        let Some(stream) = &mut input.stream else {
            self.unread.pop();
            return Ok(Step::Read);
        };
        let name = || input::name(input.path);
        let failure = match stream.reader.next() {
            Ok(Next::Pause) => return Ok(Step::Pause),
            Ok(Next::End) => None,
            Err(error) => Some(error.about(name())),
            Ok(Next::Item(crate::capture::Record { fault: Some((line, why)), .. })) => Some(
                Error::input(why)
                    .at(name(), line)
                    .hint("give a capture, or one NGAP message in hex on each line"),
            ),
            Ok(Next::Item(record)) => {
                annotation.map(|annotation| annotation.record_of(index, &record)).transpose()?;
                if let Some(Packet { number, time, link, interface, data, snapped }) = record.packet
                {
                    input.data.clear();
                    input.data.extend(data);
                    input.next = Some(Packet { number, time, link, interface, data: &[], snapped });
                    // One with no time of its own goes first.
                    let time = time.map_or(i128::MIN, |time| time.nanos() + input.offset);
                    self.waiting.push(Reverse((time, index)));
                    self.unread.pop();
                }
                return Ok(Step::Read);
            }
        };
        input.failure = failure.inspect(|error| out.error(Some(input.path), error));
        audit.end(index, &mut stream.census);
        self.unread.pop();
        Ok(Step::Read)
    }

    pub fn were_all_read(&self) -> bool {
        let was_stopped = |stream: &Stream<'_>| interrupt::requested() && !stream.is_live();
        self.all
            .iter()
            .all(|input| input.failure.is_none() && !input.stream.as_ref().is_some_and(was_stopped))
    }
}
