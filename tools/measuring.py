"""Builds the programs of tools/benchmarks, and measures the time and memory of commands."""

import statistics
import subprocess
import tempfile
from dataclasses import astuple, dataclass
from functools import cache
from pathlib import Path

from jobs import Command, execute, output_of

ROOT = Path(__file__).resolve().parent.parent
BIN = ROOT / "build" / "bin"
SOURCES = ROOT / "tools" / "benchmarks"
REPEATS = 5


@dataclass(frozen=True)
class Usage:
    seconds: float
    mebibytes: float  # Resident at the peak, with the page tables.
    processor_seconds: float


@cache
def build(compiler: str | Path, source: str, *flags: str) -> Path:
    """The file goes into a new folder inside the current one."""
    binary = Path(tempfile.mkdtemp(dir=".")).resolve() / Path(source).stem
    subprocess.run([compiler, "-O2", SOURCES / source, *flags, "-o", binary], check=True)
    return binary


def measure(command: Command) -> Usage:
    figures = output_of(execute([build("clang-19", "usage.c"), *command], 3600))
    return Usage(*map(float, figures.split()))


def medians(*commands: Command, repeats: int = REPEATS) -> list[Usage]:
    """They take turns, so that a busy spell slows all."""
    runs = [[astuple(measure(command)) for command in commands] for _ in range(repeats)]
    return [
        Usage(*(float(statistics.median(values)) for values in zip(*usages)))
        for usages in zip(*runs)
    ]


def driver_for(source: str) -> Path:
    return BIN / ("shmemlab-hipcc" if source.endswith(".hip") else "shmemlab-cc")


def emulated(pes: int, source: str, *arguments: str) -> Command:
    return [BIN / "shmemlab", "run", "-n", str(pes), build(driver_for(source), source), *arguments]


def checked(pes: int, source: str, *arguments: str) -> Command:
    binary = build(driver_for(source), source, "-fsanitize=shmem")
    return [BIN / "shmemlab", "check", "-n", str(pes), binary, *arguments]


def with_options(command: Command, *options: str | Path) -> Command:
    """Adds options to a command of emulated() or checked()."""
    return [*command[:2], *options, *command[2:]]
