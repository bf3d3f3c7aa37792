//! The parallel part of signing, which is the arithmetic and the rewriting.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use fgauth_core::error::{Error, Result};
use fgauth_core::sib1::CellKey;
use fgauth_core::sib1::block::{Draft, GROWTH};

use crate::Timestamp;
use crate::capture::{Edit, Record, Shape, Site};
use crate::host::parallel;

const BATCH_TASKS: usize = 128;
const BATCH_BYTES: usize = 1 << 18;

/// One signature, made by whichever thread needs it first.
pub(super) struct Signing {
    draft: Draft,
    key: Arc<CellKey>,
    signed: OnceLock<Vec<u8>>,
}

impl Signing {
    pub fn new(draft: &Draft, key: &Arc<CellKey>) -> Arc<Self> {
        Arc::new(Self { draft: draft.clone(), key: Arc::clone(key), signed: OnceLock::new() })
    }

    pub fn message(&self) -> &[u8] {
        self.signed.get_or_init(|| self.draft.seal(|bytes| self.key.secret.sign(bytes)).to_vec())
    }
}

/// A packet whose SIB1 is to be signed.
pub(super) struct Task {
    pub packet: Vec<u8>,
    pub site: Site,
    pub signing: Arc<Signing>,
}

/// A record, by its place among a batch's bytes, and what is to change in it.
struct Planned {
    place: Range<usize>,
    shape: Shape,
    time: Option<Timestamp>,
    task: Option<Box<Task>>,
}

#[derive(Default)]
pub(super) struct Batch {
    bytes: Vec<u8>,
    records: Vec<Planned>,
    tasks: usize,
}

impl parallel::Batch for Batch {
    fn is_full(&self) -> bool {
        self.tasks >= BATCH_TASKS
            || self.bytes.len() >= BATCH_BYTES
            || self.records.len() >= BATCH_BYTES / 64
    }
}

impl Batch {
    pub fn push(&mut self, record: &Record<'_>, time: Option<Timestamp>, task: Option<Task>) {
        self.tasks += usize::from(task.is_some());
        let place = self.bytes.len()..self.bytes.len() + record.raw.len();
        self.records.push(Planned { place, shape: record.shape, time, task: task.map(Box::new) });
        self.bytes.extend(record.raw);
    }

    /// The records as they are to be written.
    pub fn seal(self) -> Result<Vec<u8>> {
        let mut out = Vec::with_capacity(self.bytes.len() + self.tasks * 2 * GROWTH);
        for Planned { place, shape, time, task } in self.records {
            let sign = |task: Box<Task>| {
                task.site.replace(&task.packet, task.signing.message()).ok_or_else(|| {
                    Error::input("a packet with a SIB1 in it is too long to take the block")
                })
            };
            let data = task.map(sign).transpose()?;
            let rewritten = shape.rewrite(
                &self.bytes[place],
                Edit { data: data.as_deref(), time },
                GROWTH as u32,
                &mut out,
            );
            rewritten.map_err(|why| Error::input(why).hint("choose another --retime"))?;
        }
        Ok(out)
    }
}
