"""A dozen unlike programs, timed through every command at a usual size and at ten times that."""

from dataclasses import dataclass
from pathlib import Path

from jobs import Command
from measuring import BIN, checked, emulated, medians, with_options

TRACE_COMMANDS = ("stats", "dump", "diff", "report", "export")
COLUMNS = ("`check`", "`--machine`", "`--trace`", "`replay`", *(f"`{c}`" for c in TRACE_COMMANDS))


@dataclass(frozen=True)
class Workload:
    source: str
    pattern: list[str]  # The arguments before the size.
    unit: str
    # The PEs and the size: as usual, and for ten times the work.
    usual: tuple[int, int]
    tenfold: tuple[int, int]


WORKLOADS = {
    "a ring of puts": Workload("rounds.c", [], "rounds", (32, 2000), (32, 20000)),
    "random atomics": Workload("contention.c", ["atomics"], "each", (16, 2500), (16, 25000)),
    "random gets": Workload("patterns.c", ["gets"], "each", (16, 5120), (16, 51200)),
    "all-to-all by puts": Workload("patterns.c", ["puts"], "rounds", (64, 10), (202, 10)),
    "all-to-all by signals": Workload("contention.c", ["signals"], "each", (64, 256), (202, 808)),
    "the library's lock": Workload("contention.c", ["lock"], "each", (64, 100), (640, 100)),
    "a compare-and-swap lock": Workload("contention.c", ["swaps"], "each", (32, 10), (320, 10)),
    "a strided transpose": Workload("patterns.c", ["transpose"], "rows", (16, 48), (16, 152)),
    "a pipeline": Workload("patterns.c", ["pipeline"], "items", (16, 1000), (16, 10000)),
    "large collectives": Workload(
        "patterns.c", ["collectives"], "longs", (16, 65536), (16, 655360)
    ),
    "short-lived teams": Workload("patterns.c", ["teams"], "rounds", (32, 100), (32, 1000)),
    "chained blocks": Workload("launches.hip", ["chain"], "blocks", (2, 500), (2, 5000)),
    "small launches": Workload("launches.hip", ["small"], "kernels", (2, 2500), (2, 25000)),
}


def commands_for(workload: Workload, pes: int, size: int) -> list[Command]:
    """A plain run, and then one command for each of COLUMNS."""
    program = [workload.source, *workload.pattern, str(size)]
    run, trace = emulated(pes, *program), Path("workload.trace")
    options: dict[str, Command] = {
        "diff": [trace],
        "report": ["-o", "workload.html"],
        "export": ["--format", "perfetto", "-o", "/dev/null"],
    }
    commands: list[Command] = [
        run,
        checked(pes, *program),
        with_options(run, "--machine", "mi300x"),
        with_options(run, "--trace", trace),
        [BIN / "shmemlab", "replay", trace],
    ]
    for name in TRACE_COMMANDS:
        commands.append([BIN / "shmemlab", "trace", name, *options.get(name, []), trace])
    return commands


def print_table(names: list[str]) -> None:
    """Each column has its command's processor time, as a multiple of the plain run's."""
    print(f"| program | size | `run` | {' | '.join(COLUMNS)} |")
    print("|---" * (3 + len(COLUMNS)) + "|")
    for name in names:
        workload = WORKLOADS[name]
        for label, (pes, size), repeats in ((name, workload.usual, 3), ("", workload.tenfold, 1)):
            run, *others = medians(*commands_for(workload, pes, size), repeats=repeats)
            cells = [
                label,
                f"{pes} PEs, {size:,} {workload.unit}",
                f"{run.processor_seconds * 1000:,.0f} ms, {run.mebibytes:,.0f} MiB",
                *(f"{other.processor_seconds / run.processor_seconds:.1f}" for other in others),
            ]
            print(f"| {' | '.join(cells)} |", flush=True)
