//! `farfield report`: one file about this machine, to attach to a bug.
//!
//! Each section is the output of another `farfield` command. It runs in a process of its own, so
//! that a driver that crashes spoils only that section. The file grows as they finish, so that it is
//! also of use after a hang.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output};
use std::time::Instant;

use anyhow::Context;
use serde_json::Value;
use sysinfo::System;

use crate::device_args::DeviceArgs;
use crate::output::{print, tell};
use crate::usage::output_file;

/// The benchmarks that need no GPU, each at one size.
const CPU_BENCHMARKS: [&str; 2] =
    ["traversal --workload forest --nodes 100000", "jobs --workload even --nodes 2048"];
const GPU_BENCHMARKS: [&str; 2] = ["crowd", "lights --nodes 1024"];
/// A software driver would take many minutes over the full sizes.
const SOFTWARE_BENCHMARKS: [&str; 2] = [
    "crowd --workload moving --nodes 5000 --size 160x90 --frames 1",
    "lights --nodes 64 --size 160x90 --frames 1",
];

#[derive(clap::Args)]
pub struct Args {
    /// The text file to write
    #[arg(short, long, value_name = "FILE", value_parser = output_file())]
    output: PathBuf,
    /// Leave out the benchmarks, which take most of the time
    #[arg(long)]
    no_benchmarks: bool,
    #[command(flatten)]
    device: DeviceArgs,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let cannot_write = || format!("cannot write the report to {}", self.output.display());
        let mut file = File::create(&self.output).with_context(cannot_write)?;
        let mut write = |text: String| writeln!(file, "{text}").with_context(cannot_write);
        write(heading())?;

        let flags = self.device.flags();
        let mut section = |line: &str, flags: &[String]| {
            tell!("Running farfield {line}");
            write(format!("\n## farfield {}\n", [line, &flags.join(" ")].join(" ").trim_end()))?;
            let (start, output) = (Instant::now(), farfield(line, flags)?);
            let text = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
            let verdict = match output.status.success() {
                true => "Succeeded".into(),
                false => {
                    tell!("warning: that failed, and the report says how");
                    format!("FAILED with {}", output.status)
                }
            };
            let (text, seconds) = (text.concat(), start.elapsed().as_secs_f32());
            write(format!("```text\n{}\n```\n\n{verdict} after {seconds:.1} s.", text.trim_end()))
        };
        section("devices --limits", &flags)?;
        section("self-test", &flags)?;
        if !self.no_benchmarks {
            CPU_BENCHMARKS.iter().try_for_each(|line| section(&format!("bench {line}"), &[]))?;
            let drawing: &[&str] = match chosen_type(&flags)?.as_deref() {
                Some("software") => &SOFTWARE_BENCHMARKS,
                Some(_) => &GPU_BENCHMARKS,
                None => &[],
            };
            drawing.iter().try_for_each(|line| section(&format!("bench {line}"), &flags))?;
        }
        print(std::path::absolute(&self.output)?.display())
    }
}

fn heading() -> String {
    let build = if cfg!(debug_assertions) { "with debug checks" } else { "release build" };
    format!(
        "# Farfield {}, {build}\n\n{}, {}",
        env!("CARGO_PKG_VERSION"),
        System::long_os_version().unwrap_or_else(|_| std::env::consts::OS.into()),
        std::env::consts::ARCH
    )
}

/// Runs this program with other arguments.
fn farfield(line: &str, flags: &[String]) -> anyhow::Result<Output> {
    let run = |program| Command::new(program).args(line.split(' ')).args(flags).output();
    std::env::current_exe().and_then(run).with_context(|| format!("cannot run farfield {line}"))
}

/// The type of the device that the flags choose, if one will do.
fn chosen_type(flags: &[String]) -> anyhow::Result<Option<String>> {
    let listed = farfield("devices --json", flags)?.stdout;
    let devices: Vec<Value> = serde_json::from_slice(&listed).unwrap_or_default();
    let chosen = devices.iter().find(|device| device["chosen"] == true);
    Ok(chosen.and_then(|device| device["type"].as_str()).map(Into::into))
}
