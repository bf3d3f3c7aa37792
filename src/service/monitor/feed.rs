//! The thread that reads the input, so that the monitor never waits for it.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::{self, Read};
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, SyncSender};

use fgauth_core::error::{Error, Result};
use fgauth_core::nr::{Arrival, Mib};

use super::Trouble;
use crate::capture::{Census, Channel, Piece, Reader, Seams};
use crate::host::source::{Next, Source};
use crate::host::tail::{Got, Kind, Tail};
use crate::service::Clock;

const READ_BYTES: usize = 1 << 16;
const BATCH_BROADCASTS: usize = 256;
/// How many batches may wait for the monitor, before the writer has to.
const QUEUE: usize = 2;

pub(super) enum Broadcast {
    Mib(Mib),
    Sib1(Vec<u8>),
}

#[derive(Default)]
pub(super) struct Batch {
    /// Each with its frame number.
    pub broadcasts: Vec<(u64, Arrival, Broadcast)>,
    pub frames: u64,
    /// Those that may hold a SIB1 and cannot be read.
    pub unreadable: u64,
}

pub(super) enum News {
    /// What follows is of another capture.
    Capture,
    Batch(Batch),
    Trouble(Trouble),
    End(Result<()>),
}

/// The thread ends when this is dropped.
pub(super) struct Feed {
    pub news: Receiver<News>,
    stop: Arc<AtomicBool>,
}

impl Drop for Feed {
    fn drop(&mut self) {
        self.stop.store(true, Relaxed);
    }
}

impl Feed {
    /// `clock` gives frames that have no time of their own the time at which they were read.
    pub fn open(path: &Path, clock: Clock) -> Result<Self> {
        let (stop, (sender, news)) = (Arc::default(), mpsc::sync_channel(QUEUE));
        let tail = Tail::open(path, Arc::clone(&stop))?;
        let read = move || {
            let end = Input::new(tail, sender.clone()).read_all(&clock);
            let _ = sender.send(News::End(end));
        };
        std::thread::Builder::new().spawn(read).map_err(Error::input)?;
        Ok(Self { news, stop })
    }
}

struct Captures {
    tail: Tail,
    seams: Seams,
    chunk: Vec<u8>,
    /// Whole records of the present capture.
    ready: VecDeque<u8>,
    /// Whether another capture follows them.
    has_next: bool,
    /// Whether the writer has gone, and whether no other will come.
    is_over: bool,
    is_last: bool,
    has_ended: bool,
    failure: Option<io::Error>,
    news: SyncSender<News>,
}

impl Captures {
    /// Waits until there are records, or the capture has ended.
    fn fill(&mut self) {
        while !self.has_next && !self.has_ended {
            let trouble = match self.seams.next(self.is_over) {
                Piece::Bytes(bytes) => {
                    self.ready.extend(bytes);
                    continue;
                }
                Piece::Start => {
                    self.has_next = true;
                    return;
                }
                Piece::OpenLine if self.is_last => continue,
                Piece::Cut | Piece::OpenLine => Trouble::Cut,
                Piece::Damage => Trouble::Damage,
                Piece::Nothing if !self.ready.is_empty() => return,
                Piece::Nothing => {
                    self.wait();
                    continue;
                }
            };
            let _ = self.news.send(News::Trouble(trouble));
        }
    }

    fn wait(&mut self) {
        if self.is_last {
            self.has_ended = true;
            return;
        }
        let got = self.tail.read(&mut self.chunk).unwrap_or_else(|cause| {
            self.failure = Some(cause);
            Got::End
        });
        if let Got::Bytes(count) = got {
            self.seams.push(&self.chunk[..count]);
        }
        self.is_over = !matches!(got, Got::Bytes(_));
        self.is_last = got == Got::End;
    }
}

