"""Reads the file that `farfield bake --plan` writes, and groups its tasks into batches.

Most tasks take a few hundredths of a second, which is about what it costs to schedule a process
and to load the plan in it.
"""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

#: The estimated time at which a batch is full. A plan's costs are in microseconds.
BATCH_COST = 1_000_000

#: Batches are smaller if there would otherwise be fewer than this many for each thread.
BATCHES_PER_THREAD = 4

#: Keeps a batch's command line short.
MAX_BATCH_TASKS = 1000


@dataclass(frozen=True)
class Task:
    key: str
    stage: str
    #: The keys of the tasks that must finish first.
    needs: tuple[str, ...]
    cost: float


@dataclass
class Batch:
    """Tasks that one process runs. None of them needs another."""

    stage: str
    keys: list[str] = field(default_factory=list)
    #: The indices of the batches that must finish first.
    needs: set[int] = field(default_factory=set)
    cost: float = 0


def read_missing_tasks(plan: Path) -> list[Task]:
    """The tasks that the cache lacks, each once and after those that it needs."""
    missing: dict[str, Task] = {}
    for task in json.loads(plan.read_bytes())["tasks"]:
        if not task["cached"] and task["key"] not in missing:
            needs = tuple(key for key in task["needs"] if key in missing)
            missing[task["key"]] = Task(task["key"], task["stage"], needs, task["cost"])
    return list(missing.values())


def make_batches(tasks: Sequence[Task], threads: int) -> list[Batch]:
    """Groups tasks that are equally deep in the graph. A batch comes after those that it needs."""
    depths: dict[str, int] = {}
    levels: defaultdict[tuple[int, str], list[Task]] = defaultdict(list)
    for task in tasks:
        depths[task.key] = 1 + max((depths[need] for need in task.needs), default=0)
        levels[depths[task.key], task.stage].append(task)

    batches: list[Batch] = []
    batch_of: dict[str, int] = {}
    for (_, stage), level in sorted(levels.items()):
        share = sum(task.cost for task in level) / (BATCHES_PER_THREAD * max(threads, 1))
        batch = None
        for task in level:
            if (
                batch is None
                or batch.cost + task.cost > min(share, BATCH_COST)
                or len(batch.keys) == MAX_BATCH_TASKS
            ):
                batches.append(batch := Batch(stage))
            batch.keys.append(task.key)
            batch.needs.update(batch_of[need] for need in task.needs)
            batch.cost += task.cost
            batch_of[task.key] = len(batches) - 1
    return batches


def task_seconds(
    tasks: Sequence[Task], batches: Sequence[Batch], seconds: Sequence[float]
) -> dict[str, float]:
    """Shares each batch's measured time out among its tasks, by their estimated costs."""
    costs = {task.key: task.cost for task in tasks}
    return {
        key: measured * (costs[key] / batch.cost if batch.cost else 1 / len(batch.keys))
        for batch, measured in zip(batches, seconds, strict=True)
        for key in batch.keys
    }


def longest_chains(tasks: Sequence[Task], times: Mapping[str, float]) -> dict[str, float]:
    """For each task, the time of the longest chain of dependent tasks that starts with it."""
    chains = dict(times)
    for task in reversed(tasks):
        for need in task.needs:
            chains[need] = max(chains[need], times[need] + chains[task.key])
    return chains
