"""Runs a Python function on the PEs of shmemlab's emulator, from an ordinary test.

docs/python.md describes it.
"""

from ._pe import rank, size
from ._runs import Finding, Job, JobFailed, on_pes, run

__all__ = ["Finding", "Job", "JobFailed", "on_pes", "rank", "run", "size"]
