import pytest
from conftest import REGISTRY, ROOT
from hypothesis import given
from hypothesis import strategies as st

from mtriage import SetupError
from mtriage.config.document import Document
from mtriage.config.loading import Overrides, load_workflow
from mtriage.engine.chain import Chain

GOOD = """\
folder: out
select:
  name: local
  config:
    source: in
    include: ['*.png']
analyse:
  - name: threshold
    config: {method: otsu}
  - name: yolo
    config:
      confidence: 0.3
  - name: plan-summary
"""


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("analyse:", "analyze:", "line 7: unknown key analyze; did you mean analyse?"),
        ("confidence", "confidance", "line 12: unknown key confidance; did you mean confidence?"),
        ("name: yolo", "name: yollo", "line 10: there is no analyser named yollo; did you mean yolo?"),
        ("name: yolo", "nme: yolo", "line 10: unknown key nme; did you mean name?"),
        ("name: local", "name: ocr", "line 3: ocr is no selector"),
        ("0.3", "high", "line 12: confidence should be a valid number, got 'high'"),
        ("0.3", "30", "line 12: confidence should be less than or equal to 1"),
        ("0.3", ".nan", "line 12: confidence should be a finite number"),
        ("otsu", "otso", "did you mean otsu?"),
        ("source: in", "source: inn", "inn does not exist; did you mean in?"),
        ("    source: in\n", "", "line 4: source is required"),
        ("source: in", "source:", "line 5: source is required"),
        ("folder: out\n", "", "folder is required"),
        ("folder: out\n", "folder: out\nfolder: other\n", "line 2: folder is given twice"),
        ("  name: local", "\tname: local", "line 3: not valid YAML: there is a tab"),
        ("source: in", r'source: "C:\Users\in"', "put a Windows path in single quotes"),
        ("['*.png']", "*.png", "put a pattern that starts with * in quotes"),
        (
            "  - name: yolo\n    config:\n      confidence: 0.3\n",
            "",
            "line 10: plan-summary needs detections",
        ),
        ("confidence: 0.3", "model: in", "is not a model pack"),
        (GOOD, "", "is empty"),
        (GOOD, "- a", "must hold keys"),
        (GOOD, "a: &a [*a]", "past the limit"),
        (GOOD, "a: 1\n? [&a [x, x], &b [*a, *a]]\n: 1", "line 2: not valid YAML: a key must be plain text"),
        pytest.param(GOOD, f"a: &a {'x' * 20_000}\nb: [{'*a,' * 600}]", "10,000,000 characters", id="long"),
        pytest.param(GOOD, "#" * 1_000_001, "larger than the limit", id="huge"),
    ],
)
def test_a_mistake_gives_its_line_and_the_nearest_spelling(project, old, new, message):
    project.config.write_text(GOOD.replace(old, new))
    with pytest.raises(SetupError) as error:
        project.workflow()
    assert message in str(error.value)


def test_a_mistake_exits_with_2_and_writes_nothing(project):
    project.config.write_text(GOOD.replace("confidence", "confidance"))
    status, output = project.command()
    assert (status, len(output.splitlines()), project.out.exists()) == (2, 1, False)


@pytest.mark.parametrize(
    "saved",
    [
        GOOD.encode("utf-8-sig"),
        GOOD.encode("utf-16"),
        GOOD.replace("\n", "\r\n").encode(),
        GOOD.replace("0.3", "'0.3'").encode(),
        GOOD.replace("['*.png']", "'*.png'").encode(),
        GOOD.replace("source: in", "source: ~/in/").encode(),
        GOOD.replace("name: plan-summary", "PlanSummary").encode(),
        GOOD.replace("name: plan-summary", "name: Plan_Summary\n    config:").encode(),
    ],
    ids=range(8),
)
def test_a_config_as_people_save_it_means_the_same(project, monkeypatch, saved):
    monkeypatch.setenv("HOME", str(project.root))
    project.config.write_text(GOOD)
    expected = project.workflow()
    project.config.write_bytes(saved)
    found = project.workflow()
    assert (found.folder, found.selector.options) == (expected.folder, expected.selector.options)
    assert Chain(found.analysers).steps == Chain(expected.analysers).steps


@pytest.mark.parametrize("name", ["2024", "010", "no", "2024-05-01", "1.10"])
def test_a_folder_named_like_another_type_keeps_its_name(project, name):
    (project.root / name).mkdir()
    project.config.write_text(GOOD.replace("source: in", f"source: {name}"))
    assert project.workflow().selector.options.source.name == name


def test_one_step_need_not_be_a_list(project):
    project.configure({"name": "threshold", "config": {"level": 7}})
    assert project.workflow().analysers[0].options.level == 7


def test_paths_on_the_command_line_start_at_the_working_directory(project, monkeypatch):
    project.config.write_text(GOOD)
    (project.source / "2024").mkdir()
    monkeypatch.chdir(project.source)
    overrides = Overrides("2024", ["yolo.confidence=0.01", "local.exclude=*.tif"], {"folder": "here"})
    workflow = load_workflow(Document.read(project.config), overrides, REGISTRY)
    assert (workflow.selector.options.source, workflow.folder) == (
        project.source / "2024",
        project.source / "here",
    )
    assert (workflow.analysers[1].options.confidence, workflow.selector.options.exclude) == (0.01, ["*.tif"])


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("yolo.confidance=1", "--set yolo.confidance=1: unknown key confidance; did you mean confidence?"),
        ("yollo.confidence=1", "no step yollo; did you mean yolo?"),
        ("yolo.confidence", "expected KEY=VALUE"),
    ],
)
def test_a_wrong_setting_is_named(project, setting, message):
    project.config.write_text(GOOD)
    with pytest.raises(SetupError) as error:
        project.workflow(setting)
    assert message in str(error.value)


SCRAPS = [
    "",
    ":",
    "- ",
    "[",
    "{",
    "&a ",
    "*a",
    "~",
    "1",
    "\n",
    "  ",
    "'",
    "? ",
    "!!set ",
    "<<",
    "[1]",
    "{1: 2}",
    "\0",
]


@given(
    st.lists(
        st.tuples(st.integers(0, len(GOOD)), st.integers(0, 12), st.sampled_from(SCRAPS)),
        min_size=1,
        max_size=3,
    )
)
def test_a_mangled_config_loads_or_gives_a_clear_error(edits):
    text = GOOD.replace("source: in", "source: tests")
    for at, length, scrap in edits:
        text = text[:at] + scrap + text[at + length :]
    try:
        assert load_workflow(
            Document("c.yml", text.encode(), ROOT), Overrides(), REGISTRY
        ).folder.is_absolute()
    except SetupError as error:
        assert str(error).startswith("c.yml")
