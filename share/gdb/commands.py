"""gdb's `shmem` commands. `shmemlab run --gdb` loads this file; docs/debugging.md describes them.

All PEs are fibers of one thread, which gdb knows nothing of. The emulator lists them (see
sim/report/debugger.cpp), and a fiber's stack is read by loading its saved registers for the length
of one command.
"""

import contextlib
import itertools
import os
import re
import struct
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import gdb

PREFIX = os.path.dirname(os.path.dirname(os.path.dirname(os.path.realpath(__file__))))
LIBRARY = "libshmemlab_sim.so"
NOT_THE_USERS = tuple(
    os.path.realpath(folder) + "/"
    for folder in (f"{PREFIX}/include", f"{PREFIX}/lib/shmemlab/include", "/usr/include", "/usr/lib")
)
# What a switch leaves on a stack, from the lowest address.
SAVED_REGISTERS = ("r12", "r13", "r14", "r15", "rbx", "rbp", "rip")
RESUMES = re.compile(
    r"(c|cont\w*|fg|s|si|step\w*|n|ni|next\w*|u|unt\w*|adv\w*|fin\w*|j|jump|ret\w*|r|run|start\w*"
    r"|signal|k|kill|detach)\b"
)
MOST_LINES = 200


class Thread(NamedTuple):
    pe: int
    slot: int
    current: int
    resume_slot: int  # The address of its saved `rip`; zero unless it is suspended.
    place: int  # Unless it is zero, the same only for threads with one backtrace.
    running_lane: int  # The address of the lane whose variables its wave shows, or zero.
    lane: int
    name: str
    activity: str
    reason: str
    number: int


def evaluate(expression: str) -> Any:
    """In C, whatever the language of the selected frame."""
    language = gdb.parameter("language")
    gdb.execute("set language c", to_string=True)
    try:
        return gdb.parse_and_eval(expression)
    finally:
        gdb.execute(f"set language {language}", to_string=True)


def word_at(symbol: str) -> int:
    return int(evaluate(f"*(unsigned long*)&{symbol}"))


def call(function: str, *arguments: int) -> Any:
    if gdb.selected_inferior().pid == 0:
        raise gdb.GdbError("The job is not running: type `run`.")
    types = ", ".join(["long"] * len(arguments)) or "void"
    values = ", ".join(map(str, arguments))
    return evaluate(f"((const char* (*)({types})){function})({values})")


def rows_of(function: str, *arguments: int) -> list[list[str]]:
    text = call(function, *arguments).string("utf-8", "replace")
    return [line.split("\t") for line in text.split("\n")[:-1]]


def threads_of(pe: int = -1, first_only: bool = False) -> list[Thread]:
    stack = int(gdb.newest_frame().read_register("rsp")) if gdb.selected_inferior().pid else 0
    rows = rows_of("shmemlab_list_threads", stack, pe, int(first_only))
    if not rows:
        raise gdb.GdbError(f"There is no PE {pe}." if pe >= 0 else "The PEs have not started yet.")
    return [
        Thread(int(row[0]), int(row[1]), int(row[2]), int(row[3]), int(row[4]), int(row[5]),
               int(row[6]), row[7], row[8], " ".join(row[9:]), number)
        for _, its_rows in itertools.groupby(rows, key=lambda row: row[0])
        for number, row in enumerate(its_rows)
    ]


def frames() -> Iterator[Any]:
    frame = gdb.newest_frame()
    with contextlib.suppress(gdb.error):
        while frame is not None:
            yield frame
            frame = frame.older()


def is_users(frame: Any) -> bool:
    source = frame.find_sal().symtab
    library = gdb.solib_name(frame.pc()) or ""
    return (
        source is not None
        and not library.endswith(LIBRARY)
        and not library.startswith(("/lib/", "/usr/lib/"))
        and not os.path.realpath(source.fullname()).startswith(NOT_THE_USERS)
    )


def users_frame() -> Any:
    return next(filter(is_users, frames()), None)


def set_registers(values: dict[str, int]) -> None:
    for name, value in values.items():
        gdb.newest_frame().select()
        gdb.parse_and_eval(f"${name} = {value}")


