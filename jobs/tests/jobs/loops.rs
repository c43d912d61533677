//! Parallel loops.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;

use farfield_jobs::Jobs;

use crate::{Meeting, THREAD_COUNTS};

#[test]
fn every_item_is_visited_once_and_results_keep_their_order() {
    for jobs in THREAD_COUNTS.map(Jobs::new) {
        for (count, min_batch) in [(0, 1), (1, 1), (2, 1), (63, 1), (65, 7), (10_000, 100)] {
            let jobs = jobs.with_min_batch(min_batch);
            let items: Vec<usize> = (0..count).collect();
            assert_eq!(
                jobs.map(&items, |item| item * 2),
                Vec::from_iter((0..count * 2).step_by(2))
            );

            let mut visits = vec![0; count];
            jobs.for_each_mut(&mut visits, |index, visit| *visit += index);
            assert_eq!(visits, items);

            let sum = AtomicUsize::new(0);
            jobs.for_each(&items, |item| _ = sum.fetch_add(item + 1, SeqCst));
            assert_eq!(sum.into_inner(), count * (count + 1) / 2);
        }
    }
}

#[test]
fn as_few_items_as_threads_all_run_at_once() {
    for threads in THREAD_COUNTS {
        let jobs = Jobs::new(threads);
        for _ in 0..20 {
            let meeting = Meeting::of(threads);
            jobs.for_each(&vec![(); threads], |()| meeting.attend());
        }
    }
}

#[test]
fn the_items_behind_a_slow_one_are_stolen() {
    // The first item ends only once all others have, and half of those were dealt to its thread.
    let (meeting, left) = (Meeting::of(2), AtomicUsize::new(999));
    Jobs::new(2).for_each_mut(&mut [(); 1000], |index, ()| {
        if index == 0 || left.fetch_sub(1, SeqCst) == 1 {
            meeting.attend();
        }
    });
}

#[test]
fn small_work_stays_on_the_calling_thread() {
    let threads = Jobs::new(4).with_min_batch(100).map(&[(); 199], |()| {
        thread::yield_now();
        thread::current().id()
    });
    assert_eq!(threads, [thread::current().id(); 199]);
}

#[test]
fn a_limit_on_threads_holds() {
    let (jobs, mut scratch) = (Jobs::new(8).with_max_threads(3), Vec::<()>::new());
    let meeting = Meeting::of(3);
    jobs.for_each_batch_with(&mut [(); 9], &mut scratch, |(), first, _| {
        if first % 3 == 0 {
            meeting.attend();
        }
    });
    assert_eq!((jobs.threads(), scratch.len()), (3, 3));
}

#[test]
fn a_loop_that_used_to_be_quick_still_spreads_once_it_is_slow() {
    let jobs = Jobs::new(2);
    for frame in 0..=100 {
        let (meeting, mut visits) = (Meeting::of(2), [0; 256]);
        jobs.for_each_mut(&mut visits, |index, visit| {
            *visit += 1;
            match (frame, index) {
                (100, 0) => thread::sleep(std::time::Duration::from_millis(1)),
                (100, 100 | 255) => meeting.attend(),
                _ => {}
            }
        });
        assert_eq!(visits, [1; 256]);
    }
}

#[test]
fn scratch_belongs_to_one_thread_and_is_kept() {
    let mut scratch: Vec<Vec<usize>> = Vec::new();
    let jobs = Jobs::new(5);
    for _ in 0..2 {
        jobs.for_each_with(&mut [(); 500], &mut scratch, |seen, index, ()| seen.push(index));
    }
    assert_eq!(scratch.len(), 5);
    let mut seen = scratch.concat();
    seen.sort_unstable();
    assert_eq!(seen, Vec::from_iter((0..1000).map(|visit| visit / 2)));
}

#[test]
fn a_reduction_keeps_its_order_and_its_rounding() {
    let items: Vec<u32> = (1..5000).collect();
    let text: String = items.iter().map(u32::to_string).collect();
    let sums = THREAD_COUNTS.map(Jobs::new).map(|jobs| {
        assert_eq!(jobs.reduce(&items, u32::to_string, |a, b| a + &b).unwrap(), text);
        assert_eq!(jobs.reduce(&items[..0], |&item| item, u32::max), None);
        jobs.reduce(&items, |&item| 1.0 / item as f32, |a, b| a + b).unwrap()
    });
    assert_eq!(sums, [sums[0]; 4]);
}

#[test]
fn loops_nest() {
    fn leaves(jobs: &Jobs, depth: u32) -> u32 {
        if depth == 0 { 1 } else { jobs.map(&[(); 3], |()| leaves(jobs, depth - 1)).iter().sum() }
    }
    for jobs in THREAD_COUNTS.map(Jobs::new) {
        assert_eq!(leaves(&jobs, 7), 2187);
    }
}

#[test]
fn a_waiting_caller_helps_with_a_loop_nested_in_its_own() {
    let (jobs, caller) = (Jobs::new(2), thread::current().id());
    let (outer, inner) = (Meeting::of(2), Meeting::of(2));
    jobs.for_each(&[(); 2], |()| {
        outer.attend();
        if thread::current().id() != caller {
            jobs.for_each(&[(); 2], |()| inner.attend());
        }
    });
}

#[test]
fn a_panic_on_any_thread_reaches_the_caller_and_the_workers_survive() {
    let (jobs, caller) = (Jobs::new(2), thread::current().id());
    for on_caller in [true, false] {
        let meeting = Meeting::of(2);
        let failing = |&(): &()| {
            meeting.attend();
            assert!((thread::current().id() == caller) != on_caller, "broken item");
        };
        let panic = catch_unwind(AssertUnwindSafe(|| jobs.for_each(&[(); 2], failing)));
        assert_eq!(panic.unwrap_err().downcast_ref(), Some(&"broken item"));
    }
    let meeting = Meeting::of(2);
    jobs.for_each(&[(); 2], |()| meeting.attend());
}
