"""A fault in a library is not blamed on the file."""

import errno
import shutil
from pathlib import Path

import numpy as np
import pytest

from cardio_ib_app import InputError, open_case
from cardio_ib_app.files.damage import explained
from cardio_ib_app.files.numpy_files import read_numpy
from cardio_ib_app.files.stacks import read_stack

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"


def wrapped():
    try:
        np.no_such_function()
    except AttributeError as error:
        raise ValueError("the file is corrupt") from error


@pytest.mark.parametrize(
    ("call", "fault"),
    [
        (lambda: np.no_such_function(), AttributeError),
        (lambda: np.zeros(3).no_such_method(), AttributeError),
        (lambda: __import__("numpy.no_such_module"), ImportError),
        (lambda: np.load("a.npy", no_such_option=1), TypeError),
        (lambda: no_such_name, NameError),  # noqa: F821
        (wrapped, AttributeError),
    ],
)
def test_a_librarys_own_fault_is_raised_as_it_is(call, fault):
    with pytest.raises(fault), explained("It is damaged"):
        call()


@pytest.mark.parametrize("call", [lambda: None.text, lambda: None + 1, lambda: [][0]])
def test_a_parser_that_trips_over_a_lost_part_means_damage(call):
    with pytest.raises(InputError, match="It is damaged"), explained("It is damaged"):
        call()


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (PermissionError(), "permissions"),
        (MemoryError(), "more memory"),
        (OSError(errno.EMFILE, "Too many open files"), "Too many open files"),
    ],
)
def test_a_refusal_by_the_system_is_told_by_its_cause(error, cause):
    with pytest.raises(InputError, match=cause), explained("It is damaged"):
        raise error


def test_no_reader_blames_the_file_for_a_missing_function(tmp_path, monkeypatch):
    np.save(tmp_path / "a.npy", np.zeros(3))
    monkeypatch.delattr(np.lib.format, "open_memmap")
    monkeypatch.delattr(np, "load")
    for read in (read_stack, read_numpy):
        with pytest.raises(AttributeError):
            read(tmp_path / "a.npy")


@pytest.mark.parametrize(
    ("source", "fault"), [("", AttributeError), ("import no_such_module", ImportError)]
)
def test_a_broken_library_in_the_reader_process_is_not_damage(source, fault, tmp_path, monkeypatch):
    from cardio_ib_app.files.guard import close_readers

    (tmp_path / "h5py.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    close_readers()
    try:
        with pytest.raises(fault, match="h5py"):
            open_case(shutil.copy(FIXTURES / "case-v1.cib", tmp_path))
    finally:
        close_readers()
