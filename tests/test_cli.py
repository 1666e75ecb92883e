import os
import pty
import shutil
import subprocess
import sys
from contextlib import suppress

import pytest
from conftest import REGISTRY, ROOT, Project, labels
from test_video import film

from mtriage.cli.listing import option_rows, purpose
from mtriage.media.decode import read_picture
from mtriage.plugins.registry import kind_of
from mtriage.synth.samples import SAMPLES

# test_text.py and test_web.py run the other two.
READY = [path for path in sorted(ROOT.glob("configs/*.yml")) if path.stem not in ("phrases", "url")]


def output_and_modules(*arguments):
    script = (
        "import sys, mtriage\nfrom mtriage.__main__ import main\ntry: main()\nfinally: print(*sys.modules)"
    )
    return subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True).stdout


def test_import_and_help_load_no_heavy_library():
    output = output_and_modules("--help")
    assert "evaluate" in output
    assert not {"numpy", "cv2", "PIL", "pydantic", "onnxruntime", "torch", "yaml"} & set(output.split())


def test_a_search_loads_no_numeric_library(archive):
    output = output_and_modules("search", archive.out, "guard")
    assert "2 found" in output
    assert not {"numpy", "cv2"} & set(output.split())


def test_the_wheel_runs_outside_the_checkout_without_torch(tmp_path):
    source = shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "build", "demo", "*.egg-info")
    )
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    subprocess.run([tmp_path / "env/bin/pip", "install", "--quiet", "--no-compile", source], check=True)
    shutil.rmtree(source)
    assert not list(tmp_path.glob("env/lib/*/site-packages/torch"))
    project = Project(tmp_path / "elsewhere")
    project.config.unlink()
    project.program, project.out = [tmp_path / "env/bin/mtriage"], project.root / "results"
    assert project.command("init")[0] == 0
    status, output = project.command()
    assert (status, "3 done, 0 reused, 0 skipped, 0 failed" in output, "report.html" in output) == (
        0,
        True,
        True,
    )
    # How well the weights read is tested elsewhere. Any working pack finds some of what was drawn.
    for name, sample in SAMPLES.items():
        assert set(labels(project.results()[name])) & {task.label for task in sample.tasks}
    installed = next(tmp_path.glob("env/lib/*/site-packages"))
    data = (path for path in (ROOT / "mtriage").rglob("*.*") if path.suffix not in (".py", ".pyc", ".ts"))
    assert [path for path in data if not (installed / path.relative_to(ROOT)).exists()] == []
    assert project.command("compare", "results", "path:png")[0] == 0
    assert project.command("init")[0] == 2
    (project.root / "recipe.yml").write_text("{output: pack, minutes: 1}")
    assert "pip install 'mtriage[train]'" in project.command("train", "recipe.yml")[1]
    assert project.command("doctor")[0] == 0


@pytest.mark.parametrize("config", READY, ids=lambda path: path.name)
def test_every_ready_config_runs(project, samples, config):
    shutil.copy(samples / "withdrawal.png", project.source)
    if config.stem == "video":
        film(project.source / "clip.mp4", [read_picture(samples / "withdrawal.png")] * 3)
    assert project.command("run", config, "--source", "in", "--folder", "out")[0] == 0
    (result,) = project.results().values()
    assert result["detections"] and result["summary"]


def test_plugins_lists_and_explains(project):
    assert "plan-summary" in project.command("plugins")[1]
    assert "confidence" in project.command("plugins", "YOLO")[1]
    status, output = project.command("plugins", "yollo")
    assert (status, "did you mean yolo?" in output) == (2, True)


def test_a_terminal_gets_a_progress_bar_with_rate_and_time_left(project):
    project.configure([project.plugin("slow", "time.sleep(0.4)")])
    for shade in range(10):
        project.picture(f"{shade}.png", shade)
    ours, theirs = pty.openpty()
    process = project.start(stderr=theirs, env=os.environ | {"TERM": "xterm"})
    os.close(theirs)
    shown = b""
    with suppress(OSError):
        while chunk := os.read(ours, 4096):
            shown += chunk
    process.communicate()
    assert b" of 10, " in shown and b"/s, 00:00:" in shown and b"\x1b[" in shown


def reference():
    lines = ["# Plugins and their options", "", "Generated from the code by `make reference`."]
    for plugin in sorted(REGISTRY.plugins, key=lambda plugin: (kind_of(plugin) == "analyser", plugin.name)):
        lines += ["", f"## {plugin.name} ({kind_of(plugin)})", "", purpose(plugin)]
        if rows := option_rows(plugin):
            lines += ["", "| Option | Default | Meaning |", "|---|---|---|"]
            lines += [f"| `{name}` | {default} | {meaning} |" for name, default, meaning in rows]
    return "\n".join(lines) + "\n"


def test_the_reference_is_current():
    assert (ROOT / "docs/reference.md").read_text() == reference(), "run `make reference`"
