"""Tests of the package `shmemlab`, which pytest runs as it would a user's."""

import os
import sys

import pytest
import shmemlab
from shmemlab import Job, JobFailed, on_pes, run


def place(offset, *, scale):
    return (shmemlab.rank() + offset) * scale, shmemlab.size()


def fail_on_last():
    assert shmemlab.rank() != 1, "the last one"


def read_own_pipe():
    os.read(os.pipe()[0], 1)


def test_results_come_by_rank():
    assert run(Job(pes=3, seeds=1), place, 1, scale=10) == [(10, 3), (20, 3), (30, 3)]


@pytest.mark.parametrize("word", ["naïve"])
@on_pes(Job(seeds=1))
def test_a_body_gets_parameters_and_fixtures(word, tmp_path):
    assert word == "naïve" and tmp_path.is_dir() and shmemlab.size() == 2


def test_a_failure_names_its_seed_and_pe_and_can_be_repeated():
    with pytest.raises(JobFailed, match=r"(?s)with seed 1.*PE 1 failed.*the last one") as failure:
        run(Job(), fail_on_last)
    assert os.waitstatus_to_exitcode(os.system(str(failure.value).splitlines()[-1])) == 1


def test_only_the_expected_finding_passes():
    run(Job(expect="deadlock", saying="python_package.py"), read_own_pipe)
    with pytest.raises(JobFailed, match="where a deadlock saying 'FIFO' was expected"):
        run(Job(expect="deadlock", saying="FIFO"), read_own_pipe)
    with pytest.raises(JobFailed, match="expected a race, but the job of 2 PEs passed"):
        run(Job(expect="race", seeds=1), place, 0, scale=1)


def test_what_cannot_run_is_refused():
    with pytest.raises(TypeError, match="top level"):
        run(Job(), lambda: None)
    with pytest.raises(TypeError, match="cannot be sent"):
        run(Job(), place, sys.stdout)
    with pytest.raises(ValueError, match="expect is 'races'"):
        Job(expect="races")
    with pytest.raises(JobFailed, match="before its function had returned"):
        run(Job(), leave)


def leave():
    sys.exit(0)
