//! What the fuzz targets share. Their checks and seeds are in fgauth's `src/fuzz/`.

/// Puts the seeds where `cargo fuzz run` looks for its corpus.
pub fn plant_seeds(name: &str) {
    let corpus = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(name);
    std::fs::create_dir_all(&corpus).unwrap();
    for (index, seed) in fgauth::fuzz::seeds(name).iter().enumerate() {
        std::fs::write(corpus.join(format!("seed-{index}")), seed).unwrap();
    }
}

/// Makes a program the fuzz target of this name.
#[macro_export]
macro_rules! target {
    ($name:literal) => {
        libfuzzer_sys::fuzz_target!(init: $crate::plant_seeds($name), |input: &[u8]| {
            fgauth::fuzz::check($name, input);
        });
    };
}
