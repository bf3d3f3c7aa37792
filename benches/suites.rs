//! Times single operations: `cargo bench --bench suites -- [FILTER]`.

use std::process::ExitCode;

fn main() -> ExitCode {
    // The trials of whole commands start this same program as `fgauth`.
    if !std::env::args().any(|argument| argument == "--bench") {
        return fgauth::main();
    }
    run().map_or_else(
        |why| {
            eprintln!("{why}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run() -> Result<(), String> {
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    fgauth::run_benchmarks(&filter.unwrap_or_default(), |table| println!("{table}"))
}
