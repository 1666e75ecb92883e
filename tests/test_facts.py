"""Facts about files, from a path pattern and from a CSV."""

import csv
import io
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mtriage_selectors.local import Local

from mtriage import SetupError, testing
from mtriage.cli.browsing import show_matches
from mtriage.engine.run import Run, Settings
from mtriage.plugins.patterns import matched
from mtriage.plugins.tables import Table

BY_FOLDER = "{exercise}/{author}.*"
TABLE = "file,author,unit\nex3/17.png,Jüri Mägi,2nd\n"
FACTS = {"author": "Jüri Mägi", "unit": "2nd"}


def provenance(project):
    return {name: result.get("provenance") for name, result in project.results().items()}


def notes(project):
    with Run(project.workflow(), Settings(debug=True)).opened() as run:
        run.once(lambda tally: None)
        return run.notes


@pytest.mark.parametrize(
    ("pattern", "source", "facts"),
    [
        (BY_FOLDER, "ex3/17.png", {"exercise": "ex3", "author": "17"}),
        (BY_FOLDER, "ex 3/J. Tamm.PDF", {"exercise": "ex 3", "author": "J. Tamm"}),
        (BY_FOLDER, "ex3/redo/17.png", None),
        (BY_FOLDER, "17.png", None),
        ("{Exercise}\\{author}", "ex3/17.png", {"exercise": "ex3", "author": "17"}),
        ("**/{author}.png", "a/b/Ju\u0308ri.PNG", {"author": "Jüri"}),
        ("**/{author}.png", "17.png", {"author": "17"}),
        ("{exercise}/**/*", "ex3/a/b.png", {"exercise": "ex3"}),
        ("{exercise}_{author}.*", "ex3_anna_tamm.png", {"exercise": "ex3", "author": "anna_tamm"}),
        ("[scan] ({day})?*.png", "[scan] (2) b.png", {"day": "2"}),
        ("{day}/{day}-{author}.*", "1/2-a.png", None),
    ],
)
def test_a_pattern_takes_fields_from_the_whole_path(pattern, source, facts):
    assert matched([pattern], source) == facts


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("{a/*", "brace"),
        ("{a}{b}.*", "told apart"),
        ("*.png", "names no fact"),
        ("{a.b}", "no name for a fact"),
    ],
)
def test_a_bad_pattern_is_refused_with_its_line(project, pattern, cause):
    project.configure([], options={"facts_pattern": pattern})
    with pytest.raises(SetupError, match=rf"config.yml, line \d+: .*{cause}"):
        project.workflow()


def test_a_pattern_needs_quotes_in_a_config_and_none_on_the_command_line(project):
    project.picture("ex3/17.png")
    project.run(f"local.facts_pattern={BY_FOLDER}")
    assert provenance(project) == {"ex3/17.png": {"exercise": "ex3", "author": "17"}}
    project.config.write_text(
        project.config.read_text().replace("source:", f"facts_pattern: {BY_FOLDER}\n    source:")
    )
    with pytest.raises(SetupError, match="in quotes"):
        project.workflow()


@pytest.mark.parametrize(
    "content",
    [
        TABLE.encode(),
        TABLE.encode("utf-8-sig"),
        TABLE.replace("\n", "\r").encode(),
        TABLE.replace(",", ";").replace("\n", "\r\n").encode("cp1252"),
        TABLE.replace(",", "\t").encode("utf-16"),
        f"sep=;\n{TABLE.replace(',', ';')}".encode(),
        f'"Spring course, 2024",,\nSaved,today,\n,,\n{TABLE},,\n\n'.encode(),
        ',Unit , File Name,AUTHOR,\n,2nd , ".\\EX3\\17.PNG",Jüri Mägi\n'.encode(),
        (TABLE + TABLE).encode(),
        TABLE.replace(" ", "\N{NO-BREAK SPACE}").replace("2nd", "2nd\0").encode(),
        *(
            TABLE.replace("ex3/17.png", name).encode()
            for name in ("17.png", "17", "017", "17.0", "ex3/17", "in/ex3/17.png")
        ),
        (TABLE + "17.png,Someone Else,1st\n").encode(),
    ],
)
def test_a_csv_is_read_however_it_was_saved(project, content):
    project.picture("ex3/17.png")
    (project.root / "facts.csv").write_bytes(content)
    (file,) = testing.select(Local, source=project.source, facts_csv=project.root / "facts.csv")
    assert file.provenance == FACTS


