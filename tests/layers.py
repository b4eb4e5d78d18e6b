"""Checks what the source's files include, and which of them name a back end.

layers.py SOURCE_DIR
"""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Each layer may use those before it.
LAYERS = ["support", "dsl", "runtime", "tuner", "workloads", "python"]

# A folder, and the start of the paths that it may not include.
FORBIDDEN = [
    ("dsl/", "support/files."),
    ("tuner/search/", "runtime/"),
]

# Everything else goes by a back end's traits. `embed` writes CUDA binaries and nothing else.
MAY_NAME_A_BACK_END = (
    "dsl/emit/dialect.cpp",
    "dsl/hardware/",
    "dsl/include/",
    "runtime/cuda/",
    "runtime/devices/device.cpp",
    "runtime/include/",
    "runtime/opencl/",
    "tuner/cli/commands/embed.cpp",
)

# The architecture is part of the name of a device's file.
MAY_TEST_NVIDIA = ("dsl/hardware/", "runtime/opencl/", "runtime/store/tuned_file.cpp")

Sources = dict[str, str]


def read_sources(root: Path) -> Sources:
    return {
        str(path.relative_to(root)): path.read_text(encoding="utf-8")
        for layer in LAYERS
        for path in sorted((root / layer).rglob("*"))
        if path.suffix in (".cpp", ".hpp", ".def")
    }


def layer_of(path: str) -> str:
    return path.split("/")[0]


def is_installed(path: str) -> bool:
    return path.split("/")[1] == "include"


def folder_of(path: str) -> str:
    """A layer's installed headers count as one folder, since their paths are promised."""
    return layer_of(path) + "/include" if is_installed(path) else path.rpartition("/")[0]


def objection(path: str, target: str) -> str | None:
    own, other = layer_of(path), layer_of(target)
    if LAYERS.index(other) > LAYERS.index(own):
        return "a later layer"
    if is_installed(path) and not is_installed(target):
        return "a header that is not installed"
    if own in ("workloads", "python") and other not in (own, "support"):
        if not is_installed(target) or "/detail/" in target:
            return "a header that is not public"
        if other == "tuner" and own == "workloads" and path != "workloads/main.cpp":
            return "the tuner"
    if any(path.startswith(a) and target.startswith(b) for a, b in FORBIDDEN):
        return "what its folder must not know"
    return None


def faults(sources: Sources) -> Iterator[str]:
    by_spelling = {path.partition("/include/")[2] or path: path for path in sources}
    folders: graphlib.TopologicalSorter[str] = graphlib.TopologicalSorter()
    for path, text in sources.items():
        for bracket, name in re.findall(r'^\s*#\s*include\s*([<"])([^>"]+)', text, re.MULTILINE):
            target = by_spelling.get(name)
            if target is None:
                if bracket == '"' and not name.endswith(".inc"):
                    yield f"{path} includes {name}, which is not spelled from the root"
            elif reason := objection(path, target):
                yield f"{path} includes {name}: {reason}"
            elif folder_of(path) != folder_of(target):
                folders.add(folder_of(path), folder_of(target))
        if re.search(r"Backend::(cuda|opencl)", text) and not path.startswith(MAY_NAME_A_BACK_END):
            yield f"{path} names a back end; give BackendTraits or Platform what it needs"
        if re.search(r"architecture ([<>]=?|==) \d", text) and not path.startswith(MAY_TEST_NVIDIA):
            yield f"{path} tests an architecture; give DeviceInfo::Features what it needs"
    try:
        folders.prepare()
    except graphlib.CycleError as error:
        yield "these folders include each other: " + ", ".join(error.args[1])


def missed_faults(sources: Sources) -> Iterator[str]:
    """Plants a fault of each kind, and yields those that are not found."""
    for path, line, expected in [
        ("dsl/ir/new.cpp", '#include "runtime/store/paths.hpp"', "a later layer"),
        ("support/new.cpp", "#include <hone/dsl.hpp>", "a later layer"),
        ("dsl/include/hone/new.hpp", '#include "support/text.hpp"', "not installed"),
        ("workloads/prp/new.cpp", '#include "runtime/store/paths.hpp"', "not public"),
        ("workloads/prp/new.cpp", '#include "hone/detail/binder.hpp"', "not public"),
        ("workloads/prp/new.cpp", '#include "hone/tuner.hpp"', "the tuner"),
        ("python/native/new.cpp", '#include "tuner/tuning/job.hpp"', "not public"),
        ("dsl/ir/new.cpp", '#include "support/files.hpp"', "must not know"),
        ("dsl/ir/new.cpp", '#include "../emit/emit.hpp"', "not spelled from the root"),
        ("tuner/journal/new.cpp", '#include "tuner/tuning/job.hpp"', "include each other"),
        ("runtime/store/new.cpp", '#include "runtime/launch/lookup.hpp"', "include each other"),
        ("tuner/worker/new.cpp", "if (backend != Backend::cuda)", "names a back end"),
        ("workloads/prp/new.cpp", "if (device.architecture > 0)", "tests an architecture"),
    ]:
        if not any(expected in fault for fault in faults(sources | {path: line})):
            yield f"the check misses {line} in {path}"


def main() -> None:
    sources = read_sources(Path(sys.argv[1]))
    if found := list(faults(sources)) or list(missed_faults(sources)):
        sys.exit("\n".join(found))
    print(f"{len(sources)} files keep to their layers")


if __name__ == "__main__":
    main()
