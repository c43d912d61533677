//! A benchmark's results, as a table and as JSON.

use std::fmt;

use serde::{Serialize, Serializer};
use serde_json::Value;
use tabled::builder::Builder;
use tabled::settings::object::Columns;
use tabled::settings::{Alignment, Style};

use super::{Machine, Samples};

/// One variant of one workload at one thread count.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Run {
    pub(super) workload: String,
    pub(super) variant: String,
    pub(super) threads: usize,
    pub(super) median_us: f64,
    p99_us: f64,
    #[serde(flatten, serialize_with = "as_map")]
    counters: Vec<(String, Value)>,
}

fn as_map<S: Serializer>(pairs: &[(String, Value)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(key, value)| (key, value)))
}

impl Run {
    /// A run with these frame times.
    pub(super) fn new(workload: &str, variant: &str, threads: usize, times: &Samples) -> Self {
        Self {
            workload: workload.into(),
            variant: variant.into(),
            threads,
            median_us: times.quantile_us(0.5),
            p99_us: times.quantile_us(0.99),
            counters: Vec::new(),
        }
    }

    /// Adds a counter: a key in the JSON, and a column in the table.
    #[must_use]
    pub(super) fn with(mut self, counter: &str, value: impl Into<Value>) -> Self {
        let value = value.into();
        let fraction = value.as_f64().filter(|_| value.is_f64());
        self.counters.push((counter.into(), fraction.map_or(value, |exact| rounded(exact).into())));
        self
    }

    /// Adds the parallel `efficiency`, if the time on one thread is known.
    #[must_use]
    pub(super) fn with_efficiency(self, one_thread_us: Option<f64>) -> Self {
        let thread_us = self.median_us * self.threads as f64;
        let one_thread_us = if self.threads == 1 { Some(thread_us) } else { one_thread_us };
        self.with("efficiency", one_thread_us.map(|time| time / thread_us))
    }
}

/// Identifies a [`Run`] within a report.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct RunKey<'a> {
    workload: &'a str,
    variant: &'a str,
    threads: usize,
}

impl<'a> RunKey<'a> {
    pub(super) fn new(workload: &'a str, variant: &'a str, threads: usize) -> Self {
        Self { workload, variant, threads }
    }
}

/// The side of a limit on which a figure should be.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Goal {
    /// The figure should be at least this limit.
    AtLeast(f64),
    /// The figure should be at most this limit.
    AtMost(f64),
}

#[derive(Clone, Debug, Serialize)]
struct Target {
    name: String,
    measured: f64,
    #[serde(flatten)]
    goal: Goal,
    met: bool,
}

/// All that one benchmark measured.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Report {
    /// The machine that the benchmark ran on.
    pub(super) machine: Machine,
    pub(super) runs: Vec<Run>,
    targets: Vec<Target>,
    notes: Vec<String>,
}

impl Report {
    pub(super) fn new(machine: Machine) -> Self {
        Self { machine, runs: Vec::new(), targets: Vec::new(), notes: Vec::new() }
    }

    /// Adds a row to the table.
    pub(super) fn push(&mut self, run: Run) {
        self.runs.push(run);
    }

    fn find(&self, key: RunKey<'_>) -> Option<&Run> {
        self.runs.iter().find(|run| RunKey::new(&run.workload, &run.variant, run.threads) == key)
    }

    /// The median time of a run, if there was one.
    pub(super) fn median_us(&self, workload: &str, variant: &str, threads: usize) -> Option<f64> {
        self.find(RunKey::new(workload, variant, threads)).map(|run| run.median_us)
    }

    /// The value of one of a run's counters, if there was such a run.
    pub(super) fn counter(&self, run: RunKey<'_>, counter: &str) -> Option<f64> {
        self.find(run)?.counters.iter().find(|pair| pair.0 == counter)?.1.as_f64()
    }

    /// The median time of run `a` divided by that of run `b`, if both took place.
    pub(super) fn ratio(&self, a: RunKey<'_>, b: RunKey<'_>) -> Option<f64> {
        Some(self.find(a)?.median_us / self.find(b)?.median_us)
    }

    /// Compares a figure with its goal, unless the figure is `None`. A miss is shown in the report,
    /// and is not an error.
    pub(super) fn target(&mut self, name: &str, measured: impl Into<Option<f64>>, goal: Goal) {
        let Some(measured) = measured.into() else { return };
        let met = match goal {
            Goal::AtLeast(limit) => measured >= limit,
            Goal::AtMost(limit) => measured <= limit,
        };
        self.targets.push(Target { name: name.into(), measured: rounded(measured), goal, met });
    }

    /// Adds a target that compares a variant's gain from a second thread with the gain of
    /// `fast-copies`, which is the most that the hardware allows.
    pub(super) fn target_ceiling(&mut self, workload: &str, variant: &str) {
        let efficiency = |variant| self.counter(RunKey::new(workload, variant, 2), "efficiency");
        let share =
            efficiency(variant).zip(efficiency("fast-copies")).map(|(own, most)| own / most);
        let title = format!("{workload}: share of the ceiling that {variant} reaches, 2 threads");
        self.target(&title, share, Goal::AtLeast(0.9));
    }

    /// Adds something that a reader needs in order to judge the figures.
    pub(super) fn note(&mut self, text: &str) {
        self.notes.push(text.into());
    }
}

fn rounded(value: f64) -> f64 {
    (value * 1e3).round() / 1e3
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut counters: Vec<&str> = Vec::new();
        for (counter, _) in self.runs.iter().flat_map(|run| &run.counters) {
            counters.extend((!counters.contains(&&**counter)).then_some(&**counter));
        }
        let mut rows = Builder::new();
        let fixed = ["workload", "variant", "threads", "median_us", "p99_us"];
        rows.push_record(fixed.iter().chain(&counters).copied());
        for run in &self.runs {
            let names = [run.workload.clone(), run.variant.clone(), run.threads.to_string()];
            let times = [run.median_us, run.p99_us].map(|time| format!("{time:.1}"));
            let cell = |counter: &&str| match run.counters.iter().find(|pair| pair.0 == *counter) {
                None | Some((_, Value::Null)) => String::new(),
                Some((_, Value::String(text))) => text.clone(),
                Some((_, value)) => value.to_string(),
            };
            rows.push_record(names.into_iter().chain(times).chain(counters.iter().map(cell)));
        }
        let mut table = rows.build();
        table.with(Style::markdown()).modify(Columns::new(2..), Alignment::right());
        write!(formatter, "{}\n\n{table}\n", self.machine)?;
        for Target { name, measured, goal, met } in &self.targets {
            let status = if *met { "met   " } else { "MISSED" };
            let (sign, limit) = match goal {
                Goal::AtLeast(limit) => ('≥', limit),
                Goal::AtMost(limit) => ('≤', limit),
            };
            write!(formatter, "\n{status} {name}: {measured} (target {sign} {limit})")?;
        }
        self.notes.iter().try_for_each(|note| write!(formatter, "\n\n{note}"))
    }
}
