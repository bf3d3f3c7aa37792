//! `--pcap`: a capture that grows while the relay runs, so that another program can follow it.

use std::fs::File;
use std::io::Write;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use fgauth_core::error::{Error, Result};

use crate::cli::destination::Destination;
use crate::cli::output::Output;
use crate::cli::service::log_warning;
use crate::host::text::counted;
use crate::service::relay::Tap;

const WRITE_EVERY: Duration = Duration::from_millis(20);

type Append = Box<dyn FnMut(&[u8]) -> Result<()> + Send>;

pub(super) struct Recording {
    tap: Tap,
    /// Dropped to end the writer.
    running: Sender<()>,
    /// It gives the number of datagrams that are missing from the file.
    writer: JoinHandle<Result<u64>>,
    warnings: Receiver<String>,
}

impl Recording {
    pub fn start(to: &Destination, out: &mut Output) -> Result<Self> {
        let (append, tap) = (open(to, out)?, Tap::default());
        let ((running, ended), (warn, warnings)) = (mpsc::channel(), mpsc::channel());
        let source = tap.clone();
        let writer = std::thread::Builder::new()
            .spawn(move || write(&source, append, &ended, &warn))
            .map_err(Error::input)?;
        Ok(Self { tap, running, writer, warnings })
    }

    pub fn tap(&self) -> Tap {
        self.tap.clone()
    }

    pub fn report(&mut self, out: &mut Output) {
        self.warnings.try_iter().for_each(|message| log_warning(out, &message));
    }

    /// Writes the rest. Fails if the file could not be written to its end.
    pub fn finish(self, out: &mut Output) -> Result<()> {
        drop(self.running);
        let missed = self.writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        if missed > 0 {
            log_warning(out, &format!("the pcap lacks {}", counted(missed, "datagram")));
        }
        Ok(())
    }
}

/// A file gets its name at once, with the header in it.
fn open(to: &Destination, out: &mut Output) -> Result<Append> {
    let mut new = to.create_binary(out)?;
    new.write(&Tap::header())?;
    new.flush()?;
    let Some(draft) = new.draft_path() else {
        return Ok(Box::new(move |bytes| new.write(bytes).and_then(|()| new.flush())));
    };
    let path = to.out.0.clone();
    let failed = move |cause| Error::io("write", &path, &cause);
    let mut file = File::options().append(true).open(draft).map_err(&failed)?;
    new.commit()?;
    Ok(Box::new(move |bytes| file.write_all(bytes).map_err(&failed)))
}

fn write(
    tap: &Tap,
    mut append: Append,
    ended: &Receiver<()>,
    warn: &Sender<String>,
) -> Result<u64> {
    let (mut missed, mut is_last) = (0, false);
    while !is_last {
        is_last = ended.recv_timeout(WRITE_EVERY) != Err(RecvTimeoutError::Timeout);
        let waiting = tap.take();
        if missed == 0 && waiting.missed > 0 {
            let _ = warn.send("the pcap is written too slowly, and misses datagrams".into());
        }
        missed += waiting.missed;
        if let Err(error) = append(&waiting.bytes) {
            let _ = warn.send(format!("the pcap ends here, and the relay goes on: {error}"));
            return Err(error);
        }
    }
    Ok(missed)
}
