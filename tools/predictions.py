"""How well a calibrated machine predicts programs that the calibration did not use."""

import statistics
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from comparisons import Row, figures_of
from jobs import Command, Launcher, compile_with, execute, output_of

PES = 2
CALIBRATIONS = 3
TOLERANCE = 0.2
WORST_ERROR = 0.5
# The mpi backend's kernels cannot be predicted, so it has programs for the host.
SOURCES = {"mpi": "benchmarks/predicted.c", "hip": "benchmarks/predicted.hip"}
PLACES: dict[str, list[str]] = {"one node": [], "two pretend nodes": ["SHMEMLAB_PES_PER_NODE=1"]}
SMALL_HEAP = ["ROCSHMEM_HEAP_SIZE=64M", "SHMEM_SYMMETRIC_SIZE=64M"]

# A predicted time, and the measured one.
Pair = tuple[float, float]


@dataclass(frozen=True)
class Programs:
    """All that a comparison runs for one backend. It needs no compiler."""

    folder: Path
    backend: str
    environment: Sequence[str] = ()

    def path(self, role: str) -> Path:
        return self.folder / f"{role}_for_{self.backend}"

    def build(self, tools: Path) -> list[Path]:
        source = Path(__file__).resolve().parent / SOURCES[self.backend]
        driver = tools / ("shmemlab-hipcc" if source.suffix == ".hip" else "shmemlab-cc")
        probe, real, emulated = map(self.path, ("probe", "measured", "predicted"))
        compile_with([driver, "-O2", f"--backend={self.backend}", source, "-o", real])
        compile_with([driver, "-O2", source, "-o", emulated])
        compile_with([tools / "shmemlab", "calibrate", "--backend", self.backend, "--probe", probe])
        return [probe, real, emulated]

    def compare(self, shmemlab: Path, launcher: Launcher) -> dict[str, dict[str, Pair]]:
        """Calibrates as `shmemlab calibrate` would for each place, and runs the programs there."""
        command: Command = ["env", *self.environment, shmemlab]
        with tempfile.TemporaryDirectory() as scratch:
            readings = {place: Path(scratch) / f"{place}.txt" for place in PLACES}
            measured = {}
            for place, own in PLACES.items():
                settings = [*self.environment, *SMALL_HEAP, *own]
                outcome = launcher.run(PES, [self.path("probe"), "5"], settings)
                readings[place].write_text(output_of(outcome))
                measured[place] = figures_of(launcher.run(PES, [self.path("measured")], settings))
            pairs = {}
            for place, times in measured.items():
                machine = Path(scratch) / f"{place}.json"
                saved = [readings[place], *(readings[each] for each in PLACES if each != place)]
                sources = [f"--from={path}" for path in saved]
                output_of(execute([*command, "calibrate", *sources, "-o", machine], 60))
                run: Command = ["run", "-n", str(PES), "--machine", machine, self.path("predicted")]
                # Each program finds the caches as the others have left them, but for the first time.
                predicted = figures_of(execute([*command, *run, "3"], 600))
                pairs[place] = {name: (predicted[name], time) for name, time in times.items()}
        return pairs


def prediction_rows(shmemlab: Path, launcher: Launcher, programs: Programs) -> dict[str, Row]:
    """The host's speed drifts, so each calibration is judged by the run that follows it."""
    rounds = [programs.compare(shmemlab, launcher) for _ in range(CALIBRATIONS)]
    rows: dict[str, Row] = {}
    for place, names in rounds[0].items():
        title = f"{programs.backend}, {place}"
        pairs = {name: median_pair([each[place][name] for each in rounds]) for name in names}
        rows |= {f"{title}: {name.replace('_', ' ')}": row_of(*pairs[name]) for name in names}
        rows[f"{title}: all"] = summary([error_of(*pair) for pair in pairs.values()])
    return rows


def error_of(predicted: float, measured: float) -> float:
    return predicted / measured - 1


def median_pair(pairs: list[Pair]) -> Pair:
    errors = [error_of(*pair) for pair in pairs]
    return pairs[errors.index(statistics.median_low(errors))]


def row_of(predicted: float, measured: float) -> Row:
    error = error_of(predicted, measured)
    return Row(
        f"{predicted:.4g} µs, {error:+.0%}",
        f"measured: {measured:.4g} µs",
        f"within {TOLERANCE:.0%}",
        abs(error) <= TOLERANCE,
    )


def summary(errors: list[float]) -> Row:
    close = sum(abs(error) <= TOLERANCE for error in errors)
    worst = max(errors, key=abs)
    return Row(
        f"{close} of {len(errors)} within {TOLERANCE:.0%}",
        f"the worst: {worst:+.0%}",
        f"9 in 10, and all within {WORST_ERROR:.0%}",
        10 * close >= 9 * len(errors) and abs(worst) <= WORST_ERROR,
    )
