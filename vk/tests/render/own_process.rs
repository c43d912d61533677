//! Runs each test in a process of its own.
//!
//! Debian 12's validation layers look up the device of every call in one table for the whole process,
//! which no lock guards. A test that opened or closed a device could crash a test on another thread.

use std::env;
use std::process::Command;

/// Set in a process that was started for one test.
const IS_CHILD: &str = "FARFIELD_TEST_IS_CHILD";

/// Runs the calling test in a new process, and panics if it fails there. In that process it only
/// returns false. This crate's `#[test]` attribute calls it first.
pub(crate) fn passed_in_child() -> bool {
    if env::var_os(IS_CHILD).is_some() {
        return false;
    }
    let thread = std::thread::current();
    let name = thread.name().expect("a test's thread has its name");
    let mut child = Command::new(env::current_exe().unwrap());
    // Captured output would be lost in a crash.
    child.args([name, "--exact", "--include-ignored", "--nocapture"]);
    let output = child.env(IS_CHILD, "1").output().unwrap();
    let [printed, errors] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    eprint!("{errors}");
    assert!(
        output.status.success() && printed.contains(" 1 passed;"),
        "its process ended with {}:\n{printed}",
        output.status
    );
    true
}
