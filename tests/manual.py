"""Generates docs/classes.md from the source of the public classes. `make reference` runs it."""

import ast
import inspect
import textwrap
from itertools import pairwise

import mtriage
from mtriage import testing
from mtriage.model.results import PlacementRecord, SentenceRecord
from mtriage.plugins.base import Plugin

SECTIONS = {
    "Plugins": [Plugin, mtriage.Analyser, mtriage.Selector, mtriage.FolderSelector, mtriage.FolderOptions],
    "What a selector gives": [mtriage.SourceFile, mtriage.Sampling],
    "What an analyser gets and gives": [
        *(mtriage.Element, mtriage.Findings, mtriage.Detection, mtriage.Sentence, mtriage.Placement),
        *(mtriage.Batch, mtriage.Overview),
    ],
    "What an analyser declares": [mtriage.LabelSet, mtriage.Kind, mtriage.Label, mtriage.Attribute],
    "What a run gives": [mtriage.Result, SentenceRecord, PlacementRecord, mtriage.Results, testing.Trial],
}
FOR_THE_FRAMEWORK = {"model_config", "record", "contents", "used", "writer", "mapper", "results", "omissions"}
FOR_THE_FRAMEWORK |= {"may_be_missed"}
"""Members that are no part of the API, on any class but Trial."""
ONLY_FIELDS = mtriage.LabelSet, mtriage.Kind, mtriage.Attribute
WRAPPERS = "Annotated", "ClassVar", "Required", "NotRequired"


def prose(docstring):
    return " ".join((docstring or "").split())


def type_of(node):
    """An annotation without the wrappers that say nothing of the value."""
    while isinstance(node, ast.Subscript) and ast.unparse(node.value) in WRAPPERS:
        node = node.slice.elts[0] if isinstance(node.slice, ast.Tuple) else node.slice
    if isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Tuple):
        return f"{ast.unparse(node.value)}[{type_of(node.slice)}]"
    if isinstance(node, ast.BinOp):
        return f"{type_of(node.left)} | {type_of(node.right)}"
    return ast.unparse(node) if node else ""


def default_of(node):
    if not (isinstance(node, ast.Call) and ast.unparse(node.func).lower() == "field"):
        return ast.unparse(node) if node else ""
    factories = [f"{ast.unparse(given.value)}()" for given in node.keywords if given.arg == "default_factory"]
    return next(iter([*map(ast.unparse, node.args), *factories]), "")


def fields(body, are_on_self=False):
    """A name, type, default and meaning for each assignment. Its meaning is the string that follows it."""
    for node, after in pairwise([*body, None]):
        if isinstance(node, ast.AnnAssign | ast.Assign):
            annotation = getattr(node, "annotation", None)
            target = node.target if annotation else node.targets[0]
            meaning = prose(after.value.value) if isinstance(after, ast.Expr) else ""
            for one in getattr(target, "elts", [target]):
                name = ast.unparse(one).removeprefix("self.")
                yield name, type_of(annotation), "" if are_on_self else default_of(node.value), meaning


def members(cls):
    """Rows for the fields, then the properties and the methods, that the class itself defines."""
    body = ast.parse(textwrap.dedent(inspect.getsource(cls))).body[0].body
    rows = list(fields(body))
    for node in body:
        if not isinstance(node, ast.FunctionDef) or cls in ONLY_FIELDS:
            continue
        decorators, meaning = " ".join(map(ast.unparse, node.decorator_list)), prose(ast.get_docstring(node))
        is_inherited = any(hasattr(base, node.name) for base in cls.__bases__)
        if node.name == "__init__":
            rows += [row for row in fields(node.body, True) if row[0] not in cls.__annotations__]
        elif "property" in decorators and not is_inherited:
            rows.append((node.name, type_of(node.returns), "", meaning))
        elif meaning and "validator" not in decorators and not is_inherited:
            arguments = ", ".join(argument.arg for argument in node.args.args[1:])
            rows.append((f"{node.name}({arguments})", type_of(node.returns), "", meaning))
    hidden = () if cls is testing.Trial else FOR_THE_FRAMEWORK
    return [row for row in rows if row[0][0] != "_" and row[0].partition("(")[0] not in hidden]


def manual():
    lines = ["# Public classes", "", "Generated from the code by `make reference`. [Plugins](plugins.md) and"]
    lines += ["[From Python](python.md) show them in use. For a method, the type is what it returns."]
    for section, classes in SECTIONS.items():
        lines += ["", f"## {section}"]
        for cls in classes:
            bases = [base.__name__ for base in cls.__bases__ if any(base in one for one in SECTIONS.values())]
            inherited = "".join(f" It also has all that [{base}](#{base.lower()}) has." for base in bases)
            lines += ["", f"### {cls.__name__}", "", prose(cls.__doc__) + inherited, ""]
            lines += ["| Member | Type | Default | Meaning |", "|---|---|---|---|"]
            for *code, meaning in members(cls):
                cells = [*(text and f"`{text}`" for text in code), meaning]
                lines.append("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(manual(), end="")
