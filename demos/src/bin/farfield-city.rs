//! Flies over a generated, streamed city.

use std::process::ExitCode;

use clap::Parser;
use farfield_demos::commands::city;
use farfield_demos::trace::TraceArgs;

/// Fly over a generated, streamed city.
#[derive(Parser)]
#[command(name = "farfield-city", version)]
struct Arguments {
    #[command(flatten)]
    trace: TraceArgs,
    #[command(flatten)]
    city: city::Args,
}

fn main() -> ExitCode {
    let Arguments { city, trace } = Arguments::parse();
    farfield_demos::exit_code(trace.start().and_then(|trace| city.run().and(trace.finish())))
}
