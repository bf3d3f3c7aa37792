//! Verify in each engine, from a new process to a warm stream.

use fgauth_core::e2ibs::{Engine, MasterKey, Shape, Verifier};

use super::workload::{BATCH, CELLS, DISTINCT, WARM_UP, Workload, verifier};
use crate::bench::measure::Case;

pub(super) fn cases() -> Vec<Case> {
    let master = MasterKey::generate(Shape::default());
    let [cells, strangers] = [CELLS, DISTINCT].map(|keys| Workload::new(&master, keys, DISTINCT));
    let mut cases = Vec::new();
    for (engine, name) in Engine::available() {
        let stream = |workload: &std::rc::Rc<Workload>, what: &str, warm_up, batch| {
            workload.stream(format!("{name}, {what}"), verifier(engine), warm_up, batch)
        };
        cases.extend([
            strangers.with_parameters(format!("{name}, parameters and first signature"), engine),
            strangers.first(format!("{name}, first under a new key"), engine),
        ]);
        if engine == Engine::Fourqlib {
            cases.push(stream(&cells, &format!("{CELLS} keys"), 0, BATCH));
            continue;
        }
        cases.extend([
            stream(&strangers, "every key new", 0, BATCH),
            stream(&cells, &format!("{CELLS} keys, warm, one at a time"), WARM_UP, 1),
            stream(&cells, &format!("{CELLS} keys, warm"), WARM_UP, BATCH),
        ]);
    }
    let name = format!("portable, {CELLS} keys, warm, without AVX2");
    cases.push(cells.stream(name, Verifier::without_vectors(), WARM_UP, BATCH));
    cases
}
