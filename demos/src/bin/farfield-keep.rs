//! Plays a small strategy game.

use std::process::ExitCode;

use clap::Parser;
use farfield_demos::commands::keep;
use farfield_demos::trace::TraceArgs;

/// Lead your soldiers over the bridge and take the keep. Headless, a script plays the match.
#[derive(Parser)]
#[command(name = "farfield-keep", version)]
struct Arguments {
    #[command(flatten)]
    trace: TraceArgs,
    #[command(flatten)]
    keep: keep::Args,
}

fn main() -> ExitCode {
    let Arguments { keep, trace } = Arguments::parse();
    farfield_demos::exit_code(trace.start().and_then(|trace| keep.run().and(trace.finish())))
}
