"""Makes each side import the project from its own checkout.

Python runs this file as it starts. An editable install leads to the user's working tree, and an
ordinary one to a single copy, so both sides would otherwise time the same code.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec, spec_from_file_location
from types import ModuleType

CHECKOUT = os.path.realpath(os.environ["FLOPGATE_CHECKOUT"])
WORKING_TREE = os.path.realpath(os.environ["FLOPGATE_WORKING_TREE"])
ROOTS = [os.path.join(CHECKOUT, folder) for folder in ("", "src", "python", "lib")]


def is_below(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder + os.sep)


def is_installed(path: str) -> bool:
    return "site-packages" in path or "dist-packages" in path


def is_shared(path: str) -> bool:
    """Whether both sides would find this very file, other than in Python's own library."""
    is_library = is_below(path, os.path.dirname(os.path.realpath(os.__file__)))
    return not is_below(path, os.path.dirname(CHECKOUT)) and (is_installed(path) or not is_library)


def moved(path: str) -> str:
    """The checkout's counterpart of a path in the working tree; any other path as it is."""
    real = os.path.realpath(path)
    if not is_below(real, WORKING_TREE) or not is_shared(real) or is_installed(real):
        return path
    return os.path.normpath(os.path.join(CHECKOUT, os.path.relpath(real, WORKING_TREE)))


def is_a_copy(own: ModuleSpec, found: ModuleSpec) -> bool:
    """Whether two modules of one name are the same project's: half of either's files agree."""
    if not own.submodule_search_locations or not found.submodule_search_locations:
        return not own.submodule_search_locations and not found.submodule_search_locations
    ours, theirs = (
        {name for name in os.listdir(os.path.dirname(str(spec.origin))) if name[:2] != "__"}
        for spec in (own, found)
    )
    return 2 * len(ours & theirs) >= min(len(ours), len(theirs))


def in_checkout(name: str) -> ModuleSpec | None:
    """The checkout's own module of this name, unless a package around it has decided already."""
    parent = name.rpartition(".")[0]
    if getattr(sys.modules.get(parent), "__file__", None):
        return None
    own = PathFinder.find_spec(name, [os.path.join(root, *parent.split(".")) for root in ROOTS])
    return own if own is not None and own.origin is not None else None


def own_spec(name: str, found: ModuleSpec) -> ModuleSpec:
    if not found.has_location or found.origin is None:
        places = list(found.submodule_search_locations or [])
        if places != [moved(place) for place in places]:
            found.submodule_search_locations = [moved(place) for place in places]
        return found
    origin = moved(found.origin)
    if origin != found.origin:
        spec = spec_from_file_location(name, origin) if os.path.exists(origin) else None
        if spec is None:
            raise ModuleNotFoundError(
                f"{name} is only in your working tree, at {found.origin}, and not in this commit;"
                " if it is built, build it under [build]",
                name=name,
            )
        return spec
    own = in_checkout(name)
    if own is None or not is_shared(os.path.realpath(found.origin)):
        return found
    return own if is_a_copy(own, found) else found


class OwnCheckout:
    """Asks the other finders, and corrects their answer."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            found = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if found is not None:
                return own_spec(name, found)
        return in_checkout(name)


def run_the_users_own() -> None:
    here = os.path.dirname(__file__)
    spec = PathFinder.find_spec("sitecustomize", [path for path in sys.path if path != here])
    if spec is not None and spec.loader is not None:
        spec.loader.exec_module(module_from_spec(spec))


sys.path[:] = [moved(path) for path in sys.path]
sys.meta_path.insert(0, OwnCheckout())
if "FLOPGATE_SIGN" in os.environ:
    open(os.environ["FLOPGATE_SIGN"], "w").close()
if "FLOPGATE_STACKS" in os.environ:
    __import__("flopgate_stacks")
run_the_users_own()
