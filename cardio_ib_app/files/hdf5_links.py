"""Refuses an HDF5 file that would have other files on the computer read."""

from typing import Any

from cardio_ib_app.core.errors import InputError


def own_datasets(file: Any, name: str) -> list[Any]:
    """Returns the datasets at every depth of an open `h5py.File`, which must all lie within it."""
    import h5py

    links: dict[str, object] = {}
    file.visititems_links(links.__setitem__)
    hard = [file[key] for key, link in links.items() if isinstance(link, h5py.HardLink)]
    datasets = [item for item in hard if isinstance(item, h5py.Dataset)]
    # HDF5 would open any file that is named, and gives zeros for a virtual one that is lost.
    if len(hard) < len(links) or any(one.external or one.is_virtual for one in datasets):
        raise InputError(
            f"{name} has links, or values that lie in another file, which are not read. Save the "
            "values themselves."
        )
    return datasets
