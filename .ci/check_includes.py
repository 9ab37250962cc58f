"""Checks the structure of the sources.

Each directory includes only the layers below it, C++ stays in the shims, and the library has no
cycle of includes, nor of calls between files.
"""

import graphlib
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

# A file belongs to the longest directory here that holds it. It may include from that directory,
# from the public headers, and from the directories listed.
CPU_BASE = ["src/common", "src/cpu"]
CPU_LAYERS = [f"src/cpu/{name}" for name in ("isa", "kernels", "runtime", "planner", "threading")]
ALLOWED_INCLUDES = {
    "include": [],
    "src/common": [],
    "src/cpu": ["src/common", *CPU_LAYERS],
    "src/cpu/isa": [*CPU_BASE, "src/cpu/kernels"],
    "src/cpu/kernels": [*CPU_BASE, "src/cpu/isa"],
    "src/cpu/runtime": [*CPU_BASE, "src/cpu/kernels"],
    "src/cpu/planner": [*CPU_BASE, "src/cpu/kernels", "src/cpu/runtime"],
    "src/cpu/threading": CPU_BASE,
    "src/gpu": ["src/common"],
    "src/gpu/cuda": ["src/gpu", "src/common"],
    "src/gpu/ocl": ["src/gpu", "src/common"],
    "src": ["src/common", "src/cpu", "src/gpu", "src/gpu/cuda", "src/gpu/ocl"],
    "tests/benchdnn-lite": [],
    "tests/gpu/mock": ["src/gpu", "src/common"],
    "tests/gpu": ["tests/gpu/mock", "tests", "src/gpu"],
    "tests/unit/host": ["src/cpu"],
    "tests": ["tests/benchdnn-lite"],
    "examples": [],
}
SOURCE_PATTERNS = ["*.c", "*.h", "*.cpp", "*.cu", "*.cl", "*.inc"]
INCLUDE = re.compile(r'\s*#\s*include\s*["<](.+?)[">]')
COMMENT_OR_STRING = re.compile(r'/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"', re.DOTALL)
EXTERNAL_FUNCTION = re.compile(
    r"^(?! |static|PRIM_INLINE)[\w *]*?\b(prim_\w+)\([^;{}]*\) \{", re.MULTILINE
)

Graph = dict[Path, set[Path]]


def get_layer(path: Path) -> str:
    return max((d for d in ALLOWED_INCLUDES if path.is_relative_to(d)), key=len, default="")


def may_include(source: Path, header: Path) -> bool:
    layer = get_layer(source)
    return get_layer(header) in [layer, "include", *ALLOWED_INCLUDES.get(layer, [])]


def find_includes(source: Path, files: set[Path]) -> Iterator[tuple[int, str, list[Path]]]:
    """Each include's line and name, and the files that it can mean on any include path."""
    for line_number, line in enumerate(source.read_text().splitlines(), 1):
        if match := INCLUDE.match(line):
            name = match[1]
            sibling = Path(os.path.normpath(source.parent / name))
            matches = [f for f in files if f"/{f}".endswith(f"/{name}")]
            yield line_number, name, [sibling] if sibling in files else matches


def check_layers(source: Path, files: set[Path]) -> Iterator[str]:
    if source.suffix == ".cpp" and not re.search("tbb|gtest", source.read_text()):
        yield f"{source}: C++ is for the TBB shim and the GoogleTest shim only"
    for line_number, name, headers in find_includes(source, files):
        is_onednn_in_library = "dnnl" in name and not source.is_relative_to("tests")
        if is_onednn_in_library or (headers and not any(may_include(source, h) for h in headers)):
            yield f"{source}:{line_number}: {get_layer(source)} may not include {name}"


def build_include_graph(files: set[Path]) -> Graph:
    return {
        source: {header for _, _, headers in find_includes(source, files) for header in headers}
        for source in files
    }


def build_call_graph(files: set[Path]) -> Graph:
    """A shared header hides which file depends on which, so this follows the functions' names."""
    code = {f: COMMENT_OR_STRING.sub("", f.read_text()) for f in files if f.suffix == ".c"}
    defining_file = {name: f for f in code for name in EXTERNAL_FUNCTION.findall(code[f])}
    return {
        f: {defining_file.get(name, f) for name in re.findall(r"\bprim_\w+", code[f])} - {f}
        for f in code
    }


def check_cycles(graph: Graph, edge_kind: str) -> Iterator[str]:
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        yield f"cycle of {edge_kind}: " + " -> ".join(str(f) for f in reversed(error.args[1]))


def main() -> int:
    listing = subprocess.check_output(["git", "ls-files", *SOURCE_PATTERNS], text=True)
    files = {Path(line) for line in listing.splitlines()}
    library_files = {f for f in files if f.is_relative_to("src")}
    violations = [v for source in sorted(files) for v in check_layers(source, files)]
    violations += check_cycles(build_include_graph(library_files), "includes")
    violations += check_cycles(build_call_graph(library_files), "calls")
    print("\n".join(violations) or f"The include rules hold in {len(files)} files, with no cycle.")
    return 1 if violations else 0


if __name__ == "__main__":
    sys.exit(main())
