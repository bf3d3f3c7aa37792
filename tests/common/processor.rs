//! Tests of code for an extension of x86-64, which this processor may lack.

/// Whether the processor has all these features. If not, it says that the test skips their code.
///
/// Unlike missing material, that does not fail CI, which cannot choose its processor.
macro_rules! has {
    ($($feature:tt),+) => {{
        #[cfg(target_arch = "x86_64")]
        let found = $(is_x86_feature_detected!($feature))&&+;
        #[cfg(not(target_arch = "x86_64"))]
        let found = false;
        $crate::processor::report(found, &[$($feature),+])
    }};
}
pub(crate) use has;

pub fn report(found: bool, features: &[&str]) -> bool {
    use std::io::Write;
    if !found {
        let (thread, features) = (std::thread::current(), features.join(" and "));
        let test = thread.name().unwrap_or("a test");
        // Written to the stream itself, because the test runner hides what `eprintln!` prints.
        let _ = writeln!(std::io::stderr(), "SKIPPED {test}: its part that needs {features}");
    }
    found
}
