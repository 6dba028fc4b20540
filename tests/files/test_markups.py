import json

import numpy as np
import pytest

from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.anatomy.electrodes import read_electrodes
from cardio_ib_app.files.anatomy.markups import read_markups

POSITIONS_MM = [[15, -20.5, 300], [-45, 50, 60]]
COLUMNS = "# columns = id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID\n"
ROWS = '1,15,-20.5,300,0,0,0,1,1,1,0,RA,,\n2,-45,50,60,0,0,0,1,1,1,0,"V1, high","a, b",Node1\n'
TABLE = 'RA,15,-20.5,300,1,1,1,0,\n"V1, high",-45,50,60,1,1,1,0,"a, b"\n'
FLAGS = "defined,selected,visible,locked,description\n"


def point_list(labels=("RA", "V1, high"), positions=POSITIONS_MM, **fields):
    points = [{"label": a, "position": list(b)} for a, b in zip(labels, positions, strict=True)]
    return {"type": "Fiducial", "controlPoints": points, **fields}


def document(*lists):
    return json.dumps({"markups": lists})


@pytest.fixture
def saved(tmp_path):
    def save(suffix, text):
        (path := tmp_path / f"points{suffix}").write_text(text, encoding="utf-8")
        return path

    return save


SAVED = {
    "fcsv with a return before each status": (
        ".fcsv",
        COLUMNS + ROWS.replace("\n", "\r,2,0\n"),
        None,
    ),
    "json, LPS by default": (".mrk.json", document(point_list()), "LPS"),
    "json in RAS": (".mrk.json", document(point_list(coordinateSystem="RAS")), "RAS"),
    "json in um": (
        ".mrk.json",
        document(point_list(positions=1e3 * np.array(POSITIONS_MM), coordinateUnits="um")),
        "LPS",
    ),
    "json with a coded unit": (
        ".mrk.json",
        document(point_list(coordinateUnits=["mm", "UCUM", "millimeter"])),
        "LPS",
    ),
    "json with lists in both spaces, and a ruler": (
        ".mrk.json",
        document(
            point_list(type="Line"),
            point_list(["RA"], POSITIONS_MM[:1]),
            point_list(["V1, high"], [[45, -50, 60]], coordinateSystem="RAS"),
        ),
        "LPS",
    ),
    "fcsv in LPS": (".fcsv", f"# CoordinateSystem = LPS\n{COLUMNS}{ROWS}", "LPS"),
    "fcsv in 0": (".fcsv", f"# CoordinateSystem = 0\n{COLUMNS}{ROWS}", "RAS"),
    "fcsv in 1, from a spreadsheet": (".FCSV", f"# CoordinateSystem = 1,,,\n{ROWS},,,\n", "LPS"),
    "fcsv with a total": (".fcsv", f"{COLUMNS}{ROWS}Total,-30,29.5,360,0,0,0,2,2,2,0,,,\n", None),
    "fcsv with no space": (".fcsv", COLUMNS + ROWS, None),
    "fcsv of Slicer 3": (
        ".fcsv",
        '# columns = label,x,y,z,sel,vis\nRA,15,-20.5,300,1,1\n"V1, high",-45,50,60,1,1\n',
        "RAS",
    ),
    "table in LPS": (".csv", f"label,l,p,s,{FLAGS}{TABLE}", "LPS"),
    "table in RAS": (".csv", f"Label,R,A,S,{FLAGS}{TABLE}", "RAS"),
    "table in cm": (".tsv", "s (cm)\tl\tp\tlabel\n30\t1,5\t-2,05\tRA\n6\t-4,5\t5\tV1, high", "LPS"),
}


@pytest.mark.parametrize(("suffix", "text", "space"), SAVED.values(), ids=list(SAVED))
def test_points_read_the_same_however_slicer_saved_them(saved, suffix, text, space):
    for found in (read_markups(saved(suffix, text)), read_electrodes(saved(suffix, text))):
        assert (found.names, found.space) == (("RA", "V1, high"), space)
        np.testing.assert_allclose(found.positions_mm, POSITIONS_MM)


