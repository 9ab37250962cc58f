import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from running import assert_same

from benchmarks.plugin import sessions
from benchmarks.plugin.models import noise, parse

MODEL = parse("""(float[n, m] a, float[k, m] b) => (float[m, l] y) {
    joined = Concat<axis=0>(a, b)
    y = Transpose(joined) }""")


def check(session, rows, columns):
    a, b = noise(rows, columns), noise(3, columns)
    assert_same(session.run(None, {"a": a, "b": b}), [np.vstack([a, b]).T])


def open_session(threads, fuse):
    session = sessions.create(MODEL, plugin=True, threads=threads, fuse=fuse, claim_all="1")
    assert sessions.list_claimed(session) == ["Concat", "Transpose"]
    return session


@pytest.mark.parametrize("fuse", "01")
@pytest.mark.parametrize("threads", [1, 2, 5])
def test_large_moves_start_no_thread_beyond_the_pool(threads, fuse):
    session = open_session(threads, fuse)
    before = set(os.listdir("/proc/self/task"))
    check(session, 1500, 1001)
    assert set(os.listdir("/proc/self/task")) <= before


@pytest.mark.parametrize("fuse", "01")
@pytest.mark.parametrize("threads", [1, 3])
def test_concurrent_runs_of_one_session(threads, fuse):
    session = open_session(threads, fuse)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda i: check(session, 1 + 37 * i % 900, 50 + i), range(400)))
