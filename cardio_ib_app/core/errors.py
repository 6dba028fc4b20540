"""The one error that bad input raises."""

from pathlib import Path


class InputError(Exception):
    """The error for input that cannot be used.

    Parameters
    ----------
    message : str
        It names the input, what was found and what to do.
    option : str, optional
        The setting that would settle it, such as "rate" or "unit", for the window to ask about.
    choices : tuple of str
        That setting's possible values, where the file offers some.

    Examples
    --------
    >>> try:
    ...     cib.read_recording("ecg.csv")
    ... except cib.InputError as error:
    ...     print(error)
    """

    def __init__(
        self, message: str, option: str | None = None, choices: tuple[str, ...] = ()
    ) -> None:
        super().__init__(message)
        self.option = option
        self.choices = choices


def require_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check its name and folder.")
