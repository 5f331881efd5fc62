"""A PE's side: it loads the call that the test has saved, makes it, and saves the result."""

import importlib
import importlib.util
import os
import pickle
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, Optional

# A script's own module gets this name on a PE, so that its `__main__` block does not run there.
MAIN_ON_PE = "__shmemlab_main__"


class Location(NamedTuple):
    """Where a PE finds the function."""

    search_path: list[str]
    module: str
    file: Optional[str]
    name: str


def rank() -> int:
    """The caller's PE, which is known before the library's init. It is 0 outside a job."""
    return int(os.environ.get("PMI_RANK", "0"))


def size() -> int:
    """The number of PEs. It is 1 outside a job."""
    return int(os.environ.get("PMI_SIZE", "1"))


def load_module(location: Location) -> ModuleType:
    """Loads it from its file, since pytest may have given it a name that no import finds."""
    name = MAIN_ON_PE if location.module == "__main__" else location.module
    package = name.rpartition(".")[0]
    if location.file is None or Path(location.file).with_name("__init__.py").exists() and package:
        return importlib.import_module(name)
    spec = importlib.util.spec_from_file_location(name, location.file)
    if spec is None or spec.loader is None:
        raise ImportError(f"cannot load {location.file}")
    module = importlib.util.module_from_spec(spec)
    sys.modules[name] = sys.modules[location.module] = module
    spec.loader.exec_module(module)
    return module


def main(folder: Path) -> int:
    """The arguments follow the location in the file, since their classes may be in its module."""
    try:
        with (folder / "call").open("rb") as call:
            location: Location = pickle.load(call)
            sys.path[:] = location.search_path
            function: Any = load_module(location)
            for part in location.name.split("."):
                function = getattr(function, part)
            arguments, keywords = pickle.load(call)
        result = getattr(function, "_body_on_pes", function)(*arguments, **keywords)
        (folder / f"result{rank()}").write_bytes(pickle.dumps(result))
    except SystemExit:
        raise
    except BaseException as error:  # pytest's own failures are no Exception.
        frames = error.__traceback__.tb_next if error.__traceback__ else None
        lines = traceback.format_exception(type(error), error, frames)
        print(f"PE {rank()} failed:\n{''.join(lines)}", end="", file=sys.stderr)
        return 1
    return 0
