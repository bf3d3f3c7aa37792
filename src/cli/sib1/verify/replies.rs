//! The verifier's half of `--coprocess`.

use fgauth_core::error::{Error, Result};
use fgauth_core::nr::{Arrival, CellId, Mib, Plmn};
use fgauth_core::sib1::Verifier;
use fgauth_core::sib1::verifier::{Memory, Policy};
use serde::Serialize;

use super::{Overdue, Verify};
use crate::Timestamp;
use crate::cli::output::Output;
use crate::cli::sib1::coprocess::{Reply, Responder, Sib1Request, Status};
use crate::cli::sib1::judging::log_notice;
use crate::service::trust::TrustFiles;

pub(super) struct Replies<'a> {
    options: &'a Verify,
    policy: Policy,
    files: TrustFiles,
    verifier: Verifier,
    memory: Memory,
    overdue: Overdue,
}

impl<'a> Replies<'a> {
    pub fn new(options: &'a Verify, out: &mut Output) -> Result<Self> {
        let (judging, engine) = (&options.judging, options.engine.into());
        let files = TrustFiles::open(&judging.paths())?;
        let verifier = Verifier::with_engine(files.trust().clone(), &judging.options(), engine)
            .map_err(|why| Error::input(why).hint("leave --engine out"))?;
        let (policy, memory, overdue) = (judging.policy(), Memory::default(), Overdue::default());
        let mut replies = Self { options, policy, files, verifier, memory, overdue };
        replies.take_up_files(out);
        Ok(replies)
    }

    /// A stack keeps its co-process for as long as it runs, so a new list must not need a restart.
    fn take_up_files(&mut self, out: &mut Output) {
        for notice in self.files.refresh(&mut self.verifier) {
            log_notice(out, &notice);
        }
    }

    fn warnings(&self, now: Timestamp) -> Vec<&'static str> {
        let mut warnings = Vec::new();
        if self.verifier.trust().overdue(now).next().is_some() {
            warnings.push("list-overdue");
        }
        if !self.files.rollbacks().is_empty() {
            warnings.push("list-rollback");
        }
        if self.files.refused() > 0 {
            warnings.push("file-refused");
        }
        warnings
    }
}

#[derive(Serialize)]
struct Fields {
    /// It stays the first, for a caller that scans a reply by position.
    verdict: &'static str,
    cell: Option<CellId>,
    plmn: Option<Plmn>,
    seq: Option<u32>,
    mib: &'static str,
    radio: &'static str,
    warnings: Vec<&'static str>,
}

impl Responder for Replies<'_> {
    fn time(&self, stated: Option<Timestamp>) -> Timestamp {
        self.options.time_of(stated)
    }

    fn mib(&mut self, mib: Mib, arrival: Arrival) {
        self.verifier.hear_mib(mib, arrival);
    }

    fn sib1(&mut self, sib1: &Sib1Request<'_>, out: &mut Output) -> Reply {
        let &Sib1Request { arrival, wrapped, request, .. } = sib1;
        self.take_up_files(out);
        let batch = self.verifier.checker().check(&mut self.memory, &[wrapped]);
        let checked = batch.get(0);
        let judgement = self.verifier.judge_with(checked, arrival, request.mib, request.radio);
        let Some(outcome) = self.policy.apply(checked.networks(), judgement) else {
            return Reply::new(
                Status::Skipped,
                (),
                Some("it is not of that --plmn or --cell".into()),
            );
        };
        let (trust, judgement) = (self.verifier.trust(), &outcome.judgement);
        self.overdue.warn(trust, arrival.time, out);
        let fields = Fields {
            verdict: judgement.verdict().name(),
            cell: judgement.cell(),
            plmn: judgement.plmn(),
            seq: judgement.seq(),
            mib: judgement.mib().name(),
            radio: judgement.radio().name(),
            warnings: self.warnings(arrival.time),
        };
        let status = if outcome.passed { Status::Passed } else { Status::Failed };
        Reply::new(status, fields, outcome.reason().map(String::from))
    }
}
