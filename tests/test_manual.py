"""The manual's links, and its commands but for the long ones, which are only parsed here."""

import re
import shlex
import shutil
from functools import cache
from pathlib import Path
from urllib.parse import unquote

import edfio
import numpy as np
import pytest
import typer
import wfdb
from scipy.io import savemat
from scipy.spatial import ConvexHull

import cardio_ib_app as cib
from cardio_ib_app.anatomy.model import TEMPLATES
from cardio_ib_app.benchmarks.run import BENCHMARKS
from cardio_ib_app.cli.app import main
from cardio_ib_app.files.ecg.text import write_ecg_csv
from cardio_ib_app.inverse.methods import METHODS
from cardio_ib_app.studies.runner.catalogue import STUDIES
from tests import label_maps
from tests.catheter_maps import make_map, write_carto
from tests.manual import COMMANDS, PAGES
from tests.patients import write_meshes, write_patient

SLOW_COMMANDS = ("window", "train", "study", "bench", "learn")
FITTED_COMMAND = "reconstruct beat/ecg.csv --truth beat/case.cib --out results"
"""Only this one waits for the default method. The others that ask for it get a linear one."""


def is_cheap(command):
    name, *_ = command.split() or [""]
    return name in ("info", "simulate", "reconstruct", "pace", "transfer", "export", "assess")


def parse(command):
    """Returns the command's name and its values as the real command line reads them."""
    calls = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(typer.Typer, "__call__", lambda *call, **_: calls.append(call))
        main(shlex.split(command))
    ((app, (name, *arguments)),) = calls
    return name, typer.main.get_command(app).commands[name].make_context(name, arguments).params


@pytest.mark.parametrize("command", [each for each in COMMANDS if each != "--help"])
def test_each_command_parses(command):
    name, values = parse(command)
    assert name in SLOW_COMMANDS or is_cheap(command)
    if name in ("study", "bench"):
        assert values["name"] in {"NAME", *(STUDIES if name == "study" else BENCHMARKS)}
    words = shlex.split(command)
    for flag, choices in (("--method", METHODS), ("--anatomy", TEMPLATES)):
        assert {words[at + 1] for at, word in enumerate(words) if word == flag} <= set(choices)


@pytest.mark.parametrize("command", ["info ecg.csv --no-such-flag", "info ecg.csv --rate", "info"])
def test_a_wrong_command_does_not_parse(command):
    with pytest.raises(Exception, match=r"No such option|requires an argument|Missing"):
        parse(command)


