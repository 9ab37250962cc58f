"""Threads and fork."""

import multiprocessing
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import prim

TIMEOUT_SECONDS = 120


def check_transpose(row_count):
    x = np.arange(row_count * 700, dtype="float32").reshape(row_count, 700).T
    return np.array_equal(prim.concat([x, x], 1), np.concatenate([x, x], 1))


def test_concurrent_calls():
    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(check_transpose, range(1, 600, 7)))


def test_fork_after_use():
    assert check_transpose(1000)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert all(pool.map_async(check_transpose, [1000, 1001]).get(TIMEOUT_SECONDS))


def test_the_gil_is_released():
    """With no forced switches, the observer runs only while a call has released the GIL."""
    x, out = np.ones((2048, 2048), "float32").T, np.empty((2048, 2048), "float32")
    gate, observations = threading.Lock(), []
    interval = sys.getswitchinterval()
    with gate:
        observer = threading.Thread(target=lambda: observations.append(gate.acquire()))
        sys.setswitchinterval(TIMEOUT_SECONDS)
        observer.start()
    try:
        for _ in range(200):
            if observations:
                break
            prim.copy(x, out=out)
        assert observations
    finally:
        sys.setswitchinterval(interval)
        observer.join()


def test_one_thread_starts_none():
    program = """if True:
        import os, numpy, prim
        before = len(os.listdir("/proc/self/task"))
        prim.set_num_threads(1)
        prim.copy(numpy.ones((2048, 2048)).T)
        print(len(os.listdir("/proc/self/task")) - before)"""
    environment = os.environ | {"PRIM_NUM_THREADS": "4"}
    output = subprocess.check_output([sys.executable, "-c", program], env=environment)
    assert int(output) == 0
