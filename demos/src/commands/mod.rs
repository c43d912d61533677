//! The subcommands of `farfield`, one module each.

/// What `farfield` is asked to do.
#[derive(clap::Subcommand)]
pub enum Command {
    /// Measure speed and memory on this machine
    Bench(crate::bench::Bench),
}

impl Command {
    /// Does it.
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Bench(bench) => bench.run(),
        }
    }
}
