"""On real Dask schedulers and workers, on loopback."""

import os
import pickle
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from conftest import CHAIN, wait_for
from distributed import LocalCluster
from PIL import Image

from mtriage import SetupError
from mtriage.engine.chain import Chain, Step
from mtriage.engine.cluster import Outpost, Recipe, packed
from mtriage.engine.run import Run, Settings
from mtriage.engine.tasks import Task
from mtriage.plugins.element import Place


@contextmanager
def started(**options):
    with LocalCluster(
        host="127.0.0.1", dashboard_address="127.0.0.1:0", threads_per_worker=1, **options
    ) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def cluster():
    with started(n_workers=2) as cluster:
        yield cluster


def test_a_cluster_gives_the_same_results(project, cluster, samples):
    shutil.copy(samples / "withdrawal.png", project.source)
    project.configure(CHAIN)
    project.run()
    expected = project.results()
    status, output = project.command("run", "config.yml", "--force", "--cluster", cluster.scheduler_address)
    assert (status, "1 done" in output) == (0, True), output
    assert project.results() == expected


def test_losing_a_worker_loses_nothing_and_a_crash_fails_one_element(project, cluster):
    body = "time.sleep(0.3)\nif element.image[0, 0] == 19: os._exit(3)"
    project.configure([project.plugin("slow", body)], cluster=cluster.scheduler_address)
    for shade in range(20):
        project.picture(f"{shade:02}.png", shade)
    process = project.start()
    wait_for(lambda: len(project.calls("slow")) >= 4)
    victim = next(iter(cluster.workers.values())).pid
    os.kill(victim, signal.SIGKILL)
    output, _ = process.communicate(timeout=200)
    assert "19 done, 0 reused, 0 skipped, 1 failed" in output
    assert "exit status 3" in project.results()["19.png"]["reason"]


def test_a_run_that_has_lost_its_last_worker_says_so_and_keeps_what_is_done(project, monkeypatch):
    monkeypatch.setattr("mtriage.engine.cluster.COUNT_SECONDS", 0.1)
    monkeypatch.setattr("mtriage.engine.cluster.DESERTED_SECONDS", 1)
    body = "while element.image[0, 0] and not (HERE / 'go').exists(): time.sleep(0.05)"
    for shade in range(2):
        project.picture(f"{shade}.png", shade)
    with started(n_workers=1) as cluster:

        def dismiss(tally):
            if tally.counts["done"]:
                cluster.scale(0)

        project.configure([project.plugin("held", body)], cluster=cluster.scheduler_address)
        with (
            pytest.raises(SetupError, match="lost its last worker"),
            Run(project.workflow(), Settings()).opened() as run,
        ):
            run.once(dismiss)
    (project.root / "go").touch()
    assert project.run() == {"reused": 1, "done": 1}


def test_no_path_is_sent_as_a_class_that_only_this_system_has(project):
    task = Task(0, Place("a", "a", project.source / "a.png"), "", (), [], {})
    recipe = Recipe("run", [Step("mine", b"", options={"model": project.root})], 60)
    assert pickle.loads(packed(recipe, task)) == (recipe, task)
    assert b"PosixPath" not in packed(recipe, task)


def test_files_are_sent_to_a_worker_that_cannot_see_them(project):
    """The worker has a mount namespace of its own, in which the project's folder is empty."""
    body = "return Findings(data={'shade': element.image[0, 0], 'path': str(element.path)})"
    project.configure([project.plugin("shade", body, logged=False)])
    pages = [Image.new("L", (30, 20), shade) for shade in range(3)]
    pages[0].save(project.source / "book.tif", save_all=True, append_images=pages[1:])
    with started(n_workers=0) as cluster:
        script = 'mount -t tmpfs none "$0" && exec "$1" -m distributed.cli.dask_worker "$2" $3'
        flags = "--nthreads 1 --no-nanny --no-dashboard --host 127.0.0.1"
        command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, project.root, sys.executable]
        worker = subprocess.Popen([*command, cluster.scheduler_address, flags], cwd="/")
        try:
            wait_for(lambda: cluster.scheduler.workers)
            status, output = project.command("run", "config.yml", "--cluster", cluster.scheduler_address)
        finally:
            worker.terminate()
            worker.wait()
    assert status == 0, output
    found = [result["data"]["shade"] for result in project.results().values()]
    assert [one["shade"] for one in found] == [0, 1, 2]
    assert not any(Path(one["path"]).exists() for one in found)


def test_gpu_steps_go_only_to_gpu_workers(project, cluster):
    project.configure(["yolo"], gpu=True, cluster=cluster.scheduler_address)
    project.picture("a.png")
    status, output = project.command()
    assert (status, "--resources GPU=1" in output) == (2, True)
    with started(n_workers=1, resources={"GPU": 1}, env={"CUDA_VISIBLE_DEVICES": ""}) as claimed:
        status, output = project.command("run", "config.yml", "--cluster", claimed.scheduler_address)
    assert (status, "no CUDA device" in output) == (2, True)


def test_a_worker_with_other_software_is_refused(project):
    project.configure(
        [project.plugin("mine", "pass", extra="def fingerprint(self): return str(os.getpid())")]
    )
    chain, picture = Chain(project.workflow().analysers), project.picture("a.png")
    outpost = Outpost(Recipe("run", chain.steps, 60))
    outcome = outpost.run(Task(0, Place("a", "a", picture), "", chain.route(0), [], {}), picture.read_bytes())
    outpost.rest()
    assert outcome.fatal and "other code, weights or programs" in outcome.failure


def test_tls(project):
    from distributed import Security

    pem = {name: str(project.root / f"{name}.pem") for name in ("cert", "key")}
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test", "-days", "1"]
    subprocess.run([*request, "-out", pem["cert"], "-keyout", pem["key"]], check=True, capture_output=True)
    files = {
        f"tls_{role}_{name}": path for role in ("client", "scheduler", "worker") for name, path in pem.items()
    }
    project.picture("a.png")
    with started(
        n_workers=1, security=Security(require_encryption=True, tls_ca_file=pem["cert"], **files)
    ) as cluster:
        project.configure(["threshold"], cluster=cluster.scheduler_address)
        status, output = project.command()
        assert (status, "no Dask scheduler answers" in output) == (2, True), output
        project.configure(
            ["threshold"], cluster=cluster.scheduler_address, tls={"ca_file": "cert.pem", **pem}
        )
        assert project.command()[0] == 0
