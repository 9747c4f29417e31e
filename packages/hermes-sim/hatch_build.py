"""Check the links to the shipped files, and compile the step where there is a C compiler."""

import functools
import runpy
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

TOOL = "tools/compiling.py"
# An sdist has no checkout around it, so it carries what compiling needs in this folder.
CARRIED = "checkout"


class Hook(BuildHookInterface):
    def dependencies(self) -> list[str]:
        return self.tool["REQUIREMENTS"] if self.build and not self.build.is_cached() else []

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        for link in Path(self.root).glob("src/*/starter/*/*"):
            # Git writes a link as a plain file where the file system has no links.
            if link.parent.name in ("config", "scenarios") and not link.is_dir():
                raise FileNotFoundError(f"{link} should be a link to a folder of the checkout")
        if self.target_name == "sdist":
            files = [self.checkout / TOOL]
            for member in self.siblings:
                files += [member / "pyproject.toml", *self.tool["sources_of"](member).values()]
            for file in files:
                carried = Path(CARRIED, file.relative_to(self.checkout))
                build_data["force_include"][str(file)] = carried.as_posix()
        elif self.build:
            self.build.run()
            build_data["force_include"][str(self.build.folder)] = self.build.name
            build_data.update(pure_python=False, infer_tag=True)
            # Hatchling tags an editable wheel as for any Python, so uv would reuse it with another.
            builder = self.build_config.builder
            builder.get_default_tag = builder.get_best_matching_tag

    @property
    def checkout(self) -> Path:
        root = Path(self.root).resolve()
        return root / CARRIED if (root / CARRIED).is_dir() else root.parent.parent

    @property
    def siblings(self) -> list[Path]:
        return [self.checkout / "packages" / name for name in self.config["compile-against"]]

    @functools.cached_property
    def tool(self) -> dict[str, Any]:
        return runpy.run_path(str(self.checkout / TOOL))

    @functools.cached_property
    def build(self) -> Any:
        compiler = self.target_name == "wheel" and self.tool["find_compiler"]()
        return compiler and self.tool["Build"]([*self.siblings, Path(self.root)], compiler)
