//! Job graphs.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use farfield_jobs::{Graph, GraphError, Jobs};

use crate::{Meeting, THREAD_COUNTS};

#[test]
fn every_job_runs_after_those_it_waits_for_in_every_run() {
    // Job n waits for its divisors, which gives both fans and chains.
    let divisors = |job: usize| (1..job).filter(move |divisor| job.is_multiple_of(*divisor));
    let mut graph = Graph::new();
    let mut ids = Vec::new();
    for job in 0..200 {
        ids.push(graph.add("job", &Vec::from_iter(divisors(job).map(|divisor| ids[divisor]))));
    }
    for jobs in THREAD_COUNTS.map(Jobs::new) {
        let done = [const { AtomicBool::new(false) }; 200];
        let work = |job: usize| {
            assert!(divisors(job).all(|divisor| done[divisor].load(SeqCst)));
            assert_eq!(jobs.map(&[1, 2], |item| item + job), [job + 1, job + 2]);
            assert!(!done[job].swap(true, SeqCst));
        };
        let first = graph.bind(ids[0], || work(0));
        (1..200).fold(first, |run, job| run.bind(ids[job], move || work(job))).run(&jobs);
        assert!(done.iter().all(|done| done.load(SeqCst)));
    }
}

#[test]
fn independent_jobs_overlap_behind_a_job_without_work() {
    let mut graph = Graph::new();
    let start = graph.add("start", &[]);
    let [left, right] = ["left", "right"].map(|name| graph.add(name, &[start]));
    let meeting = Meeting::of(2);
    graph.bind(left, || meeting.attend()).bind(right, || meeting.attend()).run(&Jobs::new(2));
}

#[test]
fn a_cycle_is_refused_by_name_and_the_graph_still_runs() {
    let mut graph = Graph::new();
    let select = graph.add("select", &[]);
    let stream = graph.add("stream", &[select]);
    let draw = graph.add("draw", &[]);
    graph.order(stream, draw).unwrap();
    assert_eq!(graph.order(draw, select), Err(GraphError::Cycle(vec!["select", "stream", "draw"])));
    assert_eq!(graph.order(draw, draw), Err(GraphError::Cycle(vec!["draw"])));

    let mut drawn = false;
    graph.bind(draw, || drawn = true).run(&Jobs::new(2));
    assert!(drawn);
}

#[test]
fn a_panic_stops_its_followers_and_reaches_the_caller() {
    let mut graph = Graph::new();
    let first = graph.add("first", &[]);
    let second = graph.add("second", &[first]);
    let (jobs, mut runs) = (Jobs::new(2), 0);
    let failing = graph.bind(first, || panic!("broken job")).bind(second, || runs += 10);
    let panic = catch_unwind(AssertUnwindSafe(|| failing.run(&jobs)));
    assert_eq!(panic.unwrap_err().downcast_ref(), Some(&"broken job"));

    graph.bind(second, || runs += 1).run(&jobs);
    assert_eq!(runs, 1);
}