@contextlib.contextmanager
def on_stack_of(thread: Thread) -> Iterator[None]:
    level = gdb.selected_frame().level()
    newest = gdb.newest_frame()
    real = {name: int(newest.read_register(name)) for name in (*SAVED_REGISTERS, "rsp")}
    try:
        if thread.resume_slot:
            size = 8 * len(SAVED_REGISTERS)
            memory = gdb.selected_inferior().read_memory(thread.resume_slot + 8 - size, size)
            saved = dict(zip(SAVED_REGISTERS, struct.unpack(f"{len(SAVED_REGISTERS)}q", memory)))
            set_registers({**saved, "rsp": thread.resume_slot + 8})
        yield
    finally:
        if thread.resume_slot:
            set_registers(real)
        next(itertools.islice(frames(), level, None), gdb.newest_frame()).select()


@contextlib.contextmanager
def with_variables_of(thread: Thread) -> Iterator[None]:
    before = word_at("shmemlab_pe_index"), word_at("shmemlab_thread_index")
    call("shmemlab_show_variables", thread.pe, thread.slot)
    lane = f"*(unsigned short*){thread.running_lane}"
    running = int(evaluate(lane)) if thread.running_lane else None
    try:
        if running is not None:
            evaluate(f"{lane} = {thread.lane}")
        yield
    finally:
        if running is not None:
            evaluate(f"{lane} = {running}")
        call("shmemlab_show_variables", *before)


def whereabouts(thread: Thread) -> str:
    text = thread.activity
    if thread.current or thread.resume_slot:
        with on_stack_of(thread):
            if frame := users_frame():
                line = frame.find_sal()
                text += f" at {line.symtab.filename}:{line.line}"
    return f"{text}, {thread.reason}" if thread.reason else text


def print_lines(lines: Iterator[str], advice: str) -> None:
    for line in itertools.islice(lines, MOST_LINES):
        print(line)
    if next(lines, None) is not None:
        print(f"There are more. {advice}")


def thread_lines(threads: list[Thread]) -> Iterator[str]:
    """Threads of a kernel that wait at one place get one line."""
    def sameness(thread: Thread) -> object:
        return (thread.pe, thread.place, thread.current, thread.activity, thread.reason) if thread.place else thread

    for _, group in itertools.groupby(threads, key=sameness):
        first, *others = group
        label = f"{first.pe}.{first.number}" + (f"-{others[-1].number}" if others else "")
        more = f" and {len(others)} more" if others else ""
        yield f"{'*' if first.current else ' '} {label:<9} {first.name}{more}: {whereabouts(first)}"


def pe_in(text: str) -> int:
    if not re.fullmatch(r"\d{1,9}", text):
        raise gdb.GdbError(f"Expected the number of a PE, and not '{text}'.")
    return int(text)


def list_pes(argument: str) -> None:
    """Show where each PE's main thread is.
Usage: shmem pes [FIRST]"""
    threads = threads_of(first_only=True)[pe_in(argument) if argument else 0 :]
    print_lines(thread_lines(threads), "`shmem pes FIRST` starts at another PE.")


def list_threads(argument: str) -> None:
    """Show the host threads, streams and kernel threads that have started and not ended.
Usage: shmem threads [PE]
Each line starts with PE.THREAD, which `shmem bt` and `shmem on` take until the job moves on."""
    threads = threads_of(pe_in(argument) if argument else -1)
    print_lines(thread_lines(threads), "`shmem threads PE` shows those of one PE.")


@contextlib.contextmanager
def inside(who: str) -> Iterator[None]:
    match = re.fullmatch(r"(\d{1,9})(?:\.(\d+))?", who)
    if not match:
        raise gdb.GdbError(f"Expected PE or PE.THREAD, such as 3 or 3.1, and not '{who}'.")
    threads = threads_of(int(match[1]))
    number = int(match[2] or 0)
    if number >= len(threads):
        raise gdb.GdbError(f"PE {match[1]} has no thread {number}; see `shmem threads {match[1]}`.")
    thread = threads[number]
    if not thread.current and not thread.resume_slot:
        raise gdb.GdbError(f"{thread.name} has no stack: {thread.activity}.")
    with with_variables_of(thread), on_stack_of(thread):
        (users_frame() or gdb.newest_frame()).select()
        yield


def run_on(argument: str) -> None:
    """Run a command on the stack of a PE or a thread, with its variables.
Usage: shmem on PE[.THREAD] COMMAND
The innermost frame of the program's own is selected, as in `shmem on 3 info locals`."""
    who, _, command = argument.partition(" ")
    if RESUMES.match(command.strip()):
        raise gdb.GdbError("The scheduler picks who runs. Use `shmem break` to stop in one PE.")
    with inside(who):
        gdb.execute(command or "frame")


