"""Getting an anatomy, whether a built-in one or a patient's from files, and correcting it."""

from collections.abc import Sequence
from pathlib import Path

from cardio_ib_app.anatomy.adjustment import Adjustment
from cardio_ib_app.anatomy.build import apply_adjustment, build_anatomy
from cardio_ib_app.anatomy.heart.labels import GivenLabels
from cardio_ib_app.anatomy.heart.markings import Markings
from cardio_ib_app.anatomy.model import Anatomy, Electrodes
from cardio_ib_app.anatomy.templates.meshes import template_meshes
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.core.progress import Progress, Update, portion, silent
from cardio_ib_app.files.anatomy.label_maps import is_label_map
from cardio_ib_app.files.anatomy.meshes import distinct_meshes, read_map
from cardio_ib_app.files.anatomy.transfer import read_transfer
from cardio_ib_app.workflows.anatomy_electrodes import electrodes_for
from cardio_ib_app.workflows.anatomy_transfer import in_mv_per_mv, with_electrodes
from cardio_ib_app.workflows.anatomy_units import MM_PER_UNIT, heart_unit, named_unit
from cardio_ib_app.workflows.body_files import read_body
from cardio_ib_app.workflows.heart_label_maps import read_heart_label_map
from cardio_ib_app.workflows.heart_meshes import read_heart_meshes

_built_templates: dict[tuple[str, float | None], Anatomy] = {}


def template_anatomy(
    name: str = "standard", *, spacing_mm: float | None = None, progress: Progress = silent
) -> Anatomy:
    """Returns a built-in heart and torso, with a vest of 120 electrodes and those of the 12 leads.

    Parameters
    ----------
    name : {"standard", "slender", "dilated"}
        The template.
    spacing_mm : float, optional
        The side of the grid's cells. By default it follows the heart's size, up to 4.5 mm.
    progress : callable, optional
        It is called with an update as each stage begins. A template is built only once.

    Returns
    -------
    Anatomy
        The template, with x to the patient's left, y to the back and z to the head.

    Examples
    --------
    >>> import cardio_ib_app as cib
    >>> nodes_mm = cib.template_anatomy("dilated").grid.positions_mm
    """
    if (name, spacing_mm) not in _built_templates:
        heart, torso, electrodes = template_meshes(name)
        _built_templates[name, spacing_mm] = build_anatomy(
            [heart],
            torso,
            electrodes,
            name=name,
            spacing_mm=spacing_mm,
            is_template=True,
            progress=progress,
        )
    return _built_templates[name, spacing_mm]


