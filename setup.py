"""Builds the files that `new` copies into the package. The metadata lives in pyproject.toml."""

import shutil
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithTemplate(build_py):
    def run(self) -> None:
        super().run()
        if not self.editable_mode:
            template = Path(self.build_lib, "spacy_zh_attn_ner", "template")
            shutil.rmtree(template, ignore_errors=True)
            for folder in ("configs", "assets/sample"):
                shutil.copytree(folder, template / folder)
            shutil.copy("project.yml", template)


setup(cmdclass={"build_py": BuildWithTemplate})
