"""On a real Docker engine. `make test` starts one where none answers."""

import io
import os
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from conftest import CHAIN, ROOT, Project, wait_for
from hypothesis import given
from hypothesis import strategies as st
from test_video import film

from mtriage import InputError, SetupError
from mtriage.containers import engine, images, wire
from mtriage.plugins.devices import has_cuda

BASE = os.environ.get("MTRIAGE_TEST_BASE")
BUILD_FLAGS = ["--network", "host", *(["--base-image", BASE] if BASE else [])]


def containers():
    return engine.client().api.containers(all=True, filters={"label": engine.LABEL})


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    try:
        engine.client()
    except SetupError:
        pytest.skip("needs a Docker engine")
    status, output = Project(tmp_path_factory.mktemp("build")).command("build", "config.yml", *BUILD_FLAGS)
    assert status == 0, output
    return images.base_tag(cuda=False)


@pytest.fixture
def project(project, base):
    yield project
    assert containers() == []


def plugin(project, body, **keys):
    """A step in a container, where nothing can be logged."""
    project.configure([{"name": project.plugin("mine", body, logged=False), "runtime": "docker", **keys}])


def test_the_whole_chain_gives_the_same_results_in_containers(project, samples):
    shutil.copy(samples / "withdrawal.png", project.source / "õ.png")
    (project.source / "notes.txt").write_text("notes")
    project.configure(CHAIN, options={"exclude": "*.bak"})
    outputs = []
    for runtime in ("local", "docker"):
        status, output = project.command(
            "run", "config.yml", "--runtime", runtime, "--set", "ocr.tesseract=no"
        )
        assert (status, "1 done" in output) == (0, True), output
        outputs.append(
            [(project.out / name).read_text() for name in ("results.jsonl", "summary.md", "report.html")]
        )
    assert outputs[0] == outputs[1]


def test_sampling_comparing_and_closing_files_cross_into_a_container(project):
    film(project.source / "a.mp4", [np.tri(48, 64, dtype=np.uint8) * 255] * 30)
    project.configure(["Frames", "ImageDedup", "Rank"], "Local", {"aggregate": True}, runtime="docker")
    assert "1 done, 0 reused, 2 skipped" in project.command()[1]
    assert (project.out / "Local/derived/Frames/a.mp4/0003.bmp").exists()
    assert (project.out / "Local/derived/Rank/in/preds.json").read_text() == '{"labels": {}}'


def test_a_container_is_locked_down_and_lives_for_the_run(project):
    body = """
    print("a plugin may print")
    status = dict(line.split(":\\t", 1) for line in open("/proc/self/status"))
    return Findings(files={"copy": element.path.read_bytes()}, data={
        "interfaces": [line.split(":")[0].strip() for line in list(open("/proc/net/route"))[1:]],
        "writable": [str(p) for p in ("/", element.path) if not os.statvfs(p).f_flag & os.ST_RDONLY],
        "capabilities": int(status["CapBnd"], 16),
        "user": os.getuid(),
        "host": os.uname().nodename,
    })
    """
    plugin(project, body)
    pictures = [project.picture(f"{shade}.png", shade) for shade in range(3)]
    assert project.command("run", "config.yml", "--workers", 1)[0] == 0
    first, *others = (result["data"]["mine"] for result in project.results().values())
    assert others == [first] * 2
    assert first.pop("host") != os.uname().nodename
    assert first == {"interfaces": [], "writable": [], "capabilities": 0, "user": os.getuid()}
    assert (project.out / "local/derived/mine/2.png/copy").read_bytes() == pictures[2].read_bytes()


def test_a_killed_starved_or_hung_container_fails_one_element_and_is_replaced(project):
    body = """
    shade = element.image[0, 0]
    if shade == 1: np.ones(10**9, np.uint8)
    if shade == 2: open("/tmp/waiting", "w").close(); time.sleep(600)
    if shade == 3: time.sleep(600)
    if shade == 4: raise Skip("not mine")
    """
    plugin(project, body, memory="300m")
    for shade in range(6):
        project.picture(f"{shade}.png", shade)
    process = project.start("run", "config.yml", "--workers", 1, "--set", "timeout=15")

    def kill_the_waiting_one():
        for found in containers():
            with suppress(Exception):
                container = engine.client().containers.get(found["Id"])
                if container.exec_run("test -e /tmp/waiting").exit_code == 0:
                    container.kill()
                    return True
        return False

    wait_for(kill_the_waiting_one, pause=0.5)
    process.communicate()
    reasons = [result.get("reason", "ok") for result in project.results().values()]
    for reason, cause in zip(
        reasons, ["ok", "out of memory", "was killed", "no answer", "not mine", "ok"], strict=True
    ):
        assert cause in reason


