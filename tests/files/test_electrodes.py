import numpy as np
import pytest
from scipy.io import savemat

from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.anatomy.electrodes import read_electrodes

POSITIONS_MM = [[15, -20, 300], [-45, 50, 60]]
NAMED = {
    "clean": "name,x,y,z\nRA,15,-20,300\nV 1,-45,50,60\n",
    "another order and case": "Z,Y,X,Label\n300,-20,15,RA\n60,50,-45,V 1\n",
    "no header": "RA,15,-20,300\nV 1,-45,50,60\n",
    "cm": "name;x_cm;y_cm;z_cm\r\nRA;1,5;-2;30\r\nV 1;-4,5;5;6\r\n",
    "m": 'name x (m) y (m) z (m)\nRA .015 -.02 .3\n"V 1" -.045 .05 .06\n',
    "um": "name,x_um,y_um,z_um\nRA,15e3,-2e4,3e5\nV 1,-45e3,5e4,6e4\n",
    "unit in a title": "Positions in cm\n\nname,x,y,z\nRA,1.5,-2,30\nV 1,-4.5,5,6\n",
    "a row of units": "name,x,y,z\n,cm,cm,cm\nRA,1.5,-2,30\nV 1,-4.5,5,6\n",
    "summary rows": "name,x,y,z\nRA,15,-20,300\nV 1,-45,50,60\nMean,-15,15,180\nTotal:,2,,\n",
    "other columns": "id,side,name,x,y,z\n7,back,RA,15,-20,300\n8,front,V 1,-45,50,60\n",
}
NUMBERED = ["x,y,z\n15,-20,300\n-45,50,60", "15 -20 300\n-45 50 60", "1,15,-20.0,300\n2,-45,50,60"]


@pytest.fixture
def read(tmp_path):
    def read_text(text, **options):
        path = tmp_path / "vest.csv"
        path.write_text(text, encoding="utf-8")
        return read_electrodes(path, **options)

    return read_text


@pytest.mark.parametrize("text", NAMED.values(), ids=list(NAMED))
def test_electrodes_read_the_same_however_they_were_saved(read, text):
    electrodes = read(text)
    assert (electrodes.name, electrodes.names) == ("vest.csv", ("RA", "V 1"))
    np.testing.assert_allclose(electrodes.positions_mm, POSITIONS_MM)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("names", [("Ü1", "Ü2"), ("Ä", "Ö"), ("Rücken", "µ"), ("œ–1", "Fuß")])
def test_names_in_a_short_table_keep_their_letters(tmp_path, names, encoding):
    (path := tmp_path / "vest.csv").write_text("{};1;1;2\n{};3;4;5".format(*names), encoding)
    assert read_electrodes(path).names == names


@pytest.mark.parametrize("text", NUMBERED)
def test_unnamed_electrodes_are_numbered_from_one(read, text):
    electrodes = read(text)
    assert electrodes.names == ("1", "2")
    np.testing.assert_allclose(electrodes.positions_mm, POSITIONS_MM)


def test_the_given_unit_applies_only_where_the_file_states_none(read):
    assert read(NAMED["clean"], mm_per_unit=10).positions_mm[0, 0] == 150
    assert read(NAMED["cm"], mm_per_unit=1000).positions_mm[0, 0] == 15


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("name,x,y\nA,1,2\nB,3,4", "x, y and z"),
        ("name,x,y,z\nA,1,2,3\nB,4,,6", "Line 3 .* lacks a coordinate"),
        ("name,x,y,z\nA,,,\nB,4,5,6\nC,7,8,9", "Line 2 .* lacks a coordinate"),
        ("name,x,y,z\nA,1,2,3\na,4,5,6", "more than one electrode named A and a"),
        ("name,x (ft),y (ft),z (ft)\nA,1,2,3", "'ft'"),
        ("1.5,2.5,3.5,4.5\n5.5,6.5,7.5,8.5", "Add a header"),
        ("x,y,z\n" + "1,2,3\n" * 1025, "at most 1,024"),
    ],
    ids=[
        "no z",
        "gap",
        "first row blank",
        "repeated name",
        "unknown unit",
        "four numbers",
        "too many",
    ],
)
def test_faulty_electrodes_are_refused_by_name_and_cause(read, text, words):
    with pytest.raises(InputError, match=words) as caught:
        read(text)
    assert "vest.csv" in str(caught.value)


TORSO_MM = np.arange(30.0).reshape(10, 3)


@pytest.mark.parametrize(
    ("text", "base", "names", "vertices"),
    [
        ("name,vertex\nRA,0\nLA,4\n", None, ("RA", "LA"), [0, 4]),
        ("node;label\n10;RA\n4;LA\n", None, ("RA", "LA"), [9, 3]),
        ("3\n5\n8\n", 1, ("1", "2", "3"), [2, 4, 7]),
        ("vertex\n3\n5\n", 0, ("1", "2"), [3, 5]),
        ("7 3\n8 5\n", 0, ("7", "8"), [3, 5]),
    ],
)
def test_electrodes_may_be_vertex_numbers(read, text, base, names, vertices):
    electrodes = read(text, torso_mm=TORSO_MM, index_base=base)
    assert electrodes.names == names
    np.testing.assert_array_equal(electrodes.positions_mm, TORSO_MM[vertices])


def test_vertex_numbers_that_fit_either_base_or_neither_are_refused(read):
    with pytest.raises(InputError, match="--index-base") as caught:
        read("RA,3\nLA,5\n", torso_mm=TORSO_MM)
    assert (caught.value.option, caught.value.choices) == ("index-base", ("0", "1"))
    with pytest.raises(InputError, match="3 to 11, but the torso has 10"):
        read("RA,3\nLA,11\n", torso_mm=TORSO_MM)


def test_electrodes_come_from_map3d_and_matlab_files(tmp_path):
    np.savetxt(tmp_path / "a.pts", TORSO_MM[:4])
    labels = np.array(["RA", "LA", "LL", "V1"], object)
    savemat(tmp_path / "b.mat", {"elec": {"pos": TORSO_MM[:4].T, "label": labels}})
    savemat(tmp_path / "c.mat", {"leads": [1, 2, 3, 4]})
    found = [read_electrodes(tmp_path / name, 1, TORSO_MM) for name in ("a.pts", "b.mat", "c.mat")]
    for electrodes in found:
        np.testing.assert_array_equal(electrodes.positions_mm, TORSO_MM[:4])
    assert found[1].names == tuple(labels)


def test_map3ds_channels_say_which_lead_each_node_carries(tmp_path):
    savemat(tmp_path / "a.mat", {"geom": {"pts": TORSO_MM[:4].T, "channels": [7.0, -1, 2, 100]}})
    electrodes = read_electrodes(tmp_path / "a.mat")
    assert electrodes.names == ("7", "2", "100")
    np.testing.assert_array_equal(electrodes.positions_mm, TORSO_MM[[0, 2, 3]])


def test_an_empty_matlab_label_takes_its_number(tmp_path):
    labels = np.array(["RA", "", "LL", "V1"], object)
    savemat(tmp_path / "a.mat", {"pos": TORSO_MM[:4], "label": labels})
    assert read_electrodes(tmp_path / "a.mat").names == ("RA", "2", "LL", "V1")
