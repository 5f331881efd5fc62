"""Scenarios for Python as a PE. The arguments are a scenario, and python_module.hip's library."""

import ctypes
import random
import subprocess
import sys
import threading
import time

lib = ctypes.CDLL(sys.argv[2])
lib.shmem_calloc.restype = ctypes.POINTER(ctypes.c_int)


def start():
    lib.shmem_init()
    return lib.shmem_my_pe(), lib.shmem_n_pes(), lib.shmem_calloc(4, 4)


def ring():
    import numpy

    me, pes, inbox = start()
    numpy.set_printoptions(precision=me + 1)
    for _ in range(5):
        turn = lib.shmem_int_atomic_fetch_inc(inbox, 0)
        print(me, turn, hash("text"), random.random(), time.time(), flush=True)
    lib.shmem_barrier_all()
    assert numpy.get_printoptions()["precision"] == me + 1
    assert lib.count_call() == 11 and ctypes.c_int.in_dll(lib, "calls").value == 1
    values = numpy.full(64, me, dtype=numpy.float32)
    assert lib.double_on_gpu(ctypes.c_void_p(values.ctypes.data), 64) == 0
    assert (values == 2 * me).all()
    assert ctypes.CDLL("libamdhip64.so").hipDeviceSynchronize() == 0
    lib.shmem_finalize()


def threads_and_children():
    me, _, _ = start()
    counts = []
    workers = [threading.Thread(target=lambda: counts.append(lib.count_call())) for _ in range(2)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert sorted(counts) == [11, 21]
    importer = threading.Thread(target=__import__, args=["asyncio"])
    importer.start()
    importer.join(timeout=30)
    assert not importer.is_alive()
    child = [sys.executable, "-c", "import os, time; print(os.environ['PMI_RANK'], time.time() > 1.75e9)"]
    assert subprocess.run(child, capture_output=True, text=True, timeout=30).stdout == f"{me} True\n"
    lib.shmem_finalize()


def spin():
    me, _, flag = start()
    if me == 0:
        while flag[0] == 0:
            pass
    else:
        time.sleep(0.001)
        lib.put(flag, 1, 0)
    lib.shmem_finalize()


def sleepers():
    me, _, _ = start()
    if me == 1:
        sys.exit(3)
    while True:
        time.sleep(0.01)


def send(inbox, value):
    lib.put(inbox, value, 0)  # @send


def race():
    me, _, inbox = start()
    if me == 0:
        send(inbox, 1)  # @first
    else:
        send(inbox, 2)  # @second
    lib.shmem_finalize()


def kernel_race():
    _, _, inbox = start()
    lib.race_in_kernel(inbox)  # @launch
    lib.shmem_finalize()


def deadlock():
    me, _, _ = start()
    if me == 0:
        lib.shmem_barrier_all()  # @barrier
    else:
        threading.Event().wait()  # @event


def misuse():
    _, pes, inbox = start()
    lib.put(inbox, 1, pes)  # @misuse


def crash():
    lib.crash(None)  # @null


def outside():
    print(lib.count_call(), flush=True)
    other = threading.Thread(target=lambda: print(lib.count_call(), flush=True))
    other.start()
    other.join()
    lib.shmem_init()


globals()[sys.argv[1]]()
