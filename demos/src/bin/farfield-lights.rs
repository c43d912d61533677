//! Shows the generated city at night, under each lighting path.

use std::process::ExitCode;

use clap::Parser;
use farfield_demos::commands::lights;
use farfield_demos::trace::TraceArgs;

/// See the generated city at night, with 1,024 moving lights, under each lighting path.
#[derive(Parser)]
#[command(name = "farfield-lights", version)]
struct Arguments {
    #[command(flatten)]
    trace: TraceArgs,
    #[command(flatten)]
    lights: lights::Args,
}

fn main() -> ExitCode {
    let Arguments { lights, trace } = Arguments::parse();
    farfield_demos::exit_code(trace.start().and_then(|trace| lights.run().and(trace.finish())))
}
