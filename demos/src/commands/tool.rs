//! The subcommands of `farfield`.

use super::{
    bake, bake_character, bake_task, compare, devices, export, inspect, report, self_test, view,
};

/// What `farfield` is asked to do.
#[derive(clap::Subcommand)]
pub enum Command {
    /// Bake glTF scenes and heightmaps into a streamable world
    Bake(bake::Args),
    /// Run tasks of a plan that `bake --plan` wrote
    BakeTask(bake_task::Args),
    /// Bake an animated glTF model into a character for crowds
    BakeCharacter(bake_character::Args),
    /// Describe a baked file
    Inspect(inspect::Args),
    /// Fly through a world or a glTF scene, or look at a crowd of a character
    View(view::Args),
    /// Measure how far a view differs from the same view at full detail
    Compare(compare::Args),
    /// Write a world as 3D Tiles 1.1
    Export(export::Args),
    /// Measure speed and memory on this machine
    Bench(crate::bench::Bench),
    /// List the Vulkan devices, and say whether each will do
    Devices(devices::Args),
    /// Draw a small town in every way, and check the pictures
    SelfTest(self_test::Args),
    /// Write a file about this machine and its GPU, to attach to a bug report
    Report(report::Args),
}

impl Command {
    /// Runs the command.
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Inspect(args) => args.run(),
            Self::View(args) => args.run(),
            Self::Compare(args) => args.run(),
            Self::Export(args) => args.run(),
            Self::Devices(args) => args.run(),
            Self::SelfTest(args) => args.run(),
            Self::Report(args) => args.run(),
            Self::Bake(bake) => bake.run(),
            Self::BakeTask(task) => task.run(),
            Self::BakeCharacter(bake) => bake.run(),
            Self::Bench(bench) => bench.run(),
        }
    }
}
