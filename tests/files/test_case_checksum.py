"""Damage to a saved case is found."""

import hashlib
import re
import shutil
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest

from cardio_ib_app import InputError, open_case, save_case

ROOT = Path(__file__).resolve().parents[2]
EARLIER = ROOT / "tests" / "fixtures" / "case-v1.cib"


@pytest.fixture
def saved(tmp_path):
    save_case(open_case(EARLIER), tmp_path / "case.cib")
    return tmp_path / "case.cib"


def test_any_flipped_bit_is_refused(saved):
    content, random = saved.read_bytes(), np.random.default_rng(0)
    anywhere, in_headers = (random.integers(8 * size, size=150) for size in (len(content), 1024))
    for bit in [*anywhere, *in_headers, *range(64), 8 * len(content) - 1]:
        flipped = bytearray(content)
        flipped[bit // 8] ^= 1 << bit % 8
        saved.write_bytes(flipped)
        with pytest.raises(InputError, match=r"case\.cib is damaged"):
            open_case(saved)


def test_the_checksum_is_the_sha256_of_all_after_the_user_block(saved):
    content = saved.read_bytes()
    assert content.split()[3].decode() == hashlib.sha256(content[512:]).hexdigest()


def test_the_manuals_example_reads_a_case_with_a_checksum(saved, monkeypatch):
    manual, found = (ROOT / "docs" / "reference" / "formats.md").read_text("utf-8"), {}
    monkeypatch.chdir(saved.parent)
    exec(re.search(r"```python\n(import json\nimport h5py.*?)```", manual, re.DOTALL)[1], found)
    np.testing.assert_array_equal(found["tmp_mv"], open_case(saved).result.fields["tmp_mv"])


def test_an_earlier_case_whose_rate_contradicts_its_beat_is_refused(shared_data):
    with pytest.raises(InputError, match="rate is 400 Hz, but its beat's samples are 2 ms apart"):
        open_case(shared_data / "faults" / "damaged" / "one_bit_flipped.cib")


def test_a_case_whose_values_lie_in_another_file_is_refused(tmp_path):
    path = shutil.copy(EARLIER, tmp_path / "case.cib")
    with h5py.File(path, "r+") as file:
        del file["array0"]
        file["array0"] = h5py.ExternalLink(str(EARLIER), "array0")
    with pytest.raises(InputError, match="in another file"):
        open_case(path)


def test_a_saved_case_opens_however_well_it_would_compress(tmp_path, monkeypatch):
    case = open_case(EARLIER)
    monkeypatch.setattr("cardio_ib_app.files.guard.LEAST_BUDGET_MB", 20)
    monkeypatch.setattr("cardio_ib_app.files.guard.BUDGET_PER_FILE_BYTE", 5)
    flat = replace(case.recording, signals_mv=np.ones((12, 300_000)))
    save_case(case.replace_selected(recording=flat), tmp_path / "case.cib")
    assert open_case(tmp_path / "case.cib").recording.signals_mv.sum() == 3_600_000
