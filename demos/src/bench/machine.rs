//! What the figures were measured on.

use std::fmt;

use farfield_core::select::reference::selectors_by_width;
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

use super::Settings;

/// The hardware of a [`Report`](super::Report).
#[derive(Clone, Debug, serde::Serialize)]
pub(super) struct Machine {
    cpu: String,
    /// Physical cores.
    cores: usize,
    /// The hardware threads that this process may use.
    threads: usize,
    smt: bool,
    /// The number of NUMA nodes, which only Linux reports.
    numa_nodes: Option<usize>,
    vector_width: &'static str,
    /// The GPU's name, which is set by a benchmark that draws.
    pub(super) gpu: Option<String>,
}

impl Machine {
    /// Notes the device that a benchmark uses.
    pub(super) fn name_gpu(&mut self, gpu: &farfield_vk::Gpu) {
        let label = if gpu.is_software() { ", a software driver" } else { "" };
        self.gpu = Some(format!("{}{label}", gpu.name()));
    }

    /// Describes the machine that the program is running on.
    pub(super) fn detect() -> Self {
        let cpus = RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing());
        let system = System::new_with_specifics(cpus).ok();
        let cpus = system.as_ref().map_or(&[][..], System::cpus);
        let cores = System::physical_core_count().unwrap_or(cpus.len());
        let is_node = |entry: &std::fs::DirEntry| entry.path().join("cpulist").exists();
        let nodes = std::fs::read_dir("/sys/devices/system/node");
        Self {
            cpu: cpus.first().map_or("", |cpu| cpu.brand().trim()).into(),
            cores,
            threads: Settings::machine_threads(),
            smt: cpus.len() > cores,
            numa_nodes: nodes.ok().map(|nodes| nodes.flatten().filter(is_node).count()),
            vector_width: selectors_by_width().first().map_or("scalar", |(name, _)| name),
            gpu: None,
        }
    }

    /// The memory that a workload could take now, if the system reports it.
    pub(super) fn free_bytes() -> Option<u64> {
        let memory = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
        System::new_with_specifics(memory).ok().map(|system| system.available_memory())
    }

    /// The name of this machine's results file, without its extension, such as
    /// `amd-epyc-2-threads`.
    pub(super) fn file_stem(&self) -> String {
        let name = format!("{} {} threads", self.cpu, self.threads).to_lowercase();
        let words = name.split(|letter: char| !letter.is_ascii_alphanumeric());
        Vec::from_iter(words.filter(|word| !word.is_empty())).join("-")
    }
}

impl fmt::Display for Machine {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { cpu, cores, threads, vector_width, .. } = self;
        write!(formatter, "{cpu}, {cores} cores, {threads} threads, {vector_width}")?;
        self.gpu.iter().try_for_each(|gpu| write!(formatter, ", {gpu}"))
    }
}
