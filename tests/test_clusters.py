"""Jitted functions on a real Dask cluster of two worker processes."""

import os
from pathlib import Path
from unittest import mock

import dask
import dask.array as da
import numpy as np
import pytest
from dask.base import tokenize
from distributed import Client, LocalCluster

import plait
from commands import run_python
from harness import define

IMAGE = np.random.default_rng(0).random((240, 240))


@pytest.fixture(scope="module")
def client():
    plait.get_num_threads()  # Settles the number here.
    # Dask sets its workers' variables in this process too, where they must not stay.
    with mock.patch.dict(os.environ):
        for name in ("PLAIT_NUM_THREADS", "OMP_NUM_THREADS"):
            os.environ.pop(name, None)
        cluster = LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
        )
        with cluster, Client(cluster) as client:
            yield client


def versions_on_workers(client, jitted):
    """How many times each worker has compiled it."""
    return list(client.run(lambda each: plait._core.statistics(each)["versions"], jitted).values())


@plait.jit(strict=True)
def importable(block):
    return np.sqrt(block) * 2 + 1


def test_map_blocks_by_name(client):
    result = da.from_array(IMAGE, chunks=40).map_blocks(importable).compute()
    assert np.array_equal(result, importable.__wrapped__(IMAGE))
    assert max(versions_on_workers(client, importable)) == 1


def test_map_overlap_by_value_with_a_break(client):
    blur = define("""
        def sides(x):
            return x[:-2, 1:-1] + x[2:, 1:-1] + x[1:-1, :-2] + x[1:-1, 2:]

        def blur(x):
            out = x.copy()
            print(end="")
            out[1:-1, 1:-1] = sides(x) / 4
            return out
    """)
    jitted = plait.jit(blur)
    result = da.from_array(IMAGE, chunks=80).map_overlap(jitted, depth=1, boundary="none").compute()
    assert np.array_equal(result, blur(IMAGE))
    # Without the source, a function with a break would run whole in the interpreter.
    reports = client.run(lambda each: plait.explain(each, np.ones((50, 50))).to_dict(), jitted).values()
    assert [([each["line"] for each in report["breaks"]], bool(report["kernels"])) for report in reports] == [
        ([7], True)
    ] * 2


def test_each_worker_compiles_once_for_many_tasks_and_closures(client):
    make = define("def make(k): return lambda x: (x * k).max()")
    workers = list(client.nthreads())
    futures = [
        client.submit(plait.jit(make(float(k)), strict=True), IMAGE[0], workers=workers[k % 2])
        for k in range(20)
    ]
    assert client.gather(futures) == [(IMAGE[0] * k).max() for k in range(20)]
    assert versions_on_workers(client, plait.jit(make(0.0), strict=True)) == [1, 1]
    assert len({*client.run(os.getpid).values(), os.getpid()}) == 3


def test_a_changed_global_is_not_taken_for_the_same_task(client):
    jitted = plait.jit(define("def f(x): return x * SCALE", SCALE=2.0))
    with dask.config.set({"tokenize.ensure-deterministic": True}):
        assert tokenize(jitted) == tokenize(jitted)
    before = client.submit(jitted, 1.0)
    jitted.__wrapped__.__globals__["SCALE"] = 3.0
    assert client.gather([before, client.submit(jitted, 1.0)]) == [2.0, 3.0]


def test_errors_come_back(client):
    with pytest.raises(IndexError):
        client.submit(plait.jit(lambda x: x[500]), IMAGE).result()
    with pytest.raises(plait.UnsupportedError, match="print"):
        client.submit(plait.jit(lambda x: print(x), strict=True), 1).result()


def test_the_example():
    run = run_python(Path(__file__).parents[1] / "examples" / "dask_cluster.py")
    assert (run.returncode, run.stdout) == (0, "the same as NumPy: True\n"), run.stderr
    assert "FallbackWarning" not in run.stderr
