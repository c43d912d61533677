//! Flies over a generated continent of over 100 million objects.

use std::process::ExitCode;

use clap::Parser;
use farfield_demos::commands::continent;
use farfield_demos::trace::TraceArgs;

/// Fly over a generated continent of over 100 million objects.
#[derive(Parser)]
#[command(name = "farfield-continent", version)]
struct Arguments {
    #[command(flatten)]
    trace: TraceArgs,
    #[command(flatten)]
    continent: continent::Args,
}

fn main() -> ExitCode {
    let Arguments { continent, trace } = Arguments::parse();
    farfield_demos::exit_code(trace.start().and_then(|trace| continent.run().and(trace.finish())))
}
