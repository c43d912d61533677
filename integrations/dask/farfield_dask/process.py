"""Child processes and folders that cannot outlive this process, even if it is killed."""

import signal
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from subprocess import PIPE, Popen


class BakeError(Exception):
    """A bake or one of its tasks failed."""

    def __init__(self, message: str, status: int = 1) -> None:
        super().__init__(message)
        #: What a command should exit with: 2 for wrong usage, and otherwise 1.
        self.status = status


@contextmanager
def _afterwards(script: str, *arguments: str) -> Iterator[int]:
    """Runs a shell script when the block ends or this process dies, and yields its process group.

    The shell waits for the end of a pipe, which the system closes however this process ends.
    """
    command = ["/bin/sh", "-c", f"read -r _; {script}", "sh", *arguments]
    with Popen(command, stdin=PIPE, process_group=0) as shell:
        yield shell.pid


@contextmanager
def child(command: Sequence[str], stderr: int | None = None) -> Iterator[Popen[str]]:
    """Starts a program with piped input and output. It and its children end with the block."""
    with _afterwards("kill -s KILL 0") as group:
        try:
            process = Popen(
                command,
                stdin=PIPE,
                stdout=PIPE,
                stderr=stderr,
                encoding="utf-8",
                errors="replace",
                process_group=group,
            )
        except OSError as error:
            raise BakeError(f"cannot start {command[0]}: {error.strerror}") from None
        with process:
            try:
                yield process
            finally:
                process.kill()
                process.wait()


@contextmanager
def temporary_folder(parent: Path) -> Iterator[Path]:
    """Makes a folder that is deleted when the block ends."""
    try:
        parent.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix="plan-", dir=parent))
        # The workers may run as another user.
        folder.chmod(parent.stat().st_mode)
    except OSError as error:
        raise BakeError(f"cannot write to {parent}: {error.strerror}") from None
    with _afterwards('rm -rf -- "$1"', str(folder)):
        yield folder


def describe_exit(status: int) -> str:
    """How a process ended, given its `returncode`."""
    if status >= 0:
        return f"exited with status {status}"
    hint = ", perhaps for lack of memory" if -status == signal.SIGKILL else ""
    return f"was ended by signal {-status}{hint}"
