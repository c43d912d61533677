"""Plans a bake on this machine, hands its tasks to Dask, and writes the world."""

import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from pathlib import Path
from subprocess import Popen

from distributed import Client, Future, KilledWorker, as_completed

from .plan import Batch, longest_chains, make_batches, read_missing_tasks, task_seconds
from .process import BakeError, child, describe_exit, temporary_folder
from .report import Report
from .worker import TaskCommand, run_batch

StrPath = str | os.PathLike[str]


def bake(
    client: Client,
    arguments: Sequence[StrPath],
    *,
    cache: StrPath,
    program: StrPath = "farfield",
    worker_program: StrPath | None = None,
    retries: int = 2,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Report:
    """Runs `farfield bake` with its tasks on a cluster. The world is the same as without one.

    Args:
        client: A client of the cluster.
        arguments: Those of `farfield bake`, such as `["town.glb", "-o", "town.ffworld"]`.
        cache: A folder that has the same path on this machine and on all workers.
        program: The `farfield` program on this machine.
        worker_program: The same build on the workers, if its path differs there.
        retries: How often a task that fails is tried again. Dask's own setting
            `distributed.scheduler.allowed-failures` counts the deaths of workers.
        progress: Called with the numbers of finished tasks and of all tasks.

    Raises:
        BakeError: If the bake or a task fails. The tasks that have finished stay in the cache.
    """
    started, cache = time.perf_counter(), Path(cache).absolute()
    program = os.fspath(program)
    # Workers have another working directory.
    program = str(Path(program).absolute()) if os.sep in program else program
    with temporary_folder(cache) as folder:
        plan = folder / "plan.json"
        flags = ["--cache", str(cache), "--plan", str(plan), "--wait"]
        with child([program, "bake", *flags, *(os.fspath(it) for it in arguments)]) as baker:
            notes = _wait_for_plan(baker)
            tasks = read_missing_tasks(plan)
            batches = make_batches(tasks, threads=sum(client.nthreads().values()))
            chains = longest_chains(tasks, {task.key: task.cost for task in tasks})
            priorities = [max(chains[key] for key in batch.keys) for batch in batches]
            planned = time.perf_counter()
            command = TaskCommand(os.fspath(worker_program or program), plan, cache)
            seconds = _run_batches(client, batches, priorities, command, retries, progress)
            tasks_done = time.perf_counter()
            summary, _ = baker.communicate()
            if baker.returncode != 0:
                raise _failure(baker.returncode)
            ended = time.perf_counter()
    # A larger cluster gets smaller batches, so it is the chains of tasks that limit it.
    chains = longest_chains(tasks, task_seconds(tasks, batches, seconds))
    return Report(
        summary=notes + summary,
        tasks=len(tasks),
        batches=len(batches),
        planning_seconds=planned - started,
        task_seconds=sum(seconds),
        chain_seconds=max(chains.values(), default=0.0),
        writing_seconds=ended - tasks_done,
        elapsed_seconds=ended - started,
    )


def _wait_for_plan(baker: Popen[str]) -> str:
    """Waits for the line that names the plan, and returns what was printed before it."""
    notes = ""
    for line in baker.stdout or ():
        if line.startswith("The plan is in "):
            return notes
        notes += line
    raise _failure(baker.wait())


def _failure(status: int) -> BakeError:
    # The program has already written the cause to standard error.
    return BakeError(f"`farfield bake` {describe_exit(status)}", 2 if status == 2 else 1)


def _run_batches(
    client: Client,
    batches: Sequence[Batch],
    priorities: Sequence[float],
    command: TaskCommand,
    retries: int,
    progress: Callable[[int, int], None],
) -> list[float]:
    """Returns the seconds of each batch."""
    futures: list[Future[float]] = []
    seconds = [0.0] * len(batches)
    done, total = 0, sum(len(batch.keys) for batch in batches)
    progress(done, total)
    try:
        for index, batch in enumerate(batches):
            # Dask groups its tasks by the first part. The plan's folder keeps two bakes apart.
            name = (f"farfield-{batch.stage.replace(' ', '-')}", command.plan.parent.name, index)
            needs = [futures[need] for need in sorted(batch.needs)]
            priority = priorities[index]
            futures.append(
                client.submit(
                    run_batch,
                    command,
                    batch.keys,
                    needs,
                    key=name,
                    priority=priority,
                    retries=retries,
                )
            )
        indices = {future: index for index, future in enumerate(futures)}
        # Times are fetched at once: if a worker dies with one, its batch is repeated in no time.
        for future, result in as_completed(futures, with_results=True, loop=client.loop):
            if isinstance(result, CancelledError):
                raise result
            seconds[indices[future]] = result
            done += len(batches[indices[future]].keys)
            progress(done, total)
    except KilledWorker as error:
        raise BakeError(str(error)) from None
    except CancelledError as error:
        raise BakeError(f"the cluster dropped the bake's tasks: {error}") from None
    finally:
        if done < total and client.status == "running":
            client.cancel(futures)
    return seconds
