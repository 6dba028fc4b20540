"""The user's corrections to an anatomy. Every default means no change."""

from dataclasses import KW_ONLY, dataclass

import numpy as np

from cardio_ib_app.core.errors import InputError

_FARTHEST_MM = 500.0


@dataclass(frozen=True)
class ElectrodeShift:
    """Along the skin, as `Adjustment` moves them all."""

    name: str
    _: KW_ONLY
    round_mm: float = 0.0
    up_mm: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Adjustment:
    heart_shift_mm: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """To the patient's left, back and head."""
    heart_turn_deg: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """About those three axes in turn, through the heart's centre. The last, if positive, takes
    the front of the heart to the left."""
    electrodes_round_mm: float = 0.0
    """Along the skin; on the chest, towards the patient's left."""
    electrodes_up_mm: float = 0.0
    electrode_shifts: tuple[ElectrodeShift, ...] = ()
    """Added to the shift of them all."""
    apex_mm: tuple[float, float, float] | None = None
    """The long axis runs from this point, in the heart mesh's frame, through the LV's centre."""
    axis_tilt_deg: tuple[float, float] = (0.0, 0.0)
    """Swings the axis's apical end towards the septum, and towards the anterior wall."""
    flip_axis: bool = False
    swap_ventricles: bool = False
    segment_turn_deg: float = 0.0
    """About the long axis, from the septum towards the anterior wall."""

    def __post_init__(self) -> None:
        shifts_mm = [*self.heart_shift_mm, self.electrodes_round_mm, self.electrodes_up_mm]
        shifts_mm += [mm for one in self.electrode_shifts for mm in (one.round_mm, one.up_mm)]
        if not np.isfinite([*shifts_mm, *self.heart_turn_deg, *self.of_ventricles]).all():
            raise InputError("A correction of the anatomy is not a number. Give mm and degrees.")
        if (farthest_mm := max(map(abs, shifts_mm))) > _FARTHEST_MM:
            raise InputError(
                f"A shift of {farthest_mm:g} mm is too far. Give up to {_FARTHEST_MM:g} mm."
            )

    @property
    def of_ventricles(self) -> tuple[float, ...]:
        """The numbers that change the heart's own coordinates; none if they are as found."""
        numbers = (
            *self.axis_tilt_deg,
            self.flip_axis,
            self.swap_ventricles,
            self.segment_turn_deg,
            *(self.apex_mm or ()),
        )
        return tuple(map(float, numbers)) if any(numbers) or self.apex_mm else ()

    @property
    def moves_heart(self) -> bool:
        return any((*self.heart_shift_mm, *self.heart_turn_deg))

    @property
    def moves_electrodes(self) -> bool:
        return bool(self.electrodes_round_mm or self.electrodes_up_mm or self.electrode_shifts)