def test_no_container_outlives_a_killed_run(project):
    plugin(project, "open('/tmp/busy', 'w').close()\nsum(range(10**13))")
    project.picture("a.png")
    process = project.start()

    def is_busy():
        with suppress(Exception):
            return (
                engine.client().containers.get(containers()[0]["Id"]).exec_run("test -e /tmp/busy").exit_code
                == 0
            )

    wait_for(is_busy, pause=0.5)
    process.send_signal(signal.SIGKILL)
    process.communicate()
    wait_for(lambda: not containers(), seconds=20)
    assert project.results() == {}


def test_an_inbox_in_a_container_may_archive(project):
    project.configure([], "inbox", {"settle": 0, "archive": "done"}, runtime="docker")
    project.picture("a.png")
    assert project.command()[0] == 0
    assert (list(project.source.iterdir()), (project.root / "done/a.png").exists()) == ([], True)


def test_a_plugin_that_is_only_in_its_image_runs_with_its_own_dependencies(project):
    project.command("new", "analyser", "old-timer")
    source = project.root / "old-timer/mtriage_old_timer.py"
    declared = '    python_packages = ("pluggy==1.5.0",)\n    system_packages = ("jq",)\n    options:'
    found = '{"pluggy": __import__("pluggy").__version__, "jq": __import__("shutil").which("jq")}'
    source.write_text(
        source.read_text().replace("    options:", declared).replace('{"ink": ink.mean()}', found)
    )
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--target", "site", "./old-timer"],
        cwd=project.root,
        check=True,
    )
    project.configure([{"name": "old-timer", "image": "old-timer:test", "config": {"level": 9}}])
    status, output = project.command(
        "build", "config.yml", *BUILD_FLAGS, env=os.environ | {"PYTHONPATH": "site"}
    )
    assert status == 0, output

    project.picture("a.png")
    assert project.command()[0] == 0
    assert project.results()["a.png"]["data"]["old-timer"] == {"pluggy": "1.5.0", "jq": "/usr/bin/jq"}
    for setting, message in (("levle=1", "did you mean level?"), ("level=999", "less than or equal to 255")):
        status, output = project.command("run", "config.yml", "--set", f"old-timer.{setting}")
        assert (status, message in output) == (2, True), output


def test_what_is_missing_gives_one_line_with_the_remedy(project):
    project.picture("a.png")
    nowhere = os.environ | {"DOCKER_HOST": f"unix://{project.root}/none"}
    cases = [({"runtime": "docker"}, nowhere, "start Docker"), ({"image": "absent:1"}, None, "mtriage build")]
    if not has_cuda():
        cases.append(
            ({"image": images.base_tag(cuda=False), "gpus": "all"}, None, "NVIDIA Container Toolkit")
        )
    for keys, environment, remedy in cases:
        project.configure([{"name": "yolo", **keys}])
        status, output = project.command(env=environment)
        assert (status, remedy in output, output.count("\n")) == (2, True, 1), output


def test_the_image_runs_the_whole_command_line(base):
    assert b"31 symbols" in engine.client().containers.run(base, "doctor", remove=True, network_mode="none")


def test_the_tutorial(project):
    """In an environment of its own that sees ours, so that `pip install` leaves nothing behind."""
    environment = project.root / "environment"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    (site,) = environment.glob("lib/*/site-packages")
    (site / "ours.pth").write_text(f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})")
    tools = [
        f'{tool}() {{ {environment}/bin/python -m {tool} "$@"; }}' for tool in ("mtriage", "pip", "pytest")
    ]
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    script = "\n".join(tools + blocks).replace(
        "build config.yml", " ".join(["build config.yml", *BUILD_FLAGS])
    )
    subprocess.run(["bash", "-e", "-c", script], cwd=project.source, check=True)
    project.out = Path(project.source, "results")
    assert 0 < project.results()["attack.png"]["data"]["ink-meter"]["ink"] < 0.2


@given(st.lists(st.tuples(st.integers(0, 70), st.binary(max_size=4)), max_size=3))
def test_a_mangled_message_is_read_or_refused(edits):
    data = b"".join(wire.encode(wire.Message(body={"files": ["a"]}), [b"content"]))
    for at, scrap in edits:
        data = data[:at] + scrap + data[at + 1 :]
    stream = io.BytesIO(data)

    def read(size):
        if len(block := stream.read(size)) < size:
            raise EOFError
        return block

    with suppress(InputError, EOFError):
        message, blocks = wire.decode(read)
        assert [len(block) for block in blocks] == message.sizes