def write_cage(anatomy, folder):
    """Writes a cage round the heart, and a matrix that takes its potentials to the vest."""
    heart_mm = anatomy.heart.vertices_mm
    directions = np.random.default_rng(0).normal(size=(200, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    cage_mm = heart_mm.mean(axis=0) + directions * [45, 45, 60]
    savemat(folder / "heart.mat", {"node": cage_mm, "face": ConvexHull(cage_mm).simplices + 1})
    gaps_mm = anatomy.electrodes.positions_mm[:120, None] - cage_mm
    weights = np.linalg.norm(gaps_mm, axis=2) ** -2
    savemat(folder / "potentials.mat", {"A": weights / weights.sum(axis=1, keepdims=True)})


def write_strip(sinus, ectopic, folder):
    """Writes 12 leads in which every fourth beat is ectopic, as WFDB and as EDF."""
    leads, strip_mv = list(sinus.leads[-12:]), np.zeros((12, 8000))
    for number in range(8):
        beat_mv = (ectopic if number % 4 == 2 else sinus).signals_mv[-12:]
        strip_mv[:, 300 + 900 * number :][:, : beat_mv.shape[1]] += beat_mv
    wfdb.wrsamp("patient", 1000, ["mV"] * 12, leads, strip_mv.T, fmt=["16"] * 12, write_dir=folder)
    signals = [
        edfio.EdfSignal(row_mv, 1000, label=lead, physical_dimension="mV")
        for lead, row_mv in zip(leads, strip_mv, strict=True)
    ]
    edfio.Edf(signals).write(folder / "patient.edf")


def write_lab(folder):
    """Writes a segmentation, and a paced beat in its heart as a recorder and a catheter saw it."""
    heart = label_maps.write_nifti(folder / "segmentation.nii.gz", *label_maps.sampled())
    anatomy = cib.read_anatomy(heart)
    paced = cib.simulate(anatomy, origin_mm=cib.segment_centre_mm(anatomy, 11), leads="12-lead")
    counts = np.rint(paced.recording.signals_mv * 32768 / 10)
    lines = ["[Header]", "Channels exported: 12", f"Samples per channel: {counts.shape[1]}"]
    for number, lead in enumerate(paced.recording.leads, 1):
        lines += [f"Channel #: {number}", f"Label: {lead}", "Range: 10mv", "Sample rate: 1000Hz"]
    header = "\n".join([*lines, "[Data]"])
    np.savetxt(folder / "export.txt", counts.T, "%d", ",", header=header, comments="")
    catheter = write_carto(folder, make_map(paced, "rv", 0.9), "2-RV")
    solved = cib.reconstruct(paced.recording, anatomy, method="svs")
    (folder / "scored/export").mkdir(parents=True)
    cib.save_case(cib.add_truth(solved, catheter), folder / "scored/export/case.cib")


@pytest.fixture(scope="module")
def files(standard, tmp_path_factory):
    """A folder of small files, with the names that the manual uses."""
    folder = tmp_path_factory.mktemp("manual")
    site_mm = cib.segment_centre_mm(standard, 11)
    paced = cib.simulate(standard, origin_mm=site_mm, leads="vest", snr_db=40)
    write_patient(paced, folder)
    write_meshes(standard, folder)
    write_cage(standard, folder)
    shutil.copy(folder / "electrodes.csv", folder / "vest.csv")
    cib.write_transfer(standard, folder / "tmp.mat", leads="vest")
    for name in ("beats/first.csv", "beats/second.csv"):
        write_ecg_csv(paced.recording, folder / name)
    for name in ("ecg.mat", "beat.mat"):
        savemat(folder / name, {"ecg": np.repeat(paced.recording.signals_mv, 2, axis=1)})

    twelve = cib.simulate(standard, origin_mm=site_mm, leads="12-lead", snr_db=40)
    write_ecg_csv(twelve.recording, folder / "beat/ecg.csv")
    cib.save_case(twelve, folder / "beat/case.cib")
    write_strip(cib.simulate(standard).recording, twelve.recording, folder)
    solved = cib.reconstruct(twelve.recording, standard, method="greensite")
    for name in ("", "results/ecg", "results/beat", "pvc/patient"):
        (folder / name).mkdir(parents=True, exist_ok=True)
        cib.save_case(solved, folder / name / "case.cib")

    write_lab(folder)
    write_carto(folder, make_map(twelve, "lv", 0.8))
    times_ms = np.linalg.norm(standard.heart.vertices_mm - site_mm, axis=1) / 0.7
    np.savetxt(folder / "activation_ms.csv", times_ms, header="activation_ms", comments="")
    np.savetxt(folder / "pacing_sites.csv", [site_mm], delimiter=",", header="x,y,z", comments="")
    for seed, name in enumerate(("training.npy", "syntheses.npy")):
        np.save(folder / name, np.random.default_rng(seed).random((4, 8, 8)))
    return folder


def quickened(command):
    """Returns the command's words, with a quick method and a short, small movie."""
    words = shlex.split(command)
    if words[0] == "reconstruct" and "--method" not in words and command != FITTED_COMMAND:
        words += ["--method", "greensite"]
    if any(word.endswith((".mp4", ".gif")) for word in words):
        words += ["--duration", "0.2", "--size", "640x360"]
    return words


@pytest.mark.parametrize("command", [each for each in COMMANDS if is_cheap(each)], ids=str)
def test_each_cheap_command_runs(command, files, tmp_path, monkeypatch, capsys):
    words = quickened(command)
    # A command gets only the files that it names, so that none is in the way of its output.
    out = words[words.index("--out") + 1] if "--out" in words else None
    for word in set(words) - {out}:
        pattern = word.replace(".hea", ".*")
        for source in files.glob(pattern) if re.search(r"\.[a-z]{2,4}$", word) else ():
            copy = tmp_path / source.relative_to(files)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, copy)
    if "--transfer-kind" in words:
        shutil.copy(files / f"{words[words.index('--transfer-kind') + 1]}.mat", tmp_path / "A.mat")
    monkeypatch.chdir(tmp_path)

    with pytest.raises(SystemExit) as ended:
        main(words)
    printed = capsys.readouterr()
    assert not ended.value.code, printed.err
    if out is None:
        assert printed.out
    elif Path(out).suffix:
        assert Path(out).stat().st_size > 0
    else:
        assert list(Path(out).rglob("summary.json"))


def test_help_runs_and_the_fitted_command_is_in_the_manual():
    with pytest.raises(SystemExit) as ended:
        main(["--help"])
    assert not ended.value.code
    assert FITTED_COMMAND in COMMANDS


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def links(page):
    """Yields the file and the anchor of each relative link."""
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        name, _, anchor = unquote(link).partition("#")
        yield (page.parent / name).resolve() if name else page, anchor


@cache
def anchors(page):
    """Returns the anchors that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_relative_link_and_anchor_resolves():
    broken = [
        f"{page.name} links to {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_links_to_every_page():
    readme, *others = PAGES
    assert set(others) <= {target for target, _ in links(readme)}
