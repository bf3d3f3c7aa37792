//! E2IBS: beside other schemes, on its own, in each engine, by (t, k), and inside SIB1.

mod engines;
pub(super) mod library;
mod schemes;
mod sib1;
mod signing;
mod workload;

use fgauth_core::e2ibs::Shape;

use super::measure::Group;

pub(super) fn groups(shapes: &[Shape]) -> Vec<Group> {
    let shapes = shapes.to_vec();
    vec![
        Group::new("schemes", schemes::cases),
        Group::new("sign", signing::cases),
        Group::new("verify", engines::cases),
        Group::new("sweep", move || shapes.into_iter().flat_map(signing::of_shape).collect()),
        Group::new("sib1", sib1::cases),
    ]
}
