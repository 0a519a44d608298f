import inspect
import re
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

import nbformat
import pytest
import timm
import torch
import toys
from markdown_it import MarkdownIt
from nbclient import NotebookClient

import duckrabbit

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(DOCS.glob("*.md"))]


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text("utf-8"))


def examples(name):
    return [token.content for token in tokens(DOCS / f"{name}.md") if token.info == "python"]


def anchors(page):
    """As GitHub makes them from the headings."""
    parsed, seen = tokens(page), Counter()
    for opening, heading in pairwise(parsed):
        if opening.type == "heading_open":
            words = "".join(part.content for part in heading.children).lower()
            anchor = re.sub(r"[^\w -]", "", words).replace(" ", "-")
            yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
            seen[anchor] += 1


def links(page):
    """Each relative link or picture, as the file and the anchor that it names."""
    for part in (part for token in tokens(page) for part in token.children or ()):
        address = urlsplit(part.attrs.get("href") or part.attrs.get("src") or "")
        if not address.scheme and (address.path or address.fragment):
            file = page.parent / unquote(address.path) if address.path else page
            yield file.resolve(), unquote(address.fragment)


def broken(page):
    return [
        f"{file.name}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    assert broken(page) == []


def test_a_broken_link_is_found(tmp_path):
    (page := tmp_path / "a.md").write_text(
        "# The `run_all` command?\n\n```sh\n# comment\n[code](code.md)\n```\n\n"
        "[a](a.md#the-run_all-command) [b](#comment) ![c](c.png) [d](https://example.org/d)"
    )
    assert broken(page) == ["a.md#comment", "c.png#"]


def test_every_page_that_the_code_names_exists():
    files = [file for folder in ("src", "perf") for file in (ROOT / folder).rglob("*.py")]
    named = {page for f in files for page in re.findall(r"docs/([\w-]+\.md)", f.read_text("utf-8"))}
    assert named and named - {page.name for page in PAGES} == set()


def test_every_page_and_picture_is_linked_to():
    linked = {file for page in PAGES for file, _ in links(page) if file != page.resolve()}
    assert {file.resolve() for file in DOCS.rglob("*.*")} - linked == set()


@pytest.mark.parametrize("name", duckrabbit.__all__)
def test_the_reference_has_every_public_name_with_its_parameters(name):
    text = (DOCS / "api.md").read_text("utf-8")
    sections = dict(re.findall(r"(?ms)^### `(\w+)`\n(.*?)(?=^##|\Z)", text))
    assert name in sections
    thing = getattr(duckrabbit, name)
    if inspect.ismodule(thing):
        parts = set(thing.__all__) - set(duckrabbit.__all__)
    elif name in ("Result", "TaskResults"):
        parts = {*vars(thing), *thing.__annotations__} - {"stored"}
    elif name == "Explainer" or name.endswith("Error"):
        parts = set()
    else:
        parts = set(inspect.signature(thing).parameters)
    described = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", sections[name]))))
    assert {part for part in parts if not part.startswith("_")} <= described


def test_the_references_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": __name__}
    for code in examples("api"):
        exec(code, names)
        printed = capsys.readouterr().out
        for quoted in re.findall(r"print\(.*\)  # (.*)", code):
            assert all(words.strip() in printed for words in quoted.split("...")), printed


@pytest.mark.parametrize(
    "code",
    [
        pytest.param(code, id=page)
        for page in ("models", "running", "results", "metrics")
        for code in examples(page)
        if "result = " in code
    ],
)
def test_the_guides_examples_run(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(code, names)
    assert names["result"].complete


def test_the_example_plugins_run(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    (file := tmp_path / "example.py").write_text("\n".join(examples("plugins")))
    suite = toys.write_squares(tmp_path, 2, training=9)
    fitted = duckrabbit.evaluate(f"{file}:MeanImage", suite, toys.Colours())
    assert fitted.complete and fitted.record.fits[0].images == 9
    ours = duckrabbit.evaluate(f"{file}:explain,absolute=true,name=Ours", suite, toys.Colours())
    assert ours.complete and ours.record.explainer.name == "Ours"

    attention = duckrabbit.get_explainer(f"{file}:last_attention")
    images, targets = torch.rand(1, 3, 32, 32), torch.tensor([0])
    small = {"img_size": 32, "patch_size": 8, "embed_dim": 16, "depth": 1, "num_heads": 2}
    network = timm.models.VisionTransformer(num_classes=3, **small)
    settings = {"classes": toys.COLOURS, "input_size": 32, "raw_pixels": True}
    transformer = duckrabbit.load_model(network, suite, **settings)
    assert attention(transformer, images, targets).shape == (1, 4, 4)
    with pytest.raises(duckrabbit.NotApplicableError):
        attention(duckrabbit.load_model(toys.Colours(), suite), images, targets)


def test_the_notebook_runs_and_shows_a_moving_bar_a_picture_and_a_place(tmp_path):
    notebook = nbformat.read(ROOT / "examples" / "quickstart.ipynb", as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in cells)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in cells for output in cell.outputs]
    printed = "".join(output.get("text", "") for output in outputs)
    assert re.search(r"\rOurs[^\r\n]* 0/16[^\n]*\rOurs[^\r\n]* 16/16", printed), printed
    table = "".join(output.text for output in cells[-2].outputs)
    assert "Ours" in table and "gradcam" in table
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 1
    assert "gradcam" in cells[-1].outputs[0].data["text/plain"]
