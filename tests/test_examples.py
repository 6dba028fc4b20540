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
