import re
from dataclasses import replace
from xml.etree import ElementTree

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader

from cardio_ib_app import InputError, export, save_case
from cardio_ib_app.case.view import Camera, MapChoice, View
from cardio_ib_app.cli.app import main
from cardio_ib_app.core.progress import Cancelled
from cardio_ib_app.render.composition import compose, shown_display
from cardio_ib_app.workflows.export import export_in_process
from cardio_ib_app.workflows.export_options import Options

ODD_NAME = r'=$\oops$ <b>"a" & b.csv'


@pytest.fixture(scope="module")
def case(example_case):
    return example_case.replace_selected(recording=replace(example_case.recording, name=ODD_NAME))


def share_like(pixels, rgb):
    return np.mean(np.abs(pixels[..., :3].astype(int) - rgb).max(axis=-1) < 45)


def test_a_picture_has_its_size_and_the_saved_view_at_the_moment_asked_for(case, tmp_path):
    view = View(maps=(MapChoice("ecg"), MapChoice("tmp")), maximised=1, time_ms=0.0)
    save_case(case.replace_selected(view=view), tmp_path / "case.cib")
    flags = ["--out", str(tmp_path / "rest.TIF"), "--width-mm", "127", "--dpi", "100"]
    with pytest.raises(SystemExit, match="0"):
        main(["export", str(tmp_path / "case.cib"), *flags])
    export(
        case,
        tmp_path / "plateau.png",
        time_ms=case.beat.qrs_end_ms - case.beat.zero_ms,
        maps="tmp",
        width_mm=127,
        dpi=100,
    )
    rest, plateau = Image.open(tmp_path / "rest.TIF"), Image.open(tmp_path / "plateau.png")
    for picture, kind in ((rest, "TIFF"), (plateau, "PNG")):
        assert (picture.format, picture.width, picture.mode) == (kind, 500, "RGB")
        assert picture.info["dpi"] == pytest.approx((100, 100), abs=0.1)
    resting = (55, 15, 105)
    assert share_like(np.array(rest), resting) > 0.15 > 2 * share_like(np.array(plateau), resting)


def test_vector_figures_keep_text_as_text_and_only_the_views_as_images(case, tmp_path):
    behind = Camera(tuple(case.anatomy.body_axes[1]), tuple(case.anatomy.body_axes[2]))
    view = View(maps=(MapChoice("activation", "manual", (0, 400)),), heart_camera=behind)
    for name in ("a.svg", "a.pdf", "a.png"):
        export(
            case.replace_selected(view=view), tmp_path / name, dpi=72, parts=["title", "opposite"]
        )
    root, page = ElementTree.parse(tmp_path / "a.svg"), PdfReader(tmp_path / "a.pdf").pages[0]
    svg_text = " ".join(text.text for text in root.iterfind(".//{*}text") if text.text)
    for text in (svg_text, page.extract_text()):
        for words in (ODD_NAME, "Posterior", "Anterior", "400", "not diagnosis", "Trust"):
            assert words in text
    assert len(root.findall(".//{*}image")) == len(page.images) == 2
    assert float(page.mediabox.width) == pytest.approx(89 / 25.4 * 72, abs=0.01)
    fonts = [font.get_object() for font in page["/Resources"]["/Font"].values()]
    assert {font["/DescendantFonts"][0]["/Subtype"] for font in fonts} == {"/CIDFontType2"}

    # At 72 dpi a point is a pixel, so each image must lie just as it does in the PNG.
    placed = {}
    page.extract_text(visitor_operand_before=lambda _, at, cm, __: placed.update({str(at): cm}))
    whole = np.array(Image.open(tmp_path / "a.png"), int)
    for name in page.images.keys():  # noqa: SIM118 - iterating gives the images
        width, _, _, height, left, bottom = np.round(placed[str([name])]).astype(int)
        image = np.array(page.images[name].image)[:: np.sign(height)]
        top = len(whole) - max(bottom, bottom + height)
        assert np.abs(whole[top : top + abs(height), left : left + width] - image).mean() < 8


def test_an_ectopic_beat_is_named_and_seen_from_the_sides_asked_for_in_a_row(case, tmp_path):
    ectopic, sides = case.replace_selected(beat=replace(case.beat, group=2)), ["RAO", "LAO", "Base"]
    options = {"maps": "scar", "parts": "title", "width_mm": 89, "dpi": 72}
    export(ectopic, tmp_path / "a.svg", look_from=sides, **options)
    text = " ".join((tmp_path / "a.svg").read_text("utf-8").split())
    assert re.findall(r">(.AO \d+°|Base)<", text) == ["RAO 30°", "LAO 45°", "Base"]
    images = ElementTree.parse(tmp_path / "a.svg").findall(".//{*}image")
    assert len(images) == 3
    assert len({image.get("transform").split()[-1] for image in images}) == 1
    assert "ectopic beat" in text


