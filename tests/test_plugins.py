import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest

import mtriage
from mtriage.cli.listing import list_options
from mtriage.pack.pack import SHIPPED
from mtriage.plugins.devices import has_cuda
from mtriage.testing import analyse


def install(project, name, source):
    """A package as pip leaves it. Returns an environment in which it is installed."""
    site = project.root / "site"
    info = site / f"{name}-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Name: {name}\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[mtriage]\n{name} = {name}\n")
    (site / f"{name}.py").write_text(source)
    return os.environ | {"PYTHONPATH": str(site)}


def test_a_broken_plugin_is_named_and_stops_no_other(project):
    environment = install(project, "wreck", "import no_such_library")
    project.picture("a.png")
    status, output = project.command(env=environment)
    assert (status, "the plugin wreck of wreck 1.0 is broken: ModuleNotFoundError" in output) == (0, True)
    project.configure(["wreck"])
    status, output = project.command(env=environment)
    assert (status, "no_such_library" in output) == (2, True)


def test_a_name_clash_is_refused(project):
    source = """
import mtriage
class Mine(mtriage.Analyser):
    name = "Threshold"
    def analyse(self, element): pass
@mtriage.hookimpl
def register_plugins(): return [Mine]
"""
    project.configure(["threshold"])
    status, output = project.command(env=install(project, "rival", source))
    assert (status, "both have a plugin named threshold" in output, "rival 1.0" in output) == (2, True, True)


@pytest.mark.parametrize("kind", ["analyser", "selector"])
def test_a_new_plugin_installs_passes_its_test_and_runs_with_no_options(project, kind):
    assert project.command("new", kind, "my-own")[0] == 0
    assert len((project.root / "my-own/mtriage_my_own.py").read_text().splitlines()) < 32
    run = {"cwd": project.root, "check": True, "env": os.environ | {"PYTHONPATH": str(project.root / "site")}}
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", "--target", "site", "./my-own"], **run)
    subprocess.run([sys.executable, "-m", "pytest", "my-own"], **run)
    project.picture("a.png")
    project.configure(["my-own"])
    if kind == "selector":
        project.config = project.source / "config.yml"
        project.config.write_text("{folder: ../out, select: my-own, analyse: threshold}")
    assert project.command("run", project.config, env=run["env"])[0] == 0
    assert project.results()["a.png"]["status"] == "ok"
    assert project.command("new", kind, "my-own")[0] == 2


def test_plugins_explains_a_python_file(project, capsys):
    list_options(str(project.root / project.plugin("mine", "pass")))
    assert re.search(r"mine \(analyser\).*level +0", capsys.readouterr().out, re.DOTALL)
    (project.root / "empty.py").touch()
    for name, cause in {"mien.py": "did you mean mine.py", "empty.py": "one Selector or Analyser"}.items():
        with pytest.raises(mtriage.SetupError, match=cause):
            list_options(str(project.root / name))


class Inverse(mtriage.Analyser):
    name = "inverse"

    def analyse(self, element):
        return mtriage.Findings(files={"corner": bytes([255 - element.image[0, 0]])}, data={"nan": np.nan})


def test_testing_runs_a_plugin_after_other_steps():
    result = analyse(Inverse, np.full((9, 9), 200, np.uint8), after=["threshold"])
    assert (result["files"], result["data"], result["device"]) == (
        {"corner": b"\0"},
        {"inverse": {"nan": None}},
        "cpu",
    )


def test_a_gpu_that_is_asked_for_is_used_or_is_an_error(project):
    project.configure(["yolo"])
    project.picture("a.png")
    status, output = project.command(
        "run", "config.yml", "--gpu", env=os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    )
    assert (status, "no CUDA device" in output, project.results()) == (2, True, {})


@pytest.mark.gpu
@pytest.mark.skipif(not has_cuda(), reason="needs a CUDA device")
def test_cuda_agrees_with_the_cpu(project, samples):
    """CUDA runs the networks in floating point, so the CPU is given no 8-bit copies."""
    shutil.copytree(SHIPPED, project.root / "pack", ignore=shutil.ignore_patterns("*.int8.onnx"))
    yolo = {"name": "yolo", "config": {"model": "pack"}}
    project.configure(["threshold", yolo, "ocr"], options={"source": str(samples)})
    readings = []
    for flags in ([], ["--gpu"]):
        assert project.command("run", "config.yml", *flags)[0] == 0
        readings.append(project.results().values())
    for cpu, cuda in zip(*readings, strict=True):
        assert (cpu["device"], cuda["device"]) == ("cpu", "cuda")
        for one, other in zip(cpu["detections"], cuda["detections"], strict=True):
            assert other["label"] == one["label"]
            assert other["score"] == pytest.approx(one["score"], abs=0.01)
            assert other["box"] == pytest.approx(one["box"], abs=2)
