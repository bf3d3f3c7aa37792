//! Times single operations: `cargo bench --bench suites -- [FILTER]`.

fn main() -> Result<(), String> {
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    fgauth::run_benchmarks(&filter.unwrap_or_default(), |table| println!("{table}"))
}
