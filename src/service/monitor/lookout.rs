//! The survey of `sib1 inspect`, for a run that never ends.

use fgauth_core::nr::{Arrival, Mib};
use fgauth_core::sib1::Sib1;

use super::Settings;
use super::pace::Pace;
use super::roll::Roll;
use crate::survey::{Finding, Survey};

pub(super) struct Lookout<'a> {
    survey: Survey<'a>,
}

impl<'a> Lookout<'a> {
    pub fn new(settings: &Settings<'a>) -> Self {
        Self { survey: Survey::new(settings.inventory) }
    }

    pub fn mib(&mut self, frame: u64, arrival: Arrival, mib: Mib) -> Option<Finding> {
        self.survey.mib(arrival, frame, mib)
    }

    pub fn sib1(
        &mut self,
        frame: u64,
        arrival: Arrival,
        sib1: &Sib1,
        message: &[u8],
    ) -> Vec<Finding> {
        self.survey.sib1(arrival, frame, sib1, message).findings
    }

    pub fn review(&mut self, _: &Roll, _: &Pace) -> Vec<Finding> {
        Vec::new()
    }
}
