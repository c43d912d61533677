//! Shows 100,000 creatures besieging the generated city.

use std::process::ExitCode;

use clap::Parser;
use farfield_demos::commands::horde;
use farfield_demos::trace::TraceArgs;

/// Watch 100,000 creatures besiege the generated city.
#[derive(Parser)]
#[command(name = "farfield-horde", version)]
struct Arguments {
    #[command(flatten)]
    trace: TraceArgs,
    #[command(flatten)]
    horde: horde::Args,
}

fn main() -> ExitCode {
    let Arguments { horde, trace } = Arguments::parse();
    farfield_demos::exit_code(trace.start().and_then(|trace| horde.run().and(trace.finish())))
}
