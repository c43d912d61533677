//! Bakes, inspects, views and benchmarks worlds.

use std::process::ExitCode;

use clap::Parser;
use farfield_demos::commands::Command;

/// Bake, inspect, view and benchmark huge worlds.
#[derive(Parser)]
#[command(name = "farfield", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    farfield_demos::exit_code(Arguments::parse().command.run())
}