@given(
    st.lists(st.text("aäЖ文 ,;\t|\"'\n=0", min_size=1).map(str.strip).filter(bool), min_size=1, max_size=4),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_text_survives_a_csv(tmp_path_factory, values, delimiter, encoding):
    facts, text = {f"fact_{at}": value for at, value in enumerate(values)}, io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([[*facts, "file"], [*values, "a.png"]])
    (path := tmp_path_factory.getbasetemp() / "any.csv").write_bytes(text.getvalue().encode(encoding))
    assert Table(path, set()).row_for(path.with_name("a.png"), {}).facts == facts


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "needs a row of headings"),
        ("scan,author\na.png,x\n", "one named file"),
        ("file,author\na.png,Tamm, Anna\n", "line 2: Anna has no heading"),
        ('file,author\na.png,"Anna\nb.png,Peeter\n', "line 2: a quotation mark is not closed"),
        ("file,author\na.png,Anna\n\nA.PNG,Peeter\n", "line 4: a.png has other facts on line 2"),
    ],
)
def test_an_ambiguous_csv_is_refused_before_anything_is_read(project, text, cause):
    (project.root / "facts.csv").write_text(text)
    project.configure([], options={"facts_csv": "facts.csv"})
    with pytest.raises(SetupError, match=f"facts.csv.*{cause}"):
        project.workflow()


def test_a_roster_joins_on_the_patterns_fields_and_what_is_left_over_is_named(project):
    for name in ("ex3/007.png", "ex4/7.png", "ex4/8.png", "loose.png"):
        project.picture(name)
    (project.source / "roster.csv").write_text("Author,Name,Name\n7,Anna,Tamm\n9,Peeter\n,Total\n")
    project.configure([], options={"facts_pattern": BY_FOLDER, "facts_csv": "in/roster.csv"})
    assert sorted(notes(project)) == [
        "`facts_pattern` does not fit: loose.png",
        "roster.csv has no row for: ex4/8.png, loose.png",
        "roster.csv has rows that fit no file: 9 (line 3)",
        "roster.csv, line 4 is not used: it has no author",
    ]
    assert provenance(project) == {
        "ex3/007.png": {"exercise": "ex3", "author": "007", "name": "Anna", "name_2": "Tamm"},
        "ex4/7.png": {"exercise": "ex4", "author": "7", "name": "Anna", "name_2": "Tamm"},
        "ex4/8.png": {"exercise": "ex4", "author": "8"},
        "loose.png": None,
    }


def test_facts_reach_analysers_search_the_csv_and_the_report(project, capsys):
    for name in ("ex3/17.png", "ex4/17.png"):
        project.picture(name)
    (project.root / "facts.csv").write_text("exercise,terrain\nex3,marsh\nex4,forest\n")
    echo = project.plugin("echo", "return Findings(data={'seen': element.provenance['terrain']})")
    project.configure([echo], options={"facts_pattern": BY_FOLDER, "facts_csv": "facts.csv"})
    project.run()
    assert [one["data"]["echo"]["seen"] for one in project.results().values()] == ["marsh", "forest"]
    show_matches(project.out, "terrain:forest", as_json=False)
    assert set(re.findall(r"ex\d/17.png", capsys.readouterr().out)) == {"ex4/17.png"}
    assert project.command("export", "out", "--format", "csv", "--output", "all.csv")[0] == 0
    rows = csv.DictReader((project.root / "all.csv").read_text("utf-8-sig").splitlines())
    assert [row["provenance.exercise"] for row in rows] == ["ex3", "ex4"]
    assert "marsh" in (project.out / "report.html").read_text()


def test_captured_orders_the_results_if_it_is_an_iso_time(project):
    for name in "abc":
        project.picture(f"{name}.png")
    (project.root / "facts.csv").write_text("file,captured\na,2024-02-01 09:00\nb,2024-01-31\nc,01/02/2024\n")
    project.configure([], options={"facts_csv": "facts.csv"})
    assert [note.endswith("is left out for: c.png") for note in notes(project)] == [True]
    assert list(provenance(project).items()) == [
        ("c.png", None),
        ("b.png", {"captured": "2024-01-31T00:00:00"}),
        ("a.png", {"captured": "2024-02-01T09:00:00"}),
    ]


def test_an_edit_reaches_files_that_have_left_an_inbox_and_nothing_is_analysed_again(project):
    project.picture("a.png")
    (table := project.source / "facts.csv").write_text("file,author,unit\na.png,Ana,2nd\n")
    options = {"facts_csv": "in/facts.csv", "archive": "done", "settle": 0}
    project.configure([project.plugin("look", "pass")], "inbox", options)
    project.run()
    assert list(project.source.iterdir()) == [table]
    table.write_text("file,author,unit\na.png,Anna,\n")
    assert (project.run(), provenance(project)) == ({"reused": 1}, {"a.png": {"author": "Anna"}})


def test_a_watch_follows_edits_of_the_csv(project):
    project.picture("a.png")
    (table := project.root / "facts.csv").write_text("file,author\na.png,Ana\n")
    project.configure([], options={"facts_csv": "facts.csv"})
    workflow = project.workflow()
    workflow.selector.watching = True
    with Run(workflow, Settings(debug=True)).opened() as run:
        assert [bool(run.once(lambda tally: None)) for _ in range(2)] == [True, False]
        table.write_text("file,author\na.png,Anna\n")
        run.once(lambda tally: None)
    assert provenance(project) == {"a.png": {"author": "Anna"}}
