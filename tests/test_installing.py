import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

ROOT = Path(__file__).parents[1]
LOWEST_THAT_WORK = {
    "numpy": "2.0.1",
    "pyvista": "0.47",
    "meshio": "5.3.5",
    "edfio": "0.4.10",
    "pymatreader": "1.2.3",
    "ecgdatakit": "2.0.3",
    "typer": "0.16",
    "pydicom": "3.0.1",
}


@pytest.mark.parametrize(("name", "lowest"), LOWEST_THAT_WORK.items())
def test_no_bound_admits_a_version_that_lacks_what_the_code_calls(name, lowest):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    declared = [it for group in groups for it in map(Requirement, group) if it.name == name]
    assert declared
    for requirement in declared:
        [bound] = [it.version for it in requirement.specifier if it.operator == ">="]
        assert Version(bound) >= Version(lowest)


@pytest.mark.parametrize(
    "limit",
    [
        "no CUDA on Windows",
        "Intel Macs",
        "over healthy muscle only",
        "ECGs computed from measured electrograms",
        "The epicardial method does better",
    ],
)
def test_the_readme_states_the_limits_of_its_install_and_its_figures(limit):
    assert limit in " ".join((ROOT / "README.md").read_text("utf-8").split())
