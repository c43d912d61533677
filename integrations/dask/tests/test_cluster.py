"""Real bakes on a local cluster. Faults come from a script that stands in for the program."""

import json
import re
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import psutil
import pytest
from conftest import Scene
from distributed import Client

from farfield_dask import BakeError, Report, bake
from farfield_dask.command import main


class Run:
    """A folder with a cache, an output, and the workers' program."""

    def __init__(self, folder: Path, client: Client, farfield: str, scene: Scene) -> None:
        self.folder, self.client, self.farfield, self.scene = folder, client, farfield, scene
        self.cache, self.output = folder / "the cache", folder / "out.ffworld"
        self.worker_program = folder / "worker.sh"
        self.before_each_task("")

    def before_each_task(self, script: str) -> None:
        """The script runs in the folder. Each start adds its worker's process id to `starts`."""
        self.worker_program.write_text(
            f"#!/bin/sh\ncd {shlex.quote(str(self.folder))}\necho $PPID >>starts\n"
            f'{script}\nexec {shlex.quote(self.farfield)} "$@"\n'
        )
        self.worker_program.chmod(0o755)

    def numbers_in(self, name: str) -> list[int]:
        path = self.folder / name
        return [int(line) for line in path.read_text().split()] if path.exists() else []

    def bake(self) -> Report:
        return bake(
            self.client,
            [*self.scene.arguments, "-o", self.output],
            cache=self.cache,
            program=self.farfield,
            worker_program=self.worker_program,
        )

    def flags(self) -> list[str]:
        return [
            *("--scheduler", self.client.scheduler.address, "--cache", str(self.cache)),
            *("--program", self.farfield, "--worker-program", str(self.worker_program)),
            *(*self.scene.arguments, "-o", str(self.output)),
        ]

    def assert_baked(self, summary: str, tasks_of_workers: int) -> None:
        assert self.output.read_bytes() == self.scene.world
        # Planning runs some tasks of its own.
        [(ran, total)] = re.findall(r"Ran (\d+) of (\d+) tasks", summary)
        assert int(total) - int(ran) == tasks_of_workers
        assert not list(self.cache.glob("plan-*"))


@pytest.fixture
def run(tmp_path: Path, client: Client, farfield: str, scene: Scene) -> Run:
    return Run(tmp_path, client, farfield, scene)


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_workers_bake_the_same_bytes_and_a_second_bake_needs_none(
    run: Run, capsys: pytest.CaptureFixture[str]
) -> None:
    assert main([*run.flags(), "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    run.assert_baked(report["summary"], report["tasks"])
    assert "rock 0" in report["summary"]
    workers = run.numbers_in("starts")
    assert len(workers) == report["batches"] >= 16
    assert len(set(workers)) > 1
    assert 0 < report["chain_seconds"] < report["task_seconds"]
    assert 1 < report["speed_up"]["least"] <= report["speed_up"]["most"]

    run.output.unlink()
    assert main(run.flags()) == 0
    text = capsys.readouterr().out
    assert run.output.read_bytes() == run.scene.world
    assert "The cluster ran 0 tasks" in text and "100.0% of the work" in text
    assert run.numbers_in("starts") == workers


def test_a_task_that_fails_is_tried_again(run: Run) -> None:
    run.before_each_task("mkdir failed 2>/dev/null && exit 1")
    report = run.bake()
    run.assert_baked(report.summary, report.tasks)
    assert len(run.numbers_in("starts")) == report.batches + 1


def test_a_task_that_keeps_failing_shows_its_error(run: Run) -> None:
    run.before_each_task("echo 'the disk is full' >&2; exit 7")
    with pytest.raises(BakeError, match=r"task \w{32} .*failed on .* status 7\nthe disk is full"):
        run.bake()
    assert not run.output.exists()


def test_workers_that_lack_the_program_say_so(run: Run) -> None:
    run.worker_program.unlink()
    with pytest.raises(BakeError, match=r"cannot start .*worker\.sh: No such file"):
        run.bake()


@pytest.mark.parametrize(("wrong", "status"), [("--no-such-flag", 2), ("no-such-file.glb", 1)])
def test_the_errors_of_the_bake_itself_pass_through(
    run: Run, capfd: pytest.CaptureFixture[str], wrong: str, status: int
) -> None:
    assert main([*run.flags(), wrong]) == status
    assert wrong in capfd.readouterr().err


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_command_leaves_nothing_running(run: Run, ending: signal.Signals) -> None:
    run.before_each_task("echo $$ >>stuck; exec sleep 600")
    with subprocess.Popen(
        [sys.executable, "-m", "farfield_dask", *run.flags()],
        # A shell makes its background jobs ignore Ctrl-C, and the tests may be one.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509
    ) as command:
        try:
            wait_until(lambda: run.numbers_in("stuck"))
            children = [child.pid for child in psutil.Process(command.pid).children()]
        finally:
            command.send_signal(ending)
    assert command.returncode == (130 if ending == signal.SIGINT else -signal.SIGKILL)
    wait_until(lambda: all(map(has_ended, children + run.numbers_in("stuck"))))
    assert not run.output.exists()
    assert not list(run.cache.glob("plan-*"))


def test_a_worker_that_is_killed_halfway_changes_nothing_and_leaves_no_child(run: Run) -> None:
    run.before_each_task(
        'if [ "$(wc -l <starts)" -ge 10 ] && mkdir killed 2>/dev/null; then\n'
        "    echo $$ >>stuck; echo $PPID >>stuck; kill -s KILL $PPID; exec sleep 600\n"
        "fi"
    )
    report = run.bake()
    run.assert_baked(report.summary, report.tasks)
    child, worker = run.numbers_in("stuck")
    wait_until(lambda: has_ended(child) and has_ended(worker))
