//! The `fgauth` command.

fn main() -> std::process::ExitCode {
    fgauth::main()
}
