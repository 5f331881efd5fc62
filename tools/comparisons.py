"""The real backends' benchmarks, each beside its peer in the same run."""

import os
import statistics
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from jobs import ONE_MACHINE, Command, Launcher, Outcome, compile_with, execute, output_of

OSHRUN = (
    "oshrun --allow-run-as-root --oversubscribe --mca osc ^rdma --mca btl self,vader"
    " --mca oob_tcp_if_include lo -x UCX_TLS=self,sm"
).split()
NVSHMEM_SETTINGS = [
    "NVSHMEM_REMOTE_TRANSPORT=none",
    "NVSHMEM_DISABLE_NCCL=1",
    "NVSHMEM_DISABLE_CUDA_VMM=1",
    "CUDA_MODULE_LOADING=EAGER",
]
TURNS = 3
GPU_SIZES = [8, 1024, 8 << 10, 32 << 10, 1 << 20, 16 << 20]
HOST_SIZES = [1 << 20, 16 << 20]
TITLES = {
    "broadcast": "broadcast",
    "reduce": "all-reduce",
    "alltoall": "all-to-all",
    "fcollect": "collect",
}
# What gpu.hip prints, with each figure's row and unit.
GPU_FIGURES = {
    "put_and_quiet": ("8-byte put and quiet", "µs"),
    "get": ("8-byte get", "µs"),
    "fetch_add": ("fetch-add", "µs"),
    "ping_pong": ("ping-pong round trip", "µs"),
    "signal_ping_pong": ("round trip of puts with signals", "µs"),
    "barrier": ("barrier", "µs"),
    "block_barrier": ("a block's barrier", "µs"),
    "puts": ("8-byte puts, side by side", "M/s"),
    "scattered_puts": ("8-byte puts, scattered", "M/s"),
    "gets": ("8-byte gets, side by side", "M/s"),
    "wave_puts": ("waves' puts of 16 bytes a lane", "M/s"),
    "signalled_puts": ("blocks' 4 KiB puts with signals", "M/s"),
    "adds": ("atomic adds, side by side", "M/s"),
    "adds_to_one": ("atomic adds to one word", "M/s"),
    "many_blocks": ("256 MiB put, 4,096 blocks", "GB/s"),
    "many_blocks_get": ("256 MiB get, 4,096 blocks", "GB/s"),
    "one_block": ("256 MiB put, one block", "GB/s"),
}
# The targets between nodes, in the figures' own units.
PROXY_TARGETS = {
    "put_and_quiet": 8,
    "get": 8,
    "fetch_add": 8,
    "barrier": 12,
    "scattered_puts": 5,
    "wave_puts": 5,
    "adds": 5,
    "signalled_puts": 1,
}
# What `gpu collectives` prints beside the collectives of each size.
TEAM_FIGURES = {
    "barrier": "barrier",
    "block_barrier": "a block's barrier",
    "experts": "experts' dispatch and combine",
}

Figures = dict[str, float]


@dataclass(frozen=True)
class Row:
    ours: str
    peer: str
    target: str
    met: bool


def print_heading() -> None:
    print("| work | shmemlab | peer | target |\n|---|---|---|---|")


def print_row(name: str, row: Row) -> None:
    verdict = "" if row.met else " (missed)"
    print(f"| {name} | {row.ours} | {row.peer} | {row.target}{verdict} |", flush=True)


def figures_of(outcome: Outcome) -> Figures:
    """From its lines of a name and a number."""
    pairs = (words for words in map(str.split, output_of(outcome).splitlines()) if len(words) == 2)
    return {name: float(value) for name, value in pairs if value.replace(".", "", 1).isdigit()}


def median_figures(runs: Sequence[Callable[[], Outcome]], turns: int = TURNS) -> list[Figures]:
    """They take turns, so a busy spell slows all."""
    seen: list[dict[str, list[float]]] = [{} for _ in runs]
    for _ in range(turns):
        for run, values in zip(runs, seen):
            for name, value in figures_of(run()).items():
                values.setdefault(name, []).append(value)
    return [{name: statistics.median(each) for name, each in values.items()} for values in seen]