def test_the_report_is_one_a4_page_with_the_verdict_figures_and_warnings(case, tmp_path):
    warned = replace(case.result, warnings=("Mind <this> $x$.",))
    warned = replace(warned, reprojected_mv=-warned.reprojected_mv)
    guessed = replace(case.recording, warnings=("The unit was guessed.",))
    case = case.replace_selected(recording=guessed, reconstructions=(warned,))
    export(
        case, tmp_path / "a.pdf", report=True, maps=["scar"], dpi=72, parts=["traces", "bullseye"]
    )
    (page,) = PdfReader(tmp_path / "a.pdf").pages
    assert np.array(page.mediabox[2:], float) * 25.4 / 72 == pytest.approx([210, 297], abs=0.1)
    text, summary = re.sub(r"\s+", " ", page.extract_text()), shown_display(case).summary
    said = (ODD_NAME, "unreliable", summary.trust.reason, "Mind <this> $x$.", "re-projected")
    said += guessed.warnings
    for words in (*said, summary.origin_segment, f"{summary.errors.origin_error_mm:.1f} mm"):
        assert words in text


def test_a_movie_has_its_size_and_speed_and_a_still_map_moves_only_if_turned(case, tmp_path):
    small = {"maps": ["activation"], "size_px": (480, 360), "parts": []}
    export(case, tmp_path / "-50%d.mp4", duration_s=0.2, turn_deg=360, **small)
    reader = imageio_ffmpeg.read_frames(str(tmp_path / "-50%d.mp4"))
    about = next(reader)
    frames = np.array([np.frombuffer(frame, np.uint8) for frame in reader], int)
    assert (about["size"], about["fps"], len(frames)) == ((480, 360), 30, 6)
    assert np.mean(np.abs(frames[0] - frames[3]) > 25) > 0.05

    export(case, tmp_path / "-50%d.gif", speed=2, **small)
    gif, beat_ms = Image.open(tmp_path / "-50%d.gif"), np.ptp(shown_display(case).span_ms)
    assert gif.n_frames * gif.info["duration"] == pytest.approx(beat_ms / 2, abs=25)
    first = np.array(gif.convert("RGB"))
    gif.seek(3)
    assert first.shape == (360, 480, 3)
    assert first.std() > 20
    np.testing.assert_array_equal(first, gif.convert("RGB"))


def test_a_cancelled_movie_leaves_the_earlier_file_and_nothing_else(case, tmp_path):
    def cancel(update):
        if update.fraction > 0.005:
            raise Cancelled

    path, composition = tmp_path / "a.mp4", compose(shown_display(case), View((MapChoice("tmp"),)))
    path.write_text("earlier")
    with pytest.raises(Cancelled):
        export_in_process(composition, path, Options(size_px=(480, 360), parts=()), cancel)
    assert [it.read_text() for it in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.bmp", {}, "no format"),
        ("a.png", {"time_ms": 9000}, "9000 ms"),
        ("a.png", {"maps": ["nothing"]}, "no map 'nothing'"),
        ("a.png", {"parts": "legend"}, "no part 'legend'"),
        ("a.png", {"look_from": "below"}, "Choose from AP, PA"),
        ("a.png", {"report": True}, "is a PDF"),
        ("a.png", {"width_mm": float("nan")}, "from 60 to 500 mm"),
        ("a.tif", {"width_mm": 500, "dpi": 1200}, "smaller width or resolution"),
        ("a.png", {"width_mm": 60, "maps": ["tmp"] * 5, "columns": 5}, "no room for 5 views"),
        ("a.mp4", {"speed": 0.001}, "to 120 s"),
        ("a.mp4", {"size_px": (641, 360)}, "even"),
        ("a.gif", {"duration_s": 100}, "choose MP4"),
        ("a.vtp", {"data": "ecg"}, r"\.csv or \.mat"),
        ("a.csv", {"data": "series", "step_ms": 0.1}, "a frame every"),
    ],
)
def test_an_impossible_export_is_refused(case, tmp_path, name, options, message):
    with pytest.raises(InputError, match=message):
        export(case, tmp_path / name, **options)
    assert not list(tmp_path.iterdir())
