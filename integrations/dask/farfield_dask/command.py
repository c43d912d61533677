"""The `farfield-dask` command."""

import argparse
import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict

from distributed import Client

from .cluster import bake
from .process import BakeError
from .report import Report

#: What a shell reports for a program that Ctrl-C has ended.
INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs the command, and returns its exit status."""
    options, bake_arguments = _parser().parse_known_args(arguments)
    try:
        with _connect(options.scheduler) as client:
            report = bake(
                client,
                bake_arguments,
                cache=options.cache,
                program=options.program,
                worker_program=options.worker_program,
                retries=options.retries,
                progress=_show_progress,
            )
    except BakeError as error:
        print(f"error: {error}", file=sys.stderr)
        return error.status
    except KeyboardInterrupt:
        print("\nInterrupted. The finished tasks are in the cache.", file=sys.stderr)
        return INTERRUPTED
    print((_as_json if options.json else _as_text)(report, options.estimate_workers))
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="farfield-dask",
        usage="%(prog)s --scheduler ADDRESS --cache DIR [options] INPUT... -o OUT.ffworld",
        description="Bakes a world on a Dask cluster. Other arguments go to `farfield bake`.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--scheduler", required=True, metavar="ADDRESS", help="such as tcp://head-node:8786")
    add("--cache", required=True, metavar="DIR", help="a folder with one path on all machines")
    add("--program", default="farfield", metavar="PATH", help="default: farfield, on the PATH")
    add("--worker-program", metavar="PATH", help="its path on the workers, if that differs")
    add("--retries", type=_at_least(0), default=2, metavar="N", help="of a task; default: 2")
    add(
        "--estimate-workers",
        type=_at_least(1),
        default=100,
        metavar="N",
        help="report the speed-up to expect on so many workers; default: 100",
    )
    add("--json", action="store_true", help="print the report as JSON")
    return parser


def _at_least(least: int) -> Callable[[str], int]:
    def integer(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"it must be at least {least}")
        return int(text)

    return integer


def _connect(address: str) -> Client:
    try:
        return Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise BakeError(f"cannot reach a Dask scheduler at {address}: {error}") from None


def _show_progress(done: int, total: int) -> None:
    if done == 0:
        print(f"Handing {total} tasks to the cluster", file=sys.stderr)
    elif sys.stderr.isatty():
        print(f"{done} are done", end="\n" if done == total else "\r", file=sys.stderr)


def _as_text(report: Report, workers: int) -> str:
    least, most = report.speed_up(workers)
    return (
        f"{report.summary}"
        f"The cluster ran {report.tasks} tasks, and the bake took {report.elapsed_seconds:.1f} s.\n"
        f"Work: {report.work_seconds:.1f} s (planning {report.planning_seconds:.1f}, "
        f"tasks {report.task_seconds:.1f}, writing {report.writing_seconds:.1f})\n"
        f"Critical path: {report.critical_path_seconds:.1f} s, "
        f"or {report.critical_path_share:.1%} of the work\n"
        f"Speed-up to expect on {workers} workers: {least:.1f} to {most:.1f} times"
    )


def _as_json(report: Report, workers: int) -> str:
    least, most = report.speed_up(workers)
    derived = {
        "work_seconds": report.work_seconds,
        "critical_path_seconds": report.critical_path_seconds,
        "critical_path_share": report.critical_path_share,
        "speed_up": {"workers": workers, "least": least, "most": most},
    }
    return json.dumps(asdict(report) | derived, indent=2)
