"""The measured times of a bake, and what they say about larger clusters."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Report:
    """What a bake did. Times are in seconds of the clock, not of the processor."""

    #: What `farfield bake` printed.
    summary: str
    #: How many tasks the cluster ran. Those that the cache already had are not counted.
    tasks: int
    #: How many processes they were grouped into, each of which is one task to Dask.
    batches: int
    #: Importing and planning, on this machine.
    planning_seconds: float
    #: All batches added up, each with the start of its process.
    task_seconds: float
    #: The longest chain of tasks that need each other.
    chain_seconds: float
    #: Writing the world, on this machine.
    writing_seconds: float
    #: From the start to the end.
    elapsed_seconds: float

    @property
    def work_seconds(self) -> float:
        """The time with one worker of one thread."""
        return self.planning_seconds + self.task_seconds + self.writing_seconds

    @property
    def critical_path_seconds(self) -> float:
        """The time with unlimited workers."""
        return self.planning_seconds + self.chain_seconds + self.writing_seconds

    @property
    def critical_path_share(self) -> float:
        """The critical path over the work, from 0 to 1."""
        return self.critical_path_seconds / self.work_seconds

    def speed_up(self, workers: int) -> tuple[float, float]:
        """The least and the most speed-up that so many workers of one thread give over one.

        The least is Graham's bound, which holds if no worker idles while a task is ready. Both
        leave out Dask's delays, and assume that the shared folder keeps up.
        """
        work, path = self.work_seconds, self.critical_path_seconds
        evenly_shared = self.planning_seconds + self.task_seconds / workers + self.writing_seconds
        return work / (path + (work - path) / workers), work / max(path, evenly_shared)