/// Reads as the present capture, and ends where that does.
#[derive(Clone)]
struct Input(Rc<RefCell<Captures>>);

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut captures = self.0.borrow_mut();
        if captures.ready.is_empty() {
            captures.fill();
        }
        captures.ready.read(buffer)
    }
}

impl Input {
    fn new(tail: Tail, news: SyncSender<News>) -> Self {
        Self(Rc::new(RefCell::new(Captures {
            tail,
            seams: Seams::default(),
            chunk: vec![0; READ_BYTES],
            ready: VecDeque::new(),
            has_next: false,
            is_over: false,
            is_last: false,
            has_ended: false,
            failure: None,
            news,
        })))
    }

    /// If nobody listens any more, the input is about to end.
    fn tell(&self, news: News) {
        let _ = self.0.borrow().news.send(news);
    }

    fn read_all(mut self, clock: &Clock) -> Result<()> {
        let kind = self.0.borrow().tail.kind;
        let mut is_first = true;
        loop {
            // What is left of a capture that could not be read to its end.
            io::copy(&mut self, &mut io::sink()).map_err(Error::input)?;
            if !std::mem::take(&mut self.0.borrow_mut().has_next) {
                break;
            }
            self.tell(News::Capture);
            let mut source = Source::live(self.clone(), || false);
            if kind != Kind::Pipe {
                // A last line with no ending is one that its writer did not finish.
                source.stopped = || true;
            }
            match Reader::new(source) {
                // It is the wrong file, and no other writer is to be expected.
                Err(error) if is_first && kind != Kind::NamedPipe => return Err(error),
                reader => {
                    if let Err(error) = reader.and_then(|reader| self.read_capture(reader, clock)) {
                        self.tell(News::Trouble(Trouble::Abandoned(error)));
                    }
                }
            }
            is_first = false;
        }
        let failure = self.0.borrow_mut().failure.take();
        failure.map_or(Ok(()), |cause| Err(Error::input(format!("cannot read it: {cause}"))))
    }

    fn read_capture(&self, mut reader: Reader, clock: &Clock) -> Result<()> {
        let (mut census, mut batch) = (Census::default(), Batch::default());
        let (mut unreadable, mut has_bad_line) = (0, false);
        loop {
            let mut end = None;
            match reader.next() {
                Ok(Next::Item(record)) => {
                    if let Some((line, why)) = &record.fault {
                        batch.unreadable += 1;
                        if !std::mem::replace(&mut has_bad_line, true) {
                            self.tell(News::Trouble(Trouble::NotHex(*line, why.clone())));
                        }
                    }
                    let Some(packet) = &record.packet else { continue };
                    batch.frames += 1;
                    census.pdus(packet, |pdu| {
                        let broadcast = match pdu.channel {
                            Channel::Mib(mib) => Broadcast::Mib(mib),
                            Channel::Sib1(_) => Broadcast::Sib1(pdu.bytes.into()),
                            _ => return,
                        };
                        let arrival = pdu.arrival(pdu.time.unwrap_or_else(|| clock()));
                        batch.broadcasts.push((pdu.frame, arrival, broadcast));
                    });
                    if batch.broadcasts.len() < BATCH_BROADCASTS {
                        continue;
                    }
                }
                Ok(Next::Pause) => {}
                Ok(Next::End) => end = Some(Ok(())),
                Err(error) => end = Some(Err(error)),
            }
            // The rest of a message that came in pieces may be on its way.
            let gaps = || census.gaps().filter(|gap| end.is_some() || !gap.is_in_pieces());
            let count: u64 = gaps().map(|gap| gap.count).sum();
            if count > unreadable {
                batch.unreadable += count - unreadable;
                unreadable = count;
                gaps().for_each(|gap| self.tell(News::Trouble(Trouble::Unreadable(gap))));
            }
            self.tell(News::Batch(std::mem::take(&mut batch)));
            if let Some(end) = end {
                return reader.broken().map_or(end, |why| Err(Error::input(why)));
            }
        }
    }
}
