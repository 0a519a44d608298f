"""Writing a new plugin package."""

import re
from pathlib import Path
from string import Template

from duckrabbit.explainers import installed
from duckrabbit.explainers.catalogue import REGISTRY
from duckrabbit.support.errors import UserError

_TEMPLATES = Path(__file__).with_name("template")
_FILES = {
    "pyproject.toml": "project.txt",
    "README.md": "readme.txt",
    "src/$module/__init__.py": "plugin.txt",
    "tests/test_conformance.py": "test.txt",
}


def scaffold(name: str, parent: Path) -> Path:
    """Make the folder `name` under `parent`, and return the file that holds the method."""
    if not re.fullmatch(r"[A-Za-z]([-_]?[A-Za-z0-9]){0,40}", name):
        raise UserError(
            f"{name!r} cannot name a plugin. Use up to 40 letters and digits, joined by single "
            "hyphens if wanted, and start with a letter: my-method."
        )
    if name in REGISTRY or name in installed.entry_points():
        raise UserError(f"There already is an explainer named {name!r}. Choose another name.")
    folder = parent / name
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise UserError(f"{folder} is in use. Choose another name, or move it away.")
    # With a prefix, so that a method called shap or random hides no library.
    values = {"name": name, "module": f"duckrabbit_{name.lower().replace('-', '_')}"}
    for place, template in _FILES.items():
        path = folder / Template(place).substitute(values)
        path.parent.mkdir(parents=True, exist_ok=True)
        text = Template((_TEMPLATES / template).read_text("utf-8")).substitute(values)
        path.write_text(text, "utf-8")
    return folder / "src" / values["module"] / "__init__.py"
