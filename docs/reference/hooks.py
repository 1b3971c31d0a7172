"""An MkDocs hook that turns `<!-- reference: MODULE -->` into an entry for each public name there."""

import importlib
import inspect
import json
import re

MARK = re.compile(r"<!-- reference: ([\w.]+) -->")


def public_objects(module_name: str) -> dict[str, object]:
    """The functions and classes that a package exports, or that a plain module defines, by full name."""
    module = importlib.import_module(module_name)
    defined_here = [
        name
        for name, value in vars(module).items()
        if not name.startswith("_") and getattr(value, "__module__", None) == module_name
    ]
    objects = {name: getattr(module, name) for name in getattr(module, "__all__", defined_here)}
    return {
        f"{module_name}.{name}": value
        for name, value in sorted(objects.items())
        if inspect.isclass(value) or inspect.isfunction(inspect.unwrap(value))
    }


def entry(name: str, value: object) -> str:
    """The mkdocstrings directive for an object, under the name by which users import it."""
    home = f"{value.__module__}.{value.__qualname__}"
    options = {"heading": name, "toc_label": name, "show_root_full_path": False}
    return f"::: {home}\n    options: {json.dumps(options)}\n"


def on_page_markdown(markdown: str, **_context: object) -> str:
    def entries(mark: re.Match[str]) -> str:
        return "\n".join(entry(name, value) for name, value in public_objects(mark[1]).items())

    return MARK.sub(entries, markdown)
