"""What a Dask worker does for one batch of tasks."""

import socket
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import STDOUT, TimeoutExpired

from .process import BakeError, child, describe_exit

#: How often a running task checks that its bake still wants it.
POLL_SECONDS = 0.5


@dataclass(frozen=True)
class TaskCommand:
    """How workers start the tasks of one plan."""

    program: str
    plan: Path
    cache: Path


def run_batch(command: TaskCommand, keys: list[str], _needs: list[float]) -> float:
    """Runs tasks and returns their seconds. Dask waits for the results in `_needs` first."""
    started = time.perf_counter()
    arguments = [str(command.plan), *keys, "--cache", str(command.cache), "--threads", "1"]
    try:
        with child([command.program, "bake-task", *arguments], stderr=STDOUT) as process:
            # Dask cannot stop a task that has started. A bake deletes its plan however it ends.
            while True:
                with suppress(TimeoutExpired):
                    output, _ = process.communicate(timeout=POLL_SECONDS)
                    break
                if not command.plan.exists():
                    raise BakeError(f"{command.plan} is gone, so its bake has ended")
        if process.returncode != 0:
            ending = describe_exit(process.returncode)
            raise BakeError(f"{command.program} {ending}\n{output}".rstrip())
    except BakeError as error:
        tasks = f"task {keys[0]}" + (f" or one of {len(keys) - 1} others" if keys[1:] else "")
        raise BakeError(f"{tasks} failed on {socket.gethostname()}: {error}") from None
    return time.perf_counter() - started
