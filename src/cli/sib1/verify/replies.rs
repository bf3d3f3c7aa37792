//! The verifier's half of `--coprocess`.

use fgauth_core::nr::{Arrival, CellId, Mib, Plmn};
use fgauth_core::sib1::Verifier;
use fgauth_core::sib1::verifier::{Memory, Policy};
use serde::Serialize;

use super::{Overdue, Verify};
use crate::Timestamp;
use crate::cli::output::Output;
use crate::cli::sib1::coprocess::{Reply, Responder, Sib1Request, Status};

pub(super) struct Replies<'a> {
    pub options: &'a Verify,
    pub policy: &'a Policy,
    pub verifier: Verifier,
    pub memory: Memory,
    pub overdue: Overdue,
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
    warnings: &'static [&'static str],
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
        let is_overdue = trust.overdue(arrival.time).next().is_some();
        let fields = Fields {
            verdict: judgement.verdict().name(),
            cell: judgement.cell(),
            plmn: judgement.plmn(),
            seq: judgement.seq(),
            mib: judgement.mib().name(),
            radio: judgement.radio().name(),
            warnings: if is_overdue { &["list-overdue"] } else { &[] },
        };
        let status = if outcome.passed { Status::Passed } else { Status::Failed };
        Reply::new(status, fields, outcome.reason().map(String::from))
    }
}
