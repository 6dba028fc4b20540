"""The range of beats that a network learns from."""

from dataclasses import dataclass, replace

import numpy as np

from cardio_ib_app.anatomy.model import Anatomy
from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.heart_model.blocks.conduction import FastLayers, VelocityField
from cardio_ib_app.heart_model.blocks.scar import with_scar
from cardio_ib_app.heart_model.monodomain import LONE_CELL_DURATION
from cardio_ib_app.heart_model.parameters import Parameters
from cardio_ib_app.heart_model.rhythms import RHYTHMS, Rhythm, possible_rhythms
from cardio_ib_app.signals.waves import ONSET_SHARE
from cardio_ib_app.simulation.scar import Scar, patch_nodes
from cardio_ib_app.simulation.tissue import size_share

PHYSICS_VERSION = 3
"""Raise this when the same settings would give other beats, networks or marks. Caches key on it."""

ONSET_ERROR_MS = 2.5

# Beat detectors differ in the share of the QRS's peak that they call its onset.
_ONSET_LEVEL = (0.03, 0.12)
_SCAR_ATTEMPTS = 200
_CONDUCTED_VARIATION = 0.7


@dataclass(frozen=True)
class DistanceBand:
    """The muscle at a range of distances from a point."""

    centre_mm: tuple[float, float, float]
    nearest_mm: float = 0.0
    farthest_mm: float | None = None

    def holds(self, points_mm: Array) -> Array:
        gaps_mm = np.linalg.norm(points_mm - self.centre_mm, axis=-1)
        return np.asarray((gaps_mm >= self.nearest_mm) & (gaps_mm <= (self.farthest_mm or np.inf)))


@dataclass(frozen=True)
class Recipe:
    """The shares and ranges from which training beats are drawn."""

    paced_share: float = 0.68
    """The share of paced beats. The rest are sinus beats."""
    block_share: float = 0.4
    """The share of the sinus beats that have a blocked branch or fascicle."""
    scar_share: float = 0.55
    resting_share: float = 0.5
    """The share of the scars that are resting tissue. The rest are healed infarcts."""
    scar_irregularity: float = 0.12
    """The largest irregularity, as a share of the radius."""
    scar_radius_mm: tuple[float, float] = (15.0, 28.0)
    """The range of radii in an adult heart. A smaller heart has smaller scars."""
    velocities_m_per_s: tuple[tuple[float, float], ...] = ((0.7, 0.36), (0.7, 0.5))
    """Pairs of velocities along and across fibres."""
    endocardial_m_per_s: tuple[float, float] = (0.6, 1.6)
    """The range of endocardial velocities in paced beats."""
    paced_speed: tuple[float, float] = (0.8, 2.3)
    conducted_speed: tuple[float, float] = (0.75, 1.4)
    """How much faster than simulated the activation is played."""
    recovery_speed: tuple[float, float] = (0.8, 1.3)
    heart_shift_mm: float = 2.5
    heart_turn_deg: float = 3.0
    electrode_shift_mm: float = 4.0
    """These three are the standard deviations of the errors of geometry, along each axis."""
    upright_turn_deg: float = 0.0
    """The heart is also turned about the body's long axis, evenly up to this far either way."""
    origins: DistanceBand | None = None
    scar_centres: DistanceBand | None = None
    """Where paced beats may start, and where scars may be centred; by default anywhere."""
    noise_db: tuple[float, float] = (24.0, 50.0)
    cut_off_share: float = 0.3
    """The share of ECGs that end early. Each may also start late."""
    drifts: bool = True
    """Whether the baseline also drifts, by as much as the noise."""
    lead_loss_share: float = 0.2
    """The share of ECGs that lack up to a quarter of their leads."""
    sharp_share: float = 0.5
    """The share of beats from the eikonal engine, which has its own ranges of velocity, duration
    and geometry. The rest are from Aliev-Panfilov."""

    @property
    def varies_geometry(self) -> bool:
        errors = self.heart_shift_mm, self.heart_turn_deg, self.electrode_shift_mm
        return any(errors) or bool(self.upright_turn_deg)

    @property
    def varies_the_ecg(self) -> bool:
        """Whether one simulation can give several ECGs."""
        return self.varies_geometry or self.sharp_share > 0 or 0 < self.resting_share < 1


def draw_onset_ms(ecg_mv: Array, time_ms: Array, random: np.random.Generator) -> float:
    """Draws a time at which a beat detector might put the onset of this QRS."""
    return onset_ms(ecg_mv, time_ms, log_uniform(random, _ONSET_LEVEL))


