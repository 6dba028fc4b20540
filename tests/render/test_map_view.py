from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from cardio_ib_app.render.maps.keys import Key, Mark
from cardio_ib_app.render.page.map_view import draw_marks
from cardio_ib_app.render.palette import INK, PAPER


def test_close_electrodes_are_named_on_either_side():
    places = {"V2": 0.5, "V3": 0.52, "V4": 0.8}
    marks = [Mark(Key("tag", INK, name), across, 0.5) for name, across in places.items()]
    tags = draw_marks(Figure().add_subplot(), Bbox([(0, 0), (2, 2)]), marks, PAPER, [])
    is_beneath = {text.get_text(): text.get_position()[1] < 1 for text in tags}
    assert is_beneath == {"V2": True, "V3": False, "V4": True}