def microseconds(value: float) -> str:
    return f"{value:.3g} µs" if value < 100 else f"{value:,.0f} µs"


def size_name(size: int) -> str:
    unit = min((size.bit_length() - 1) // 10, 2)
    return f"{size >> (10 * unit)} {('B', 'KiB', 'MiB')[unit]}"


def latency(ours: float, peer_name: str, peer: float | None) -> Row:
    if peer is None:
        return Row(microseconds(ours), "", "", True)
    return Row(
        f"{microseconds(ours)}, {ours / peer:.2f} times the peer",
        f"{peer_name}: {microseconds(peer)}",
        "1 at most",
        ours <= peer,
    )


def speed(ours: float, unit: str, peer_name: str, peer: float | None, target: float) -> Row:
    def shown(value: float) -> str:
        return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"

    if peer is None:
        return Row(shown(ours), "", "", True)
    return Row(
        f"{shown(ours)}, {ours / peer:.2f} times the peer",
        f"{peer_name}: {shown(peer)}",
        f"{target} at least",
        ours >= target * peer,
    )


def host_rows(launcher: Launcher, ours: Command, for_oshrun: Path) -> dict[str, Row]:
    """Both programs are builds of latency.c. `oshrun` binds two PEs to cores, so ours are too."""
    bound = replace(launcher, words=[*launcher.words, "--bind-to", "core"])
    own, peer = median_figures(
        [lambda: bound.run(2, ours), lambda: execute([*OSHRUN, "-n", "2", for_oshrun], 300)],
        turns=9,
    )
    return {
        f"mpi backend: {name.replace('_', ' ')}": latency(value, "`oshrun`", peer[name])
        for name, value in own.items()
    }


def host_collective_rows(
    launcher: Launcher, pes: int, ours: Command, for_mpi: Command
) -> dict[str, Row]:
    """Both programs are builds of collectives.c. Open MPI's adapt has only trees."""

    def run(program: Command, names: Sequence[str], *settings: str) -> Callable[[], Outcome]:
        jobs = [f"{name}:{size}" for name in names for size in HOST_SIZES]
        return partial(launcher.run, pes, [*program, "15", *jobs], settings)

    trees = {"broadcast": "broadcast", "reduce": "reduce_and_broadcast"}
    own, tuned, adapt = median_figures(
        [
            run(ours, list(TITLES)),
            run(for_mpi, list(TITLES)),
            run(for_mpi, list(trees.values()), "OMPI_MCA_coll_adapt_priority=100"),
        ]
    )
    rows = {}
    for name, size in ((name, size) for name in TITLES for size in HOST_SIZES):
        peers = {"tuned": tuned[f"{name}:{size}"]}
        if name in trees:
            peers["adapt"] = adapt[f"{trees[name]}:{size}"]
        rows[f"mpi backend, {pes} PEs: {TITLES[name]} of {size_name(size)}"] = replace(
            latency(own[f"{name}:{size}"], "", min(peers.values())),
            peer="; ".join(f"{peer}: {microseconds(value)}" for peer, value in peers.items()),
        )
    return rows


def find_nvshmem() -> Path | None:
    """The folder that NVSHMEM_HOME names, or that of NVIDIA's Python package."""
    named = [Path(os.environ["NVSHMEM_HOME"])] if "NVSHMEM_HOME" in os.environ else []
    folders = named + [Path(entry) / "nvidia" / "nvshmem" for entry in sys.path]
    return next((folder for folder in folders if (folder / "include/nvshmem.h").exists()), None)


def build_for_nvshmem(home: Path, source: Path, hip_headers: Path, binary: Path) -> Command:
    """Returns the command that runs it."""
    wrapper = output_of(execute(["mpicc", "-show"], 30, ONE_MACHINE)).split()
    mpi = [word for word in wrapper if word.startswith(("-I", "-L", "-l"))]
    target = "native" if os.path.exists("/dev/nvidiactl") else "sm_90"
    flags = f"-O2 -x cu -rdc=true -arch={target} -DWITH_NVSHMEM -DOMPI_SKIP_MPICXX".split()
    folders = [f"-I{hip_headers}", f"-I{home}/include", f"-L{home}/lib"]
    nvshmem = ["-lnvshmem_device", "-l:libnvshmem_host.so.3"]
    compile_with(["nvcc", *flags, source, *folders, *mpi, *nvshmem, "-o", binary])
    libraries = f"LD_LIBRARY_PATH={home / 'lib'}:{os.environ.get('LD_LIBRARY_PATH', '')}"
    return ["env", libraries.rstrip(":"), *NVSHMEM_SETTINGS, binary]


def gpu_rows(launcher: Launcher, ours: Command, nvshmem: Command | None) -> dict[str, Row]:
    """Both programs are builds of gpu.hip. The targets are for PEs that share a card."""
    runs = [partial(launcher.run, 2, program) for program in (ours, nvshmem) if program]
    own, peer, *_ = [*median_figures(runs), {}]
    rows = {}
    for name, (label, unit) in GPU_FIGURES.items():
        for prefix, peer_name in (("", "NVSHMEM"), ("fenced_", "NVSHMEM, after a fence")):
            if prefix and prefix + name not in peer:
                continue
            theirs, target = peer.get(prefix + name), 1.2 if name == "one_block" else 1
            rows[f"hip backend: {label}{', as a release' if prefix else ''}"] = (
                latency(own[name], peer_name, theirs)
                if unit == "µs"
                else speed(own[name], unit, peer_name, theirs, target)
            )
    rows["hip backend: 256 MiB put, beside a copy"] = speed(
        own["many_blocks"], "GB/s", "a device copy", own["device_copy"], 0.95
    )
    return rows | proxy_rows(launcher, "hip backend", [*ours, "64", "2000", "8"], PROXY_TARGETS)


def proxy_rows(
    launcher: Launcher, backend: str, command: Command, targets: dict[str, int], *settings: str
) -> dict[str, Row]:
    """`command` runs gpu.hip. NVSHMEM has no such path on one machine."""
    run = partial(launcher.run, 2, command, ["SHMEMLAB_PATH=proxy", *settings])
    (own,) = median_figures([run])
    rows = {}
    for name, (label, unit) in GPU_FIGURES.items():
        value, target, title = own[name], targets.get(name), label.replace("256 MiB", "large")
        row = speed(value, unit, "", None, 0)
        if unit == "GB/s":
            title = title.replace("4,096", "many")
            floor = min(own["pinned_copy"], own["mpi_send"])
            row = speed(value, unit, "the slower of a pinned copy and MPI", floor, 0.8)
        elif target is not None and unit == "µs":
            row = replace(row, target=f"{target} at most", met=value <= target)
        elif target is not None:
            row = replace(row, target=f"{target} at least", met=value >= target)
        rows[f"{backend}'s proxy: {title}"] = row
    return rows


def gpu_collective_rows(
    launcher: Launcher, pes: int, ours: Command, nvshmem: Command | None
) -> dict[str, Row]:
    """Both programs are builds of gpu.hip."""
    arguments = ["collectives", *map(str, GPU_SIZES)]
    programs = [[*program, *arguments] for program in (ours, nvshmem) if program]
    own, peer, *_ = [*median_figures([partial(launcher.run, pes, each) for each in programs]), {}]
    titles = {
        f"{prefix}{name}:{size}": f"{where}{TITLES[name]} of {size_name(size)}"
        for prefix, where in (("", ""), ("stream_", "a stream's "))
        for name in ("broadcast", "reduce", "alltoall")
        for size in GPU_SIZES
    }
    return {
        f"hip backend, {pes} PEs: {title}": latency(own[name], "NVSHMEM", peer.get(name))
        for name, title in (titles | TEAM_FIGURES).items()
        if name in own
    }
