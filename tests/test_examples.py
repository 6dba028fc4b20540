import re
import runpy
from pathlib import Path

from cardio_ib_app import open_case

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"


def test_the_network_finds_the_ectopic_site(capsys):
    runpy.run_path(EXAMPLES / "find_an_ectopic_site.py")
    misses_mm = dict(re.findall(r"(\w+): .*, (\d+) mm off", capsys.readouterr().out))
    assert set(misses_mm) == {"svs", "greensite"}
    assert int(misses_mm["svs"]) < 15


def test_the_infarct_is_saved_and_drawn(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(EXAMPLES / "export_an_infarct.py")
    assert open_case("infarct.cib").truth.fields["scar_probability"].max() == 1
    assert Path("infarct.png").read_bytes().startswith(b"\x89PNG")


def test_the_right_generative_model_is_told_from_a_narrow_and_a_wide_one(capsys):
    runpy.run_path(EXAMPLES / "score_a_generative_model.py")
    narrow, right, wide = (
        [*map(float, re.findall(r"0\.\d+", line))] for line in capsys.readouterr().out.splitlines()
    )
    assert right[0] < wide[0] / 2
    assert right[1] < narrow[1] / 2