def skipping(status, position):
    markup = point_list(["F-1", "F-2", "F-3"], [POSITIONS_MM[0], [], POSITIONS_MM[1]])
    markup["controlPoints"][1] |= {"positionStatus": status, "position": position}
    return document(markup)


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        (".mrk.json", skipping("missing", "")),
        (".mrk.json", skipping("undefined", [0, 0, 0])),
        (".csv", "label,l,p,s,defined\nF-1,15,-20.5,300,1\nF-2,0,0,0,0\nF-3,-45,50,60,1\n"),
        (
            ".fcsv",
            "1,15,-20.5,300,0,0,0,1,1,1,0,F_1-1,,,2,0\n2,0,0,0,0,0,0,1,1,1,0,F_1-2,,,3,0\n"
            "3,-45,50,60,0,0,0,1,1,1,0,F_1-3,,,2,0\n",
        ),
    ],
    ids=["skipped", "undefined", "table", "fcsv"],
)
def test_a_point_that_was_not_placed_is_left_out_and_keeps_its_number(saved, suffix, text):
    electrodes = read_electrodes(saved(suffix, text))
    assert (electrodes.names, electrodes.unplaced) == (("1", "3"), ("2",))
    np.testing.assert_allclose(electrodes.positions_mm, POSITIONS_MM)


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        (("MarkupsFiducial-1", "RA"), ("", "RA")),
        (("Okafor_4471920-1", "Okafor_4471920-2"), ("", "")),
        (("Okafor front-1", "Okafor back-1"), ("", "")),
        (("V-1", "V-2"), ("V-1", "V-2")),
        (("E-1", "F-1"), ("E-1", "F-1")),
        (("Okafor V1", "mitral annulus"), ("V1", "mitral annulus")),
    ],
)
def test_labels_keep_only_what_the_user_meant_and_nothing_of_the_patient(saved, labels, names):
    markup = point_list(labels)
    markup["controlPoints"][1]["description"] = "Mitral annulus of Mrs Okafor"
    assert read_markups(saved(".mrk.json", document(markup))).names == names


@pytest.mark.parametrize(
    ("suffix", "text", "words"),
    [
        (".mrk.json", "", "is empty"),
        (".mrk.json", document(point_list())[:-30], "cut short"),
        (".mrk.json", '{"markups": [3]}', "not 3D Slicer's markups"),
        (".mrk.json", "[" * 100_000, "not 3D Slicer's markups"),
        (".mrk.json", " " * 6_000_000, "up to 5 MB"),
        (".mrk.json", document(), "no point that is placed"),
        (".mrk.json", document(point_list(["RA"], [[1, None, 3]])), "Point 1 .* lacks a coord"),
        (".mrk.json", document(point_list(coordinateUnits="[in_i]")), "unknown unit"),
        (".fcsv", COLUMNS, "no point that is placed"),
        (".fcsv", COLUMNS + ROWS[:45], "Line 3 .* lacks"),
        (".fcsv", COLUMNS + ROWS[: ROWS.index("high")], "Line 3 .* lacks"),
        (".fcsv", COLUMNS + ROWS[: ROWS.index("A,,")], "Line 2 .* lacks"),
        (".fcsv", COLUMNS + ROWS.replace("\n", ",2,0\n", 1), "Line 3 .* lacks"),
        (".fcsv", f"# CoordinateSystem = 2\n{ROWS}", "voxel indices"),
        (".csv", "label,l,p,s\nRA,1,2,3\nLA,4,,6\n", "Line 3 .* lacks a coordinate"),
    ],
    ids=lambda value: value[:16],
)
def test_faulty_markups_are_refused_by_name_and_cause(saved, suffix, text, words):
    with pytest.raises(InputError, match=words) as caught:
        read_markups(saved(suffix, text))
    assert f"points{suffix}" in str(caught.value)
