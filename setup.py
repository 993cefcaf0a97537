"""Shim for tools that call setup.py; the metadata lives in pyproject.toml."""

from setuptools import setup

setup()
