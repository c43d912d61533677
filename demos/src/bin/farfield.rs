//! Bakes, inspects, views and benchmarks worlds.

use std::process::ExitCode;

use clap::Parser;
use farfield_demos::commands::Command;
use farfield_demos::trace::TraceArgs;

/// Bake, inspect, view and benchmark huge worlds.
#[derive(Parser)]
#[command(name = "farfield", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    trace: TraceArgs,
}

fn main() -> ExitCode {
    let Arguments { command, trace } = Arguments::parse();
    farfield_demos::exit_code(trace.start().and_then(|trace| command.run().and(trace.finish())))
}
