"""What help() shows: examples that run, and signatures that can be read."""

import doctest
import importlib
import inspect
import re
from pathlib import Path

import pytest

import pacore
from pacore import bounds, concepts, planning

ROOT = Path(__file__).parents[1]


def modules_with_examples():
    for path in sorted((ROOT / "pacore").rglob("*.py")):
        if ">>> " in path.read_text(encoding="utf-8"):
            yield ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


@pytest.mark.parametrize("name", list(modules_with_examples()))
def test_the_examples_give_what_they_show(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    failed, attempted = doctest.testmod(importlib.import_module(name), optionflags=flags, verbose=False)
    assert attempted and not failed


def test_each_bound_concept_and_plan_has_an_example():
    public = [planning.plan, *(getattr(each, name) for each in (bounds, concepts) for name in each.__all__)]
    assert [each for each in filter(inspect.isfunction, public) if ">>> " not in each.__doc__] == []


def test_help_shows_names_and_defaults_without_spelling_out_types():
    assert str(inspect.signature(pacore.nucleolus)) == "(values, cost=False)"
    for each in (pacore.certify, pacore.SampledGame.shared, pacore.Certificate, pacore.energy.community):
        assert "numpy" not in str(inspect.signature(each))


def test_the_citation_and_the_changelog_have_this_version():
    assert f"\nversion: {pacore.__version__}\n" in (ROOT / "CITATION.cff").read_text(encoding="utf-8")
    released = re.findall(r"^## (\d\S*)", (ROOT / "CHANGELOG.md").read_text(encoding="utf-8"), re.MULTILINE)
    assert released[0] == pacore.__version__
