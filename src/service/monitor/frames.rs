//! From frames to their verdicts and findings, and from those to alerts.

use std::time::Instant;

use fgauth_core::nr::{Arrival, CellId, Mib, Plmn};
use fgauth_core::sib1::Verdict;
use fgauth_core::sib1::verifier::{Checked, Outcome};

use super::alerts::{Subject, Who};
use super::event::{SILENT, UNMET};
use super::feed::{Batch, Broadcast};
use super::{Cause, Monitor, Trouble, roll};
use crate::Timestamp;
use crate::survey::Finding;
use crate::survey::findings::SIGNING_STOPPED;

impl Monitor<'_> {
    pub(super) fn review(&mut self, time: Timestamp) {
        for finding in self.lookout.review(self.pace.elapsed) {
            if self.counts(finding.plmn, finding.cell) {
                self.see_finding(finding, &[], time);
            }
        }
        if self.lookout.has_overflowed() && !std::mem::replace(&mut self.told_overflow, true) {
            self.note(Trouble::Crowded);
        }
    }

    pub(super) fn hear_batch(&mut self, batch: &Batch) {
        self.take_up_files();
        self.status.frames += batch.frames;
        self.status.unreadable += batch.unreadable;
        let mut messages = Vec::new();
        for (.., broadcast) in &batch.broadcasts {
            if let Broadcast::Sib1(message) = broadcast {
                messages.push(&message[..]);
            }
        }
        let checked = self.verifier.checker().check(&mut self.memory, &messages);
        let mut index = 0;
        for (frame, arrival, broadcast) in &batch.broadcasts {
            let time = Timestamp::from_nanos(arrival.time.nanos() + self.settings.clock_offset);
            let arrival = Arrival { time, ..*arrival };
            match broadcast {
                Broadcast::Mib(mib) => self.hear_mib(*frame, arrival, *mib),
                Broadcast::Sib1(message) => {
                    self.hear_sib1(*frame, arrival, message, checked.get(index));
                    index += 1;
                }
            }
        }
    }

    fn hear_mib(&mut self, frame: u64, arrival: Arrival, mib: Mib) {
        self.verifier.hear_mib(mib, arrival);
        if let Some(finding) = self.lookout.mib(frame, arrival, mib)
            && self.counts(finding.plmn, finding.cell)
        {
            self.see_finding(finding, &[], arrival.time);
        }
    }

    fn hear_sib1(&mut self, frame: u64, arrival: Arrival, message: &[u8], checked: Checked<'_>) {
        let time = arrival.time;
        self.pace.sib1(time);
        let judgement = self.verifier.judge(checked, arrival);
        let findings = match checked.decoded() {
            Ok(sib1) => self.lookout.sib1(frame, arrival, sib1, message),
            Err(_) => Vec::new(),
        };
        if let Some(outcome) = self.settings.policy.apply(checked.networks(), judgement) {
            let names = &checked.networks().names;
            self.note_life(names, time);
            self.note_signer(&outcome, message, time);
            self.see_outcome(&outcome, names, time);
            let has_stopped = findings.iter().any(|finding| finding.check == SIGNING_STOPPED);
            findings.into_iter().for_each(|finding| self.see_finding(finding, names, time));
            if outcome.judgement.verdict() == Verdict::Unsigned && !has_stopped {
                self.see_unsigned(names, time);
            }
        }
        self.sweep(time);
    }

    /// Ends the silence of the input, and of these cells.
    fn note_life(&mut self, names: &[(Plmn, CellId)], time: Timestamp) {
        (self.last_sib1, self.keeper.last_sib1) = (Instant::now(), Some(time));
        self.alerts.clear(SILENT, Subject::Nobody, time, Cause::HeardAgain);
        for &(plmn, cell) in names {
            for name in self.roll.hear(plmn, cell, self.pace.elapsed).into_iter().flatten() {
                self.alerts.clear(SILENT, Subject::Cell(name), time, Cause::HeardAgain);
            }
        }
    }

    fn note_signer(&mut self, outcome: &Outcome, message: &[u8], time: Timestamp) {
        let judgement = &outcome.judgement;
        let named = judgement.plmn().zip(judgement.cell());
        if let Some(((plmn, cell), header)) = named.zip(judgement.signed()) {
            self.roll.note_signature(plmn, cell, header.key.expires());
            if outcome.passed {
                self.on_air.note((plmn, cell), message, time, self.pace.elapsed);
            }
        }
    }

    fn see_outcome(&mut self, outcome: &Outcome, names: &[(Plmn, CellId)], time: Timestamp) {
        let (judgement, verdict) = (&outcome.judgement, outcome.judgement.verdict());
        let named = judgement.plmn().zip(judgement.cell());
        self.status.verdicts[verdict.rank()] += 1;
        if outcome.passed {
            return;
        }
        self.status.failed += 1;
        let is_unmet = verdict == Verdict::Valid || self.settings.policy.allow.contains(&verdict);
        let name = if is_unmet { UNMET } else { verdict.name() };
        // A forger cannot hide behind a made-up cell that it lists first.
        let mut all = named.into_iter().chain(names.iter().copied());
        let known = all.find(|&(plmn, cell)| self.roll.known(plmn, cell).is_some());
        let who = known.or(named).map_or(Who::Nobody, |(plmn, cell)| self.who(plmn, cell));
        let cause = || Cause::Verdict(outcome.reason().unwrap_or_default().into());
        self.alerts.see(name, who, (time, self.pace.listened), cause);
    }

    /// The survey sees only the moment at which a cell stops signing. Under `--allow unsigned`,
    /// nothing else would keep an alert up for a fake that has taken a signing cell's place.
    fn see_unsigned(&mut self, names: &[(Plmn, CellId)], time: Timestamp) {
        for &(plmn, cell) in names {
            if let Some(expiry) = self.roll.last_key(plmn, cell, time) {
                let (who, when) = (self.who(plmn, cell), (time, self.pace.listened));
                return self.alerts.see(SIGNING_STOPPED.name, who, when, || Cause::Signed(expiry));
            }
        }
    }

    /// `names` are those of the SIB1 that showed it, if one did.
    fn see_finding(&mut self, finding: Finding, names: &[(Plmn, CellId)], time: Timestamp) {
        let Finding { check, plmn, cell, detail, .. } = finding;
        // A shared cell is reported under one of its networks, and may be known under another.
        let mut sharing = names.iter().filter(|name| name.1 == cell).map(|name| name.0);
        let plmn = sharing.find(|&plmn| self.roll.known(plmn, cell).is_some()).unwrap_or(plmn);
        let (who, when) = (self.who(plmn, cell), (time, self.pace.listened));
        self.alerts.see(check.name, who, when, || Cause::Finding(detail, check.benign));
    }

    pub(super) fn who(&self, plmn: Plmn, cell: CellId) -> Who {
        self.roll.known(plmn, cell).map_or(Who::Stranger(plmn, cell), |name| Who::Known(name, plmn))
    }

    fn counts(&self, plmn: Plmn, cell: CellId) -> bool {
        roll::counts(&self.settings.policy, (Some(plmn), cell))
    }
}
