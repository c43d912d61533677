//! The subcommands of `farfield`, one module each.

/// What `farfield` is asked to do.
#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    /// Does it.
    pub fn run(self) -> anyhow::Result<()> {
        match self {}
    }
}