def backtrace(argument: str) -> None:
    """Show the stack of a PE or a thread, without the emulator's frames.
Usage: shmem bt PE[.THREAD]
`shmem on PE backtrace` shows them all."""
    with inside(argument):
        stack = list(frames())
        users = [level for level, frame in enumerate(stack) if is_users(frame)] or [0, len(stack) - 1]
        # The frame just inside the program's is the call that it made.
        for level in range(max(users[0] - 1, 0), users[-1] + 1):
            gdb.execute(f"with print frame-info location -- frame {level}")


def break_on_pe(argument: str) -> None:
    """Set a breakpoint that only one PE stops at, in host code or a kernel.
Usage: shmem break PE LOCATION [if CONDITION]"""
    match = re.fullmatch(r"(\S+)\s+(.+?)(?:\s+if\s+(.+))?", argument)
    if not match:
        raise gdb.GdbError("Usage: shmem break PE LOCATION [if CONDITION]")
    condition = f" && ({match[3]})" if match[3] else ""
    gdb.execute(f"break {match[2]} if $_pe() == {pe_in(match[1])}{condition}")


def list_pending(argument: str) -> None:
    """Show the puts, gets and atomics that have not landed, oldest first.
Usage: shmem pending [PE]
With a PE, only those that it made or that will change its memory."""
    pe = str(pe_in(argument)) if argument else None
    lines = [row[2] for row in rows_of("shmemlab_list_pending") if pe in (None, row[0], row[1])]
    print_lines(iter(lines or ["Nothing is in flight."]), "`shmem pending PE` shows fewer.")


class Shmem(gdb.Command):  # type: ignore[misc]
    """Look at the PEs of a job under shmemlab."""


def add_command(name: str, action: Callable[[str], None], completion: int) -> None:
    class Command(gdb.Command):  # type: ignore[misc]
        __doc__ = action.__doc__

        def invoke(self, argument: str, _from_terminal: bool) -> None:
            try:
                action(argument.strip())
            except gdb.error as error:
                raise gdb.GdbError(str(error)) from None

    Command(f"shmem {name}", gdb.COMMAND_STATUS, completion)


class RunningPe(gdb.Function):  # type: ignore[misc]
    """$_pe() is the PE whose code is running."""

    def invoke(self) -> int:
        return word_at("shmemlab_pe_index")


class Coordinate(gdb.Function):  # type: ignore[misc]
    """$_threadIdx() and $_blockIdx() are the running kernel thread's x; with 1 or 2, its y or z."""

    def __init__(self, name: str, words: str) -> None:
        super().__init__(name)
        self.words = words  # An expression for the address of x.

    def invoke(self, axis: Any = 0) -> int:
        return int(evaluate(f"({self.words})[{int(axis)}]"))


class FindingStop:
    """Stops after each report, in the frame of the program's that caused it."""

    def __init__(self) -> None:
        self.breakpoint: Any = None
        gdb.events.new_objfile.connect(lambda _event: self.arm())
        gdb.events.stop.connect(self.on_stop)
        self.arm()

    def arm(self) -> None:
        if self.breakpoint is None and any(each.filename.endswith(LIBRARY) for each in gdb.objfiles()):
            self.breakpoint = gdb.Breakpoint("shmemlab_finding", internal=True)
            self.breakpoint.silent = True

    def on_stop(self, event: Any) -> None:
        if self.breakpoint not in getattr(event, "breakpoints", ()):
            return
        print("Stopped at the finding. `shmem threads` shows where everyone is.")
        if frame := users_frame():
            frame.select()
            gdb.execute("frame")


Shmem("shmem", gdb.COMMAND_STATUS, gdb.COMPLETE_NONE, True)
add_command("pes", list_pes, gdb.COMPLETE_NONE)
add_command("threads", list_threads, gdb.COMPLETE_NONE)
add_command("bt", backtrace, gdb.COMPLETE_NONE)
add_command("on", run_on, gdb.COMPLETE_EXPRESSION)
add_command("break", break_on_pe, gdb.COMPLETE_LOCATION)
add_command("pending", list_pending, gdb.COMPLETE_NONE)
RunningPe("_pe")
# These follow abi::GpuWave: the lanes' indices, the block's, and at byte 48 the running lane.
WAVE = "*(char**)&shmemlab_gpu_wave"
Coordinate("_threadIdx", f"*(unsigned**){WAVE} + 3 * *(unsigned short*)({WAVE} + 48)")
Coordinate("_blockIdx", f"(unsigned*)({WAVE} + 8)")
FindingStop()
# The emulator's own timer.
gdb.execute("handle SIG62 nostop noprint pass", to_string=True)
