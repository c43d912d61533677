"""Runs the tasks of a Farfield bake on a Dask cluster whose workers share a folder."""

from .cluster import bake
from .process import BakeError
from .report import Report

__all__ = ["BakeError", "Report", "bake"]
