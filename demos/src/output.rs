//! Lines for the user, whose reader may have left, as `head` does.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

use anyhow::Context;
use indicatif::HumanCount;

/// Prints a result on standard output. It is no failure that nobody reads it.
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

/// Like `eprintln!`, which would panic and lose the work in hand where this carries on.
macro_rules! tell {
    ($($words:tt)*) => {{
        use std::io::Write;
        _ = writeln!(std::io::stderr(), $($words)*);
    }};
}
pub(crate) use tell;
