//! Prints lines for the user, and carries on if the reader has closed the pipe, as `head` does.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

use anyhow::Context;
use indicatif::HumanCount;

/// Prints a result on standard output. A closed pipe is not an error.
pub(crate) fn print(text: impl Display) -> anyhow::Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write to standard output"),
    }
}

/// A number with its noun, such as "1 clip" or "2,000 objects".
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}

/// Like `eprintln!`, but ignores a failure to write, on which `eprintln!` would panic and lose the
/// work in hand.
macro_rules! tell {
    ($($words:tt)*) => {{
        use std::io::Write;
        _ = writeln!(std::io::stderr(), $($words)*);
    }};
}
pub(crate) use tell;
