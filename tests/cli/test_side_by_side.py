"""`bench new-patient --against`, with stand-ins for the versions, which take minutes."""

import json
from pathlib import Path

import pytest

from cardio_ib_app.benchmarks import side_by_side
from cardio_ib_app.benchmarks.side_by_side import Cost, measure_side_by_side, run_command
from cardio_ib_app.cli.groups import AnatomyFlags
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Update, silent

PROGRAM = """
import json, os, sys, time
if sys.argv[1] == "fail":
    sys.exit("No such beat.")
held = b"x" * 80_000_000
json.dump(os.listdir(os.environ["XDG_CACHE_HOME"]), open(sys.argv[2], "w"))
open(os.path.join(os.environ["XDG_CACHE_HOME"], "model"), "w")
while not os.path.exists(sys.argv[2] + ".seen"):
    time.sleep(0.01)
"""


@pytest.fixture
def checkout(tmp_path):
    package = tmp_path / "other" / "cardio_ib_app"
    package.mkdir(parents=True)
    (package / "__init__.py").touch()
    (package / "__main__.py").write_text(PROGRAM)
    return package.parent


def test_each_command_is_the_checkouts_own_and_starts_with_an_empty_cache(checkout, tmp_path):
    for report in (tmp_path / "first", tmp_path / "second"):
        sightings = []

        def release(update, report=report, sightings=sightings):
            sightings.append(report.exists())
            if sum(sightings) > 1:
                report.with_suffix(".seen").touch()

        cost = run_command(checkout, ["reconstruct", str(report)], Update("", 0), release)
        assert json.loads(report.read_text()) == []
        assert 0.08 < cost.peak_gb < 0.2


def test_a_failed_command_or_a_wrong_folder_is_explained(checkout, tmp_path):
    with pytest.raises(InputError, match=r"failed in .*other: No such beat"):
        run_command(checkout, ["fail"], Update("", 0), silent)
    with pytest.raises(InputError, match="holds no folder cardio_ib_app"):
        measure_side_by_side(tmp_path, [], [], silent)


def test_a_further_record_does_not_pay_for_the_start(checkout, monkeypatch):
    def cost(folder, arguments, *_):
        count = sum(argument.endswith(".hea") for argument in arguments)
        seconds = 9 + count * (8 if folder == checkout else 2)
        return Cost(seconds, 2 * seconds, 1.0)

    monkeypatch.setattr(side_by_side, "run_command", cost)
    figures = measure_side_by_side(checkout, [], [Path(f"{n}.hea") for n in "abc"], silent)
    assert (figures["further_record_wall_s_this"], figures["further_record_cpu_s_other"]) == (2, 16)
    assert figures["further_record_cpu_s_ratio"] == 0.25


def test_the_anatomys_flags_are_passed_on_with_whole_paths():
    flags = AnatomyFlags(heart=[Path("a.ply"), Path("b.ply")], index_base=0)
    hearts = [f"--heart={Path.cwd() / name}" for name in ("a.ply", "b.ply")]
    assert flags.as_arguments() == [*hearts, "--index-base=0"]
