"""Holds the manual of the plugin API and the Python API true."""

import inspect
import json
import re

import manual
import pytest
from conftest import ROOT

import mtriage
from mtriage.cli.browsing import show_matches

LISTED = [cls for classes in manual.SECTIONS.values() for cls in classes]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def test_the_page_of_classes_is_current():
    assert (ROOT / "docs/classes.md").read_text() == manual.manual(), "run `make reference`"


def test_it_has_every_public_class_and_explains_every_field():
    public = filter(inspect.isclass, (getattr(mtriage, name) for name in mtriage.__all__))
    with_members = {cls for cls in public if not issubclass(cls, Exception) and cls is not mtriage.Options}
    assert with_members <= set(LISTED)
    assert [(cls.__name__, row[0]) for cls in LISTED for row in manual.members(cls) if not row[3]] == []
    assert {row[0] for row in manual.members(mtriage.Detection)} >= set(mtriage.Detection.model_fields)


def test_the_example_of_marks_gives_what_the_manual_shows(project, capsys):
    imports, *classes = blocks("plugins.md", "python")[0].split("\n\n\n")
    for name, source in zip(("birds.py", "nesting.py"), classes, strict=True):
        (project.root / name).write_text(f"{imports}\n{source}")
    project.configure(["birds.py", "nesting.py"])
    project.picture("shore.png", size=(60, 60))
    (result,) = mtriage.run(project.config, debug=True)
    assert result["marks"][0] == json.loads(blocks("plugins.md", "json")[0])
    assert result["summary"] == [{"text": "A gull is at its nest.", "marks": ["b1", "n1"]}]
    show_matches(project.out, "adult gull", as_json=False)
    assert "shore.png" in capsys.readouterr().out


@pytest.mark.filterwarnings("error::UserWarning")
def test_the_examples_of_the_python_api_run(samples, tmp_path, monkeypatch, capsys):
    (tmp_path / "samples").symlink_to(samples)
    (tmp_path / "config.yml").write_text("{folder: out, select: {name: local, config: {source: samples}}}")
    monkeypatch.chdir(tmp_path)
    exec("".join(blocks("python.md", "python")), names := {})
    assert names["task"]["label"] in capsys.readouterr().out
    assert names["quick"]["summary"] and names["tasks_only"]["detections"]
    assert names["results"].counts["done"] == len(list(samples.iterdir()))
