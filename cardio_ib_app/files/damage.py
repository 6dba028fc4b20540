"""Tells a damaged file from a fault in the program or in one of its libraries."""

import errno
import re
from collections.abc import Iterator
from contextlib import contextmanager
from traceback import walk_tb

from cardio_ib_app.core.errors import InputError

_WRONG_CALL = re.compile(r"keyword(-only)? argument|positional argument|values for argument")
_PLAIN_VALUES = (type(None), str, bytes, int, float, list, tuple, dict)
_SYSTEM_ERRORS = (errno.EIO, errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.ENOSPC)


@contextmanager
def explained(
    problem: str, advice: str = "Copy or export it again", name: str = "The file"
) -> Iterator[None]:
    """Turns the error that a library raises for a damaged file into `problem` and `advice`.

    The libraries' own errors are of many types, name no file, and may quote a patient's details.
    A fault of the program is raised as it is, and a refusal by the system names its cause.
    """
    try:
        yield
    except InputError:
        raise
    except PermissionError:
        raise InputError(f"{name} may not be read. Check its permissions.") from None
    except MemoryError:
        raise InputError(
            f"{name} asks for more memory than is free. Close other programs or, if the file is "
            "small, copy or export it again."
        ) from None
    except Exception as error:
        if fault := program_fault(error):
            raise fault from None
        if isinstance(error, OSError) and error.errno in _SYSTEM_ERRORS:
            raise InputError(
                f"{name} could not be read, as the system reports: {error.strerror}. Check the "
                "computer and its disks, and try again."
            ) from None
        raise InputError(f"{problem}. {advice}.") from None


def program_fault(error: BaseException) -> BaseException | None:
    """Returns the error, or one that it wraps, if no file's content could have caused it."""
    if isinstance(error, AttributeError):
        return None if _is_missing_from_file(error) else error
    if isinstance(error, TypeError) and _WRONG_CALL.search(str(error)):
        return error
    # An UnboundLocalError is a parser's way of saying that a section never came.
    if isinstance(error, ImportError | ChildProcessError) or type(error) is NameError:
        return error
    wrapped = error.exceptions if isinstance(error, BaseExceptionGroup) else [error.__cause__]
    return next(filter(None, (program_fault(one) for one in wrapped if one)), None)


def _is_missing_from_file(error: AttributeError) -> bool:
    """Returns whether a parser met None or a plain value where part of its file was lost.

    pydicom gives a file's elements as capitalised attributes, and names lost ones in this error.
    """
    modules = [frame.f_globals.get("__name__", "") for frame, _ in walk_tb(error.__traceback__)]
    in_pydicom = bool(modules) and modules[-1].startswith("pydicom.")
    if error.name is None:
        return in_pydicom
    return (in_pydicom and error.name[0].isupper()) or isinstance(error.obj, _PLAIN_VALUES)
