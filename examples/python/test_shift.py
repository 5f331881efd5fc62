"""Tests of the module in shift.hip. CMakeLists.txt says how to run them."""

import numpy as np
import pytest
import shift
from shmemlab import Job, on_pes, run


def rotate(rounds, wait_for_readers=True):
    """Passes an array round the ring, and returns the last one that this PE has received."""
    shift.init()
    right = (shift.my_pe() + 1) % shift.n_pes()
    mailbox = shift.Mailbox(100)
    values = np.full(100, shift.my_pe(), dtype=np.float32)
    for _ in range(rounds):
        mailbox.send_to(values, right)
        shift.barrier()
        values = mailbox.receive()
        if wait_for_readers:
            shift.barrier()
    mailbox.close()
    shift.finalize()
    return values


def test_one_round_brings_the_left_neighbours_array():
    received = run(Job(pes=3, seeds=1), rotate, 1)
    assert [values[0] for values in received] == [2, 0, 1]


@pytest.mark.parametrize("pes", [2, 4])
def test_no_round_races(pes):
    run(Job(pes=pes, seeds=1, check=True), rotate, 3)


@on_pes(Job(pes=2, expect="race", saying="test_shift.py"))
def test_a_fast_sender_overwrites_what_is_being_read():
    rotate(2, wait_for_readers=False)
