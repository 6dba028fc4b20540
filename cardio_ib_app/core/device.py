"""Where the simulator and the networks run."""

from cardio_ib_app.core.errors import InputError

DEVICES = ("auto", "cpu", "cuda")


class OutOfGpuMemory(InputError):  # noqa: N818
    def __init__(self) -> None:
        super().__init__(
            "The GPU has too little free memory for even one beat at a time. Close other programs "
            "that use it, or choose the device 'cpu'.",
            option="device",
        )

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """Pickles it without its message, which the constructor does not take."""
        return type(self), ()


def choose_device(requested: str = "auto") -> str:
    """Returns "cpu" or "cuda". Unless the CPU is asked for, this imports torch."""
    if requested not in DEVICES:
        raise InputError(f"There is no device '{requested}'. Choose from {', '.join(DEVICES)}.")
    if requested == "cpu":
        return "cpu"

    import torch

    if torch.cuda.is_available():
        return "cuda"
    if requested == "cuda":
        raise InputError(
            f"The device 'cuda' was asked for, but torch {torch.__version__} finds no GPU. "
            "Choose 'auto' or 'cpu', or install a CUDA build of torch.",
            option="device",
        )
    return "cpu"


def check_device(requested: str) -> None:
    """Refuses a device that is not there, without importing torch for "auto"."""
    if requested != "auto":
        choose_device(requested)
