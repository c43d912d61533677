//! The targets that the figures of `bench traversal` are compared with.

use crate::bench::{Goal, Report, RunKey, Settings};

pub(super) fn add_targets(workloads: &[&str], most_threads: usize, report: &mut Report) {
    against_baselines(most_threads, report);
    across_threads(workloads, report);
    let (slow, fast) = (
        RunKey::new("forest-drive", "fast-listed", 1),
        RunKey::new("forest-drive", "fast-coherent", 1),
    );
    let title = "forest-drive: speed of fast-coherent over fast-listed, 1 thread";
    report.target(title, report.ratio(slow, fast), Goal::AtLeast(2.0));
    let growth =
        report.ratio(RunKey::new("forest-x10", "fast", 1), RunKey::new("forest", "fast", 1));
    report.target("ten times the nodes, the same in view: time", growth, Goal::AtMost(1.3));
}

fn against_baselines(most_threads: usize, report: &mut Report) {
    let mut target = |title: String, slow, fast, times| {
        report.target(&title, report.ratio(slow, fast), Goal::AtLeast(times));
    };
    for (name, times) in [("forest", 10.0), ("city", 5.0)] {
        for fast in ["fast", "fast-listed"] {
            let title = format!("{name}: speed of {fast} over recursive, 1 thread");
            target(title, RunKey::new(name, "recursive", 1), RunKey::new(name, fast, 1), times);
        }
    }
    for name in ["forest", "forest-dense", "forest-drive", "city", "world"] {
        for (baseline, threads) in
            [("recursive-masked", 1), ("flat-scan", 1), ("rayon", most_threads)]
        {
            let unit = if threads == 1 { "thread" } else { "threads" };
            let title = format!("{name}: speed of fast-listed over {baseline}, {threads} {unit}");
            target(
                title,
                RunKey::new(name, baseline, threads),
                RunKey::new(name, "fast-listed", threads),
                1.0,
            );
        }
    }
}

fn across_threads(workloads: &[&str], report: &mut Report) {
    let scaling = [("forest-dense", 2, 1.7), ("dense-10m", 16, 10.0), ("viewers", 16, 12.0)];
    for (name, threads, times) in scaling {
        let speed = report.ratio(RunKey::new(name, "fast", 1), RunKey::new(name, "fast", threads));
        let title = format!("{name}: speed of {threads} threads over 1");
        report.target(&title, speed, Goal::AtLeast(times));
    }
    for name in ["forest", "city", "viewers"] {
        report.target_ceiling(name, "fast-listed");
    }
    for name in ["forest-dense", "viewers"] {
        let share = report.counter(RunKey::new(name, "fast-listed", 2), "serial_share");
        report.target(&format!("{name}: serial share, 2 threads"), share, Goal::AtMost(0.02));
    }
    let all = Settings::machine_threads();
    for &name in workloads {
        let variants = ["fast", "fast-listed", "fast-coherent"].into_iter();
        let times = variants
            .filter_map(|it| report.ratio(RunKey::new(name, it, 2), RunKey::new(name, it, 1)));
        let title = format!("{name}: time of 2 threads over 1, in the worst variant");
        report.target(&title, times.reduce(f64::max), Goal::AtMost(1.05));
        let paced =
            report.ratio(RunKey::new(name, "fast-paced", all), RunKey::new(name, "fast-paced", 1));
        let title = format!("{name}: paced time of {all} threads over 1");
        report.target(&title, paced, Goal::AtMost(1.1));
    }
}
