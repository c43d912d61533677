"""The plan's graph, and the figures that follow from a bake's times."""

import json
from pathlib import Path

import pytest

from farfield_dask import Report
from farfield_dask.plan import Task, longest_chains, make_batches, read_missing_tasks


def test_the_longest_chain_leaves_out_cached_tasks(tmp_path: Path) -> None:
    needs = {"cached": [], "a": ["cached"], "b": [], "c": ["a", "b"], "d": ["b"], "e": ["c"]}
    listed = [
        {"key": key, "stage": "meshes", "needs": its, "cost": 1, "cached": key == "cached"}
        for key, its in needs.items()
    ]
    (tmp_path / "plan.json").write_text(json.dumps({"tasks": listed}))
    batches = make_batches(read_missing_tasks(tmp_path / "plan.json"), threads=10)
    assert [batch.keys for batch in batches] == [["a"], ["b"], ["c"], ["d"], ["e"]]
    assert longest_chains(batches, [4, 2, 1, 7, 3]) == [8, 9, 4, 7, 3]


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
