"""The one error that bad input raises."""

from pathlib import Path


class InputError(Exception):
    """Input that cannot be used. The message names it, what was found and what to do.

    `option` names the setting that would settle it, such as "rate" or "unit", so that the window
    can ask for it. `choices` are its possible values, where the file offers some.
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