def onset_ms(ecg_mv: Array, time_ms: Array, level: float = ONSET_SHARE) -> float:
    """Returns the time at which this QRS first reaches the share `level` of its peak."""
    rms_mv = np.maximum.accumulate(np.linalg.norm(ecg_mv, axis=0))
    return float(np.interp(level * rms_mv[-1], rms_mv, time_ms))


def log_uniform(random: np.random.Generator, limits: tuple[float, float]) -> float:
    return float(np.exp(random.uniform(*np.log(limits))))


def draw_parameters(anatomy: Anatomy, recipe: Recipe, random: np.random.Generator) -> Parameters:
    """Draws one beat for the Aliev-Panfilov engine."""
    scar = _draw_scar(anatomy, recipe, random)
    durations_ms = LONE_CELL_DURATION.mean * [1, *random.uniform(0, 1.6, 2), 1]
    durations_ms[3] += random.normal(0, 15)
    beat = _draw_rhythm(anatomy, recipe, scar, random)
    return with_scar(beat.with_blocks(LONE_CELL_DURATION.at(durations_ms)), scar)


def draw_scar_kind(recipe: Recipe, random: np.random.Generator) -> str:
    return "resting" if random.random() < recipe.resting_share else "healed"


def _draw_rhythm(
    anatomy: Anatomy, recipe: Recipe, scar: Scar | None, random: np.random.Generator
) -> Parameters:
    if random.random() >= recipe.paced_share:
        conducted = draw_rhythm(anatomy, replace(recipe, paced_share=0), random)
        # Muscle that is faster than the engine's own would make its time step unstable.
        return conducted.parameters().without(VelocityField).drawn(random, _CONDUCTED_VARIATION)
    site_mm = random.choice(anatomy.grid.positions_mm[_pacing_sites(anatomy, recipe, scar)])
    speed, paced = log_uniform(random, recipe.endocardial_m_per_s), RHYTHMS["ectopic"]
    return paced.parameters().with_blocks(
        FastLayers(m_per_s=(speed, speed)), *paced.foci([site_mm])
    )


def draw_rhythm(anatomy: Anatomy, recipe: Recipe, random: np.random.Generator) -> Rhythm:
    """Draws by the rhythms' own shares, scaled by how the recipe differs from the usual one."""
    rhythms = [one for one in possible_rhythms(anatomy).values() if one.source_count == 1]

    def share(rhythm: Rhythm, recipe: Recipe) -> float:
        conducted = recipe.block_share if any(rhythm.late_ms) else 1 - recipe.block_share
        return (1 - recipe.paced_share) * conducted if rhythm.system else recipe.paced_share

    shares = np.array([one.share * share(one, recipe) / share(one, Recipe()) for one in rhythms])
    return rhythms[random.choice(len(rhythms), p=shares / shares.sum())]


def _draw_scar(anatomy: Anatomy, recipe: Recipe, random: np.random.Generator) -> Scar | None:
    if random.random() >= recipe.scar_share:
        return None
    for _ in range(_SCAR_ATTEMPTS):
        scar = Scar(draw_patch(anatomy, recipe, random), draw_scar_kind(recipe, random))
        if recipe.origins is None or _pacing_sites(anatomy, recipe, scar).any():
            return scar
    raise InputError(f"In '{anatomy.name}', every scar drawn covers all the pacing sites.")


def _pacing_sites(anatomy: Anatomy, recipe: Recipe, scar: Scar | None) -> Array:
    allowed = _within(anatomy, recipe.origins)
    return allowed & (scar.speed_share(anatomy.grid) == 1) if scar else allowed


def _within(anatomy: Anatomy, region: DistanceBand | None) -> Array:
    grid = anatomy.grid
    return region.holds(grid.positions_mm) if region else np.ones(grid.node_count, bool)


def draw_patch(
    anatomy: Anatomy, recipe: Recipe, random: np.random.Generator, growth: float = 1.0
) -> Array:
    volumes_ml = anatomy.grid.volumes_ml * _within(anatomy, recipe.scar_centres)
    centre_mm = random.choice(anatomy.grid.positions_mm, p=volumes_ml / volumes_ml.sum(dtype=float))
    radius_mm = growth * size_share(anatomy) * random.uniform(*recipe.scar_radius_mm)
    irregularity, seed = random.uniform(0, recipe.scar_irregularity), int(random.integers(2**31))
    return patch_nodes(anatomy, centre_mm, radius_mm, irregularity, seed)
