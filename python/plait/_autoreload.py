"""IPython's ``%autoreload`` gives old functions their new code, and would pass over jitted ones."""

import sys

from plait import _core


def teach_ipython() -> None:
    """A reload jits the new function before it updates the old, so it is enough to call this from `jit`."""
    rules = getattr(sys.modules.get("IPython.extensions.autoreload"), "UPDATE_RULES", None)
    if rules is not None and (_are_jitted, _update) not in rules:
        rules.append((_are_jitted, _update))


def _are_jitted(old: object, new: object) -> bool:
    return all(_core.without_jit(each) is not each for each in (old, new))


def _update(old: object, new: object) -> None:
    sys.modules["IPython.extensions.autoreload"].update_function(
        _core.without_jit(old), _core.without_jit(new)
    )
