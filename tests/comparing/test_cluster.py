import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import histree
from histree.comparing import cluster as dask_runs

distributed = pytest.importorskip("distributed")

# The first run on the cluster to reach its 30th step kills its worker, which is its parent process.
WORLD = """
import os, random, signal
class Fragile:
    actions = ["a", "b"]
    steps = 0
    def step(self, action):
        self.steps += 1
        if self.steps == 30 and "IS_WORKER" in os.environ:
            try:
                os.mkdir("killed")
                os.kill(os.getppid(), signal.SIGKILL)
            except FileExistsError:
                pass
        return random.random() < (0.9 if action == "a" else 0.2)
"""


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    """A scheduler and two worker processes on loopback."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    environment = os.environ | {"IS_WORKER": "1", "PYTHONPATH": str(Path(histree.__file__).parents[1])}
    local = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with distributed.LocalCluster(n_workers=0, scheduler_kwargs={"dashboard": False}, **local) as scheduler:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address]
        command += [
            "--host=127.0.0.1",
            "--nthreads=2",
            "--no-nanny",
            "--no-dashboard",
            "--dashboard-address=127.0.0.1:0",
        ]
        workers = [subprocess.Popen(command, env=environment) for _ in range(2)]
        try:
            scheduler.wait_for_workers(2, timeout=120)
            yield scheduler.scheduler_address, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
            sys.modules.pop("fragile", None)


def test_a_cluster_that_loses_a_worker_gives_the_results_of_one_process(cluster):
    address, workers = cluster
    Path("fragile.py").write_text(WORLD)
    settings = {"worlds": ["maze", "py:fragile:Fragile"], "policies": "curious", "seeds": 3, "steps": 60}
    assert histree.compare(**settings, scheduler=address) == histree.compare(**settings, workers=1)
    assert {worker.poll() for worker in workers} == {None, -9}


def test_an_address_with_no_scheduler_is_explained(monkeypatch):
    monkeypatch.setattr(dask_runs, "CONNECT_SECONDS", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(histree.InputError, match="No Dask scheduler"):
            histree.compare("constant", scheduler=f"tcp://127.0.0.1:{unused.getsockname()[1]}")


def test_a_cluster_with_no_workers_left_says_so_and_gives_up(cluster):
    address, workers = cluster

    def kill_all(done):
        for worker in workers if done else ():
            worker.kill()

    with pytest.warns(UserWarning, match="has no workers"), pytest.raises(histree.EnvironmentFailure, match="for 1 s"):
        histree.compare("maze", seeds=50, steps=2000, scheduler=address, timeout=1, progress=kill_all)
