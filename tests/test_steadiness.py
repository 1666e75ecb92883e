"""Random kills, and random input to what we parse ourselves."""

from contextlib import suppress

import pytest
import yaml
from conftest import REGISTRY, ROOT
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.soak import soak
from mtriage import SetupError
from mtriage.archive.query import Query, Subject
from mtriage.config.document import Document
from mtriage.config.loading import Overrides, load_workflow
from mtriage.config.schema import Config, StepConfig
from mtriage.datasets.yolo import read_split
from mtriage.plugins.registry import kind_of, options_of

ODD = ["", " ", "~", "~nobody/x", ".", "x.py", "*", "\0", "1/0", "a" * 300, "a/b", "\ud800", "[", "all"]
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.dates() | st.sampled_from(ODD)
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(SCALARS, inner, max_size=2),
    max_leaves=3,
)
PLUGINS = sorted(REGISTRY.plugins, key=lambda plugin: plugin.name)


def loads_or_is_refused(text, folder, *settings):
    try:
        load_workflow(Document("c.yml", text, folder), Overrides(settings=settings), REGISTRY)
    except SetupError as error:
        assert str(error).startswith(("c.yml", "--set", "a GPU", "there is no", "--gpu"))


def test_a_run_killed_at_random_moments_ends_as_an_undisturbed_one(tmp_path):
    ends, differing = soak(tmp_path, kills=5, seed=1)
    assert (ends > 0, differing) == (True, [])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzz")
    (folder / "samples/images").mkdir(parents=True)
    return folder


@settings(max_examples=600)
@given(st.data())
def test_any_value_at_any_key_of_a_config_is_taken_or_refused(folder, data):
    plugin = data.draw(st.sampled_from(PLUGINS))
    step = {"name": plugin.name, "config": {}}
    config = {
        "folder": "out",
        "select": {"name": "local", "config": {"source": "samples"}},
        "analyse": ["yolo"],
    }
    config |= {"select": step} if kind_of(plugin) == "selector" else {"analyse": ["yolo", step]}
    containers = {"image", "memory", "gpus", "gpu"}  # These would ask for an engine or a device.
    places = [(step["config"], key) for key in (*options_of(plugin).model_fields, "dev")] * 3
    places += [(step, key) for key in StepConfig.model_fields] + [
        (config, key) for key in Config.model_fields
    ]
    for holder, key in data.draw(
        st.lists(st.sampled_from([p for p in places if p[1] not in containers]), max_size=2)
    ):
        holder[key] = data.draw(VALUES)
    loads_or_is_refused(yaml.safe_dump(config, sort_keys=False).encode(), folder)


@settings(max_examples=300)
@given(
    st.lists(
        st.tuples(
            st.integers(0, 700),
            st.integers(0, 3),
            st.sampled_from([b"", b"\xff", *b": - { [ ' ! & * ? | <<: !!set !!int".split(), b"\n", b"\t"]),
        ),
        max_size=3,
    )
)
def test_a_mistyped_config_is_taken_or_refused(folder, edits):
    lines = (ROOT / "mtriage/cli/config.yml").read_bytes().splitlines()
    text = b"\n".join(line.partition(b"#")[0].rstrip() for line in lines)
    for at, length, new in edits:
        text = text[: at % len(text)] + new + text[at % len(text) + length :]
    loads_or_is_refused(text, folder)


@settings(max_examples=300)
@given(
    st.lists(
        st.sampled_from([*'()",“', "and", "or", "not", "guard", "path:", " ", "x"]) | st.text(max_size=2)
    )
)
def test_a_query_is_answered_or_refused_and_its_negation_is_the_opposite(words):
    text, subject = " ".join(words), Subject("day/x.png", {"guard": 0.5})
    with suppress(SetupError):
        matched = Query(text, ["guard"]).test(subject) is not None
        assert (Query(f"not ( {text} )", ["guard"]).test(subject) is None) == matched


@settings(max_examples=200)
@given(st.dictionaries(st.sampled_from(["path", "val", "names", "nc"]), VALUES | st.just("samples/images")))
def test_a_data_yaml_with_no_images_is_refused_whatever_it_holds(folder, description):
    (folder / "data.yaml").write_text(
        yaml.safe_dump({"val": "samples/images", "names": ["a"]} | description, sort_keys=False)
    )
    with pytest.raises(SetupError):
        read_split(folder / "data.yaml", "val")
