"""A case as one HDF5 file."""

import io
from pathlib import Path

import h5py

from cardio_ib_app.case.case import Case
from cardio_ib_app.core.errors import InputError, require_file
from cardio_ib_app.files.archive import put_together, take_apart
from cardio_ib_app.files.atomic import replacing

CASE_SUFFIX = ".cib"
_VERSION = 1


def save_case(case: Case, path: str | Path) -> None:
    text, arrays = take_apart(case)
    # In memory first: HDF5 that meets a full disk cannot close its file, and may crash at exit.
    image = io.BytesIO()
    with h5py.File(image, "w") as file:
        file.attrs["cardio_ib_case"] = _VERSION
        file["case"] = text
        for name, array in arrays.items():
            kept = file.create_dataset(
                name, array.shape, array.dtype, compression="gzip", shuffle=True
            )
            # A chunk at a time, as h5py holds the GIL meanwhile and the window would wait.
            for part in kept.iter_chunks() if array.size else ():
                kept[part] = array[part]
                kept.flush()
    with replacing(Path(path)) as scratch:
        scratch.write_bytes(image.getbuffer())


def open_case(path: str | Path) -> Case:
    path = Path(path)
    require_file(path)
    try:
        with h5py.File(path, "r") as file:
            version = file.attrs["cardio_ib_case"]
            if version > _VERSION:
                raise InputError(
                    f"{path.name} was saved by a newer CardioIB, in case format {version}; this "
                    f"one reads up to {_VERSION}. Update CardioIB to open it."
                )
            return put_together(Case, file["case"].asstr()[()], file)
    except InputError:
        raise
    except Exception as error:  # Damage to HDF5's own structures raises errors of many types.
        raise InputError(
            f"{path.name} is damaged, or is not a CardioIB case. Open a {CASE_SUFFIX} file that "
            "CardioIB saved."
        ) from error
