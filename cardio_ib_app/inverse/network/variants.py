"""The kinds of network and the sizes of a training, which forms can read without torch."""

from dataclasses import dataclass

DEFAULT_BEATS, DEFAULT_STEPS, DEFAULT_BETA = 4000, 1600, 0.003
MIN_BEATS, MAX_BEATS, MIN_STEPS = 64, 50_000, 10


@dataclass(frozen=True)
class Variant:
    last_code: bool = False
    """Whether w comes from the last hidden code alone."""
    fixed_noise: float | None = None
    """The spread of w, in place of a learnt one. There is then no KL term."""

    @property
    def stochastic(self) -> bool:
        return self.fixed_noise is None


VARIANTS = {
    "svs": Variant(),
    "svs-deterministic": Variant(fixed_noise=0.0),
    "svs-l": Variant(last_code=True),
    "svs-l-deterministic": Variant(last_code=True, fixed_noise=0.0),
    "svs-noise-only": Variant(fixed_noise=0.1),
}
