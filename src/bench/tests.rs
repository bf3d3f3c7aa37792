//! The harness itself, and what only a machine with counters would store.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use super::measure::{Case, Reading, measure};
use super::*;
use crate::Timestamp;

/// Every sample is one operation.
const PACE: Pace = Pace { rounds: 3, sample: Duration::ZERO };

#[test]
fn cases_warm_up_then_take_turns_on_new_inputs() {
    let log = Rc::new(RefCell::new(Vec::new()));
    let mut cases = ["a", "b"].map(|name| {
        let log = Rc::clone(&log);
        Case::new(name, move |n| {
            log.borrow_mut().push(format!("{name}{n}"));
            true
        })
    });
    let mut cycles = 0.0;
    let read = || {
        cycles += 7.0;
        Reading { cycles: Some(cycles), joules: None }
    };
    let samples = measure(&mut cases, PACE, read, || true).unwrap().unwrap();
    assert_eq!(log.borrow().join(" "), "a1 a2 b1 b2 a3 b3 a4 b4 a5 b5");
    assert_eq!((samples[1].nanos.len(), &samples[1].cycles[..]), (3, &[7.0; 3][..]));
    assert!(samples[1].joules.is_empty());
}

#[test]
fn a_wrong_result_in_any_round_is_an_error() {
    let cases = [Case::new("x", |n| n < 5), Case::audited("x", |n| 2 * n, |_, twice| twice < 10)];
    for case in cases {
        let failure = measure(&mut [case], PACE, Reading::default, || true).err();
        assert_eq!(failure.as_deref(), Some("x gave a wrong result"));
    }
}

#[test]
fn a_stopped_group_gives_nothing() {
    let stopped = measure(&mut [Case::new("x", |_| true)], PACE, Reading::default, || false);
    assert!(matches!(stopped, Ok(None)));
}

#[test]
fn a_run_that_is_stored_in_steps_reads_back_whole() {
    let about = About::here("é".into(), Timestamp::from_secs(1), Some(2.5), String::new());
    let mut run = Run { about, complete: false, other_load: None, measurements: Vec::new() };
    let mut image = store::Image::default();
    for (group, case) in [("z", "b, 1 B"), ("z", "a"), ("a", "a")] {
        assert_eq!(store::parse(image.update(&run).unwrap()).unwrap(), run);
        run.measurements.push(Measurement {
            suite: "pdcp".into(),
            group: group.into(),
            case: case.into(),
            unit: "ns".into(),
            samples: vec![3.0, 1.5],
            operations: 8,
            cycles: vec![9.0, 4.5],
            joules: vec![0.0, 1e-6],
            parameters: [("packet_bytes".into(), 1)].into(),
        });
    }
    (run.complete, run.other_load) = (true, Some(0.25));
    assert_eq!(store::parse(image.update(&run).unwrap()).unwrap(), run);
}
