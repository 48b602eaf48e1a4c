"""Writes the lists in docs/supported.md from the tables that the compiler reads. Run by `make docs`."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from plait import _core, _names, _stand_ins

PAGE = Path(__file__).parents[1] / "docs" / "supported.md"
STAND_INS = [_names.name_of(routine) for routine in _stand_ins.STAND_INS]
NUMPY_VERSION = ".".join(np.__version__.split(".")[:2])


def spelled(name):
    """A table's name as a user writes it, less `np.`; or nothing for an attribute of a lesser object."""
    name = name.removesuffix(".__getitem__")
    owner, _, member = name.rpartition(".")
    if member.startswith("_"):
        return None
    if owner in ("", "ndarray"):
        return f".{member}"
    if owner in ("Generator", "RandomState"):
        return member
    if owner.startswith("scipy."):
        return "special.<any ufunc>" if member == "*" else name.removeprefix("scipy.")
    return name.removeprefix("numpy.") if owner.startswith(("numpy", "ufunc")) else None


def table(heading, rows):
    lines = [f"| {title} | `{' '.join(names)}` |" for title, names in rows.items() if names]
    return "\n".join([f"| {heading} | Routines |", "|---|---|", *lines])


def compiled(work):
    families = defaultdict(list)
    for title, its_work, names in _core.routine_tables():
        if its_work == work:
            families[title] += filter(None, map(spelled, names))
    if work == "fused":
        families["Calling your function"] = [spelled(name) for name in STAND_INS if name.startswith("numpy.")]
    for names in families.values():
        # A method goes without saying beside its function.
        names[:] = sorted({name for name in names if name[0] != "." or name[1:] not in names}, key=str.lower)
    return table("Family", families)


def is_routine(member):
    return not isinstance(member, type) and (callable(member) or _names.name_of(member) is not None)


def neither():
    known = {name for _, _, names in _core.routine_tables() for name in names}
    known |= {*STAND_INS} | {name.removesuffix(".__getitem__") for name in known}
    rows = {}
    for module in (np, np.linalg, np.fft):
        members = {name: getattr(module, name) for name in sorted(module.__all__, key=str.lower)}
        rows[f"`{module.__name__}`"] = [
            name
            for name, member in members.items()
            if is_routine(member) and _names.name_of(member) not in known
        ]
    rows["`ndarray`"] = [
        name for name in dir(np.ndarray) if name[0] != "_" and not {f".{name}", f"ndarray.{name}"} & known
    ]
    return table(f"In NumPy {NUMPY_VERSION}", rows)


def updated(page, lists):
    """The page with each list between its `<!-- name -->` and the next `<!-- end -->`."""
    for name, text in lists.items():
        start = page.index(f"<!-- {name} -->")
        page = f"{page[:start]}<!-- {name} -->\n\n{text}\n\n{page[page.index('<!-- end -->', start) :]}"
    return page


def current_lists():
    return {"fused": compiled("fused"), "library": compiled("library"), "neither": neither()}


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text(), current_lists()))
