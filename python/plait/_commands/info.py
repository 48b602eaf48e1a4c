"""``plait info``: what a report of a bug should say about the machine."""

import dataclasses
import importlib.metadata
import platform
import tomllib
from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np

import plait
from plait import _core
from plait._commands import Outcome


def register(parser: ArgumentParser) -> None:
    parser.description = "Shows the versions, the CPU, the number of threads and the devices."
    parser.add_argument("--json", action="store_true", help="print them as JSON")
    parser.set_defaults(run=info)


def _version() -> str:
    folder = Path(plait.__file__).parents[1]
    for installed in importlib.metadata.distributions(name="plait", path=[str(folder)]):
        return installed.version
    with (folder.parent / "pyproject.toml").open("rb") as file:
        return f"{tomllib.load(file)['project']['version']} (a checkout)"


def info(_: Namespace) -> Outcome:
    llvm, target, vector_bits = _core.code_generator()
    versions = {
        "Plait": _version(),
        "Python": platform.python_version(),
        "NumPy": np.__version__,
        "LLVM": llvm,
    }
    system = platform.platform()
    threads = plait.get_num_threads()
    cpu, *others = devices = plait.devices()

    def describe(name: str, memory: int, *traits: str) -> str:
        return f"{name} ({', '.join([*traits, f'{memory / 2**30:.1f} GiB'])})"

    rows = versions | {
        "System": system,
        "CPU": describe(cpu.name, cpu.memory, target, f"{vector_bits}-bit vectors"),
        "Threads": str(threads),
    }
    for each in others:
        rows[each.id] = describe(
            each.name, each.memory, each.kind, "float64" if each.float64 else "no float64"
        )
    if not others:
        rows["Vulkan"] = "no device"
    return Outcome(
        "\n".join(f"{title:10}{text}" for title, text in rows.items()),
        {
            "versions": {name.lower(): number for name, number in versions.items()},
            "system": system,
            "cpu": {"name": cpu.name, "target": target, "vector_bits": vector_bits},
            "threads": threads,
            "devices": list(map(dataclasses.asdict, devices)),
        },
    )
