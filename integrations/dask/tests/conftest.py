"""A cluster of worker processes on this machine, and a small scene to bake on it."""

import json
import os
import random
import struct
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

ROCKS = 400


@dataclass(frozen=True)
class Scene:
    #: For `farfield bake`, without an output.
    arguments: list[str]
    #: The bytes of a bake without a cluster or a cache.
    world: bytes


@pytest.fixture(scope="session")
def farfield() -> str:
    return os.environ["FARFIELD"]


@pytest.fixture(scope="session")
def client() -> Iterator[Client]:
    cluster = LocalCluster(
        n_workers=3,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        # Without an address, the scheduler's HTTP routes would listen on every interface.
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )
    with cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture(scope="session")
def scene(farfield: str, tmp_path_factory: pytest.TempPathFactory) -> Scene:
    folder = tmp_path_factory.mktemp("a scène")
    arguments = [str(write_rocks(folder)), "--cell-objects", "4", "--exclude", "rock 0"]
    subprocess.run([farfield, "bake", *arguments, "-o", folder / "local.ffworld"], check=True)
    return Scene(arguments, (folder / "local.ffworld").read_bytes())


def write_rocks(folder: Path) -> Path:
    """Writes a glTF file of octahedra on a grid, each with a mesh of its own."""
    dice = random.Random(1)
    faces = [0, 2, 4, 2, 1, 4, 1, 3, 4, 3, 0, 4, 2, 0, 5, 1, 2, 5, 3, 1, 5, 0, 3, 5]
    axes = [(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)]
    numbers = [at + dice.uniform(-0.3, 0.3) for _ in range(ROCKS) for axis in axes for at in axis]
    data = bytes(faces) + struct.pack(f"<{len(numbers)}f", *numbers)
    (folder / "rocks.bin").write_bytes(data)
    indices = {"bufferView": 0, "componentType": 5121, "type": "SCALAR", "count": len(faces)}
    corners = {"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": len(axes)}
    offsets = range(len(faces), len(data), 12 * len(axes))
    document = {
        "asset": {"version": "2.0"},
        "buffers": [{"uri": "rocks.bin", "byteLength": len(data)}],
        "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
        "accessors": [*(corners | {"byteOffset": offset} for offset in offsets), indices],
        "meshes": [
            {"primitives": [{"attributes": {"POSITION": rock}, "indices": ROCKS}]}
            for rock in range(ROCKS)
        ],
        "nodes": [
            {"name": f"rock {rock}", "mesh": rock, "translation": [rock % 8 * 4, 0, rock // 8 * 4]}
            for rock in range(ROCKS)
        ],
    }
    (folder / "rocks.gltf").write_text(json.dumps(document))
    return folder / "rocks.gltf"
