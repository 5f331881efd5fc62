"""Imports NumPy, and makes rounds of a put and a barrier.

The arguments are an OpenSHMEM library and the number of rounds.
"""

import ctypes
import importlib
import sys

importlib.import_module("numpy")
shmem = ctypes.CDLL(sys.argv[1], ctypes.RTLD_GLOBAL)
shmem.shmem_malloc.restype = ctypes.POINTER(ctypes.c_int)
shmem.shmem_init()
right = (shmem.shmem_my_pe() + 1) % shmem.shmem_n_pes()
inbox = shmem.shmem_malloc(ctypes.sizeof(ctypes.c_int))
for number in range(int(sys.argv[2])):
    shmem.shmem_int_p(inbox, number, right)
    shmem.shmem_barrier_all()
shmem.shmem_finalize()