def read_anatomy(
    heart: str | Path | Sequence[str | Path],
    torso: str | Path | None = None,
    electrodes: str | Path | None = None,
    *,
    labels: GivenLabels | None = None,
    mesh_unit: str | None = None,
    lungs: str | Path | Sequence[str | Path] = (),
    transfer: str | Path | None = None,
    transfer_kind: str | None = None,
    adjustment: Adjustment | None = None,
    spacing_mm: float | None = None,
    index_base: int | None = None,
    progress: Progress = silent,
) -> Anatomy:
    """Reads a patient's anatomy, repairs its meshes and assumes the parts that are not given.

    Parameters
    ----------
    heart : path or sequence of paths
        A mesh of the ventricles' wall, its pieces or the epicardium alone, or else a label map in
        NIfTI or NRRD.
    torso : path, optional
        The skin of the chest or the whole body, as a mesh or a label map. Without it or a body
        label, the heart lies in the standard torso.
    electrodes : path, optional
        Their coordinates, or the torso's vertex numbers. Without it, the standard ones are set.
    labels : str or dict, optional
        Which values of a label map, or tags of a mesh, are which part, as in "lv_wall=2,scar=3".
        A segment's name may stand for its value. Parts that are left out are sought.
    mesh_unit : {"mm", "cm", "m", "um"}, optional
        The meshes' unit of length. By default it follows from the heart's size.
    lungs : path or sequence of paths, optional
        Meshes of the lungs.
    transfer : path, optional
        A ready-made matrix, as leads × heart vertices, to use in place of a torso.
    transfer_kind : {"tmp", "potentials"}, optional
        What that matrix takes on the heart.
    adjustment : Adjustment, optional
        Corrections, as for `adjust_anatomy`.
    spacing_mm : float, optional
        The side of the grid's cells. By default it follows the heart's size, up to 4.5 mm.
    index_base : {0, 1}, optional
        The number of the torso's first vertex, for electrodes given as vertex numbers.
    progress : callable, optional
        It is called with an update as each stage begins.

    Returns
    -------
    Anatomy
        The anatomy, in mm in the heart file's frame. Its `notes` say what was assumed or repaired.

    Raises
    ------
    InputError
        If a file cannot be read, or the parts do not fit together.

    Examples
    --------
    >>> import cardio_ib_app as cib
    >>> anatomy = cib.read_anatomy(heart="heart.ply", torso="torso.ply", electrodes="vest.csv")
    >>> anatomy = cib.read_anatomy("labels.nii.gz", labels="lv_wall=2,lv_blood=1,scar=3")
    """
    paths, lung_paths = _mesh_paths(heart), _mesh_paths(lungs)
    _check_parts(paths, transfer, transfer_kind)
    progress(Update("Reading the heart", 0.0))
    stated_unit = named_unit(mesh_unit)
    if any(map(is_label_map, paths)):
        given = read_heart_label_map(paths, labels)
    else:
        given = read_heart_meshes(paths, stated_unit, labels)
    torso, electrodes = (Path(part) if part else None for part in (torso, electrodes))
    part = electrodes or next(iter(lung_paths), None)
    if part and not (torso or given.torso or transfer):
        raise InputError(
            f"{part.name} belongs to a torso, and none is given. Give the torso or a "
            "transfer matrix, or leave that file out to use the standard torso."
        )
    body = read_body(given, torso, lung_paths, stated_unit, electrodes, index_base)
    surface, skin, notes = given.wall, body.skin, [*given.notes, *body.notes]
    electrode_set: Electrodes | None = None
    if electrodes:
        electrode_set, electrode_notes = electrodes_for(
            electrodes,
            surface,
            skin.whole if skin else None,
            body.space,
            MM_PER_UNIT[body.unit],
            index_base,
        )
        notes += electrode_notes

    matrix = None
    if transfer:
        # A matrix may have a column for every node of a volume mesh.
        whole, name = given.whole, Path(transfer).name
        counts = len(surface.vertices_mm), len(whole.vertices_mm)
        matrix, is_named = read_transfer(Path(transfer), counts, transfer_kind)
        surface = surface if matrix.matrix.shape[1] == counts[0] else whole
        matrix, electrode_set = with_electrodes(matrix, is_named, electrode_set, name)
        matrix, gain_notes = in_mv_per_mv(matrix, surface.vertices_mm, name)
        notes += gain_notes
    return build_anatomy(
        [surface],
        skin.surface if skin else None,
        electrode_set,
        # The folder's name is not used, as it is often the patient's.
        name="own label map" if any(map(is_label_map, paths)) else "own meshes",
        lungs=body.lungs,
        markings=Markings(
            given.lv_blood, given.rv_blood, body.space, given.is_mirrored, given.long_axis
        ),
        scar=given.scar,
        given_transfer=matrix,
        adjustment=adjustment,
        spacing_mm=spacing_mm,
        notes=notes,
        progress=portion(progress, 0.15, 1.0),
    )


def adjust_anatomy(anatomy: Anatomy, adjustment: Adjustment) -> Anatomy:
    """Returns the anatomy with these corrections in place of any earlier ones.

    Parameters
    ----------
    anatomy : Anatomy
        The anatomy to correct, which is left as it is.
    adjustment : Adjustment
        The corrections. `Adjustment()` undoes all earlier ones.

    Returns
    -------
    Anatomy
        The heart stays in its own frame, and the body moves round it. The nodes stay too, unless
        the walls were assumed and the axis or the ventricles are corrected.

    Examples
    --------
    >>> import cardio_ib_app as cib
    >>> anatomy = cib.adjust_anatomy(cib.template_anatomy(), cib.Adjustment(electrodes_up_mm=20))
    """
    return anatomy if adjustment == anatomy.adjustment else apply_adjustment(anatomy, adjustment)


def read_heart_map(path: Path, name: str | None) -> tuple[Array, Array]:
    """Returns the points in mm, and their values, of an array on a mesh of the heart."""
    points, values = read_map(path, name)
    return points * MM_PER_UNIT[heart_unit(path.name, points, None)], values


def _mesh_paths(given: str | Path | Sequence[str | Path]) -> list[Path]:
    return distinct_meshes([*map(Path, [given] if isinstance(given, str | Path) else given)])


def _check_parts(
    heart: Sequence[Path], transfer: str | Path | None, transfer_kind: str | None
) -> None:
    if not heart:
        raise InputError("No heart is given. Give its mesh, or choose a built-in anatomy.")
    if transfer_kind and not transfer:
        raise InputError("A transfer kind is given, but no matrix. Give one (--transfer).")
