"""The test's side: it starts a job for each seed, and judges what they report."""

import dataclasses
import functools
import io
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, Optional, TypeVar, cast, get_args
from xml.etree import ElementTree

from ._pe import MAIN_ON_PE, Location

Finding = Literal["race", "deadlock", "misuse", "time-out"]
Result = TypeVar("Result")
Test = TypeVar("Test", bound=Callable[..., None])

PACKAGES = Path(__file__).resolve().parent.parent
COMMAND = PACKAGES.parent.parent.parent / "bin" / "shmemlab"
FINDING_STATUS = 66
MOST_OUTPUT = 64 * 1024


@dataclasses.dataclass(frozen=True)
class Job:
    """How to run a function, and what to expect of it."""

    pes: int = 2
    seeds: int = 3
    expect: Optional[Finding] = None
    saying: str = ""
    check: bool = False
    explore: int = 0
    timeout: float = 60
    options: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.seeds < 1:
            raise ValueError(f"seeds is {self.seeds}, so nothing would run")
        if self.expect is not None and self.expect not in get_args(Finding):
            raise ValueError(f"expect is {self.expect!r}, but must be one of {get_args(Finding)}")
        if self.saying and self.expect is None:
            raise ValueError("saying needs expect")
        if isinstance(self.options, str):
            raise TypeError("options must be a list of words, not one string")


class JobFailed(AssertionError):
    """A run has failed, or none has reported the expected finding."""


class Outcome(NamedTuple):
    status: int
    kind: str
    """Of the report that explains the status, such as "race". Empty if the run has passed."""
    report: str
    output: str


class ResultReader(pickle.Unpickler):
    def find_class(self, module_name: str, global_name: str) -> Any:
        module = "__main__" if module_name == MAIN_ON_PE else module_name
        return super().find_class(module, global_name)


def save_call(folder: Path, function: Callable[..., Any], call: object) -> None:
    name = getattr(function, "__qualname__", "<unnamed>")
    file = getattr(sys.modules.get(function.__module__), "__file__", None)
    if "<" in name or (file is None and function.__module__ == "__main__"):
        raise TypeError(f"a PE cannot import {function!r}; define it at the top level of a file")
    search_path = [os.path.abspath(entry) for entry in sys.path]
    location = Location(search_path, function.__module__, file and os.path.abspath(file), name)
    try:
        (folder / "call").write_bytes(pickle.dumps(location) + pickle.dumps(call))
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise TypeError(f"the arguments of {name} cannot be sent to its PEs: {error}") from error


def runs_of(job: Job) -> Iterator[tuple[str, list[str]]]:
    """How a message names each run, and the first words of its command."""
    checks = job.check or job.expect == "race"
    first = int(os.environ.get("SHMEMLAB_SEED", "1"))
    for seed in range(first, first + job.seeds):
        yield f"with seed {seed}", ["check" if checks else "run", "--seed", str(seed)]
    if job.explore:
        words = ["explore", "--seed", str(first), "--runs", str(job.explore)]
        yield "under explore", words + ["--check"] * checks


def start(job: Job, words: list[str], folder: Path) -> Outcome:
    junit = folder / "junit.xml"
    for old in [junit, *folder.glob("result*")]:
        old.unlink(missing_ok=True)
    # `env` puts the path into the command that a report gives to repeat the run.
    search_path = os.pathsep.join(filter(None, [str(PACKAGES), os.environ.get("PYTHONPATH")]))
    ended = subprocess.run(
        [COMMAND, *words, "-n", str(job.pes), "--timeout", str(job.timeout), "--junit", junit,
         *job.options, "env", f"PYTHONPATH={search_path}", sys.executable, "-m", "shmemlab", folder],
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        encoding="utf-8", errors="replace", check=False)
    cause = ElementTree.parse(junit).find(".//*[@type]") if junit.exists() else None
    if cause is None:
        return Outcome(ended.returncode, "", "", ended.stdout)
    return Outcome(ended.returncode, cause.attrib["type"], cause.text or "", ended.stdout)


def is_expected(job: Job, outcome: Outcome) -> bool:
    # The command that repeats the run is not searched, since it holds the names of files.
    lines = [line for line in outcome.report.splitlines() if "-m shmemlab" not in line]
    return (outcome.status == FINDING_STATUS and outcome.kind == job.expect
            and job.saying in "\n".join(lines))


def describe_expected(job: Job) -> str:
    return f"a {job.expect}" + (f" saying {job.saying!r}" if job.saying else "")


def run_in(folder: Path, job: Job) -> list[Any]:
    results: list[Any] = []
    for name, words in runs_of(job):
        outcome = start(job, words, folder)
        if is_expected(job, outcome):
            return []
        if outcome.status != 0:
            wanted = f", where {describe_expected(job)} was expected" if job.expect else ""
            raise JobFailed(f"the job of {job.pes} PEs failed {name}{wanted}:\n"
                            f"{outcome.output[-MOST_OUTPUT:]}")
        print(outcome.output, end="")
        files = [folder / f"result{pe}" for pe in range(job.pes)]
        if missing := [pe for pe, file in enumerate(files) if not file.exists()]:
            raise JobFailed(f"PE {missing[0]} ended {name} before its function had returned")
        results = results or [ResultReader(io.BytesIO(file.read_bytes())).load() for file in files]
    if job.expect:
        raise JobFailed(f"expected {describe_expected(job)}, but the job of {job.pes} PEs passed "
                        f"with {job.seeds} seeds")
    return results


def run_call(job: Job, function: Callable[..., Any], arguments: Sequence[Any],
             keywords: Mapping[str, Any]) -> list[Any]:
    __tracebackhide__ = True  # pytest then shows the test, and not this.
    if MAIN_ON_PE in sys.modules:
        raise RuntimeError('a PE is starting a job; put that under `if __name__ == "__main__":`')
    folder = Path(tempfile.mkdtemp(prefix="shmemlab-"))
    try:
        save_call(folder, function, (arguments, keywords))
        results = run_in(folder, job)
    except JobFailed as failure:
        # The folder stays, since the command that repeats the run needs it.
        raise failure.with_traceback(None)
    except BaseException:
        shutil.rmtree(folder)
        raise
    shutil.rmtree(folder)
    return results


def run(job: Job, function: Callable[..., Result], /, *arguments: Any,
        **keywords: Any) -> list[Result]:
    """Calls the function on each PE, once for each seed. Raises JobFailed if a run fails.

    Returns each PE's result from the first seed, or nothing if the job expects a finding.
    """
    __tracebackhide__ = True
    return run_call(job, function, arguments, keywords)


def on_pes(job: Job = Job()) -> Callable[[Test], Test]:
    """Makes a test function's body run on each PE, as run() does."""
    if not isinstance(job, Job):
        raise TypeError("write @on_pes(Job(pes=4)), or @on_pes()")

    def decorate(body: Test) -> Test:
        @functools.wraps(body)
        def test(*arguments: Any, **keywords: Any) -> None:
            __tracebackhide__ = True
            run_call(job, body, arguments, keywords)

        setattr(test, "_body_on_pes", body)
        return cast(Test, test)

    return decorate
