"""The plan's graph, and the figures that follow from a bake's times."""

import json
from pathlib import Path

import pytest

from farfield_dask import Report
from farfield_dask.plan import Task, longest_chains, make_batches, read_missing_tasks, task_seconds


def test_the_longest_chain_leaves_out_cached_tasks(tmp_path: Path) -> None:
    needs = {"cached": [], "a": ["cached"], "b": [], "c": ["a", "b"], "d": ["b"], "e": ["c"]}
    listed = [
        {"key": key, "stage": "meshes", "needs": its, "cost": 1, "cached": key == "cached"}
        for key, its in needs.items()
    ]
    (tmp_path / "plan.json").write_text(json.dumps({"tasks": listed}))
    tasks = read_missing_tasks(tmp_path / "plan.json")
    chains = longest_chains(tasks, {"a": 4, "b": 2, "c": 1, "d": 7, "e": 3})
    assert chains == {"a": 8, "b": 9, "c": 4, "d": 7, "e": 3}


def test_the_tasks_of_a_batch_share_its_time_by_their_costs() -> None:
    tasks = [Task(key, "meshes", (), cost) for key, cost in {"a": 1, "b": 3, "c": 20}.items()]
    batches = make_batches(tasks, threads=1)
    assert task_seconds(tasks, batches, [8, 5]) == {"a": 2, "b": 6, "c": 5}


def test_small_tasks_share_a_batch_as_long_as_all_threads_have_work() -> None:
    meshes = [Task(f"mesh {at}", "meshes", (), 25_000) for at in range(400)]
    cells = [Task(f"cell {at}", "cells", (f"mesh {at * 399}",), 5_000_000) for at in range(2)]
    few, many = (make_batches(meshes + cells, threads) for threads in (1, 20))
    assert [len(batch.keys) for batch in few] == [40] * 10 + [1, 1]
    assert [batch.needs for batch in few[9:]] == [set(), {0}, {9}]
    assert [len(batch.keys) for batch in many] == [5] * 80 + [1, 1]


def test_planning_and_writing_are_not_shared_out() -> None:
    report = Report(
        summary="",
        tasks=500,
        batches=100,
        planning_seconds=6,
        task_seconds=990,
        chain_seconds=10,
        writing_seconds=4,
        elapsed_seconds=300,
    )
    assert (report.work_seconds, report.critical_path_share) == (1000, 0.02)
    assert report.speed_up(1) == (1, 1)
    assert report.speed_up(10) == pytest.approx((1000 / 118, 1000 / 109))
    assert report.speed_up(980) == pytest.approx((1000 / 21, 50))
