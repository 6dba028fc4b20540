import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from cardio_ib_app import InputError, assess, shuffle_difference, shuffle_distance
from cardio_ib_app.analysis.generative import shuffle

seeded = settings(max_examples=40, deadline=None, derandomize=True)
seeds = st.integers(0, 2**32)
radii = st.sampled_from([0, 0.9, 1, 2**0.5, 2, 2.5, 4, np.inf])
image_shapes = st.one_of(
    st.tuples(st.integers(1, 9), st.integers(1, 35)),
    st.tuples(st.integers(1, 4), st.integers(1, 4), st.integers(1, 18)),
)


def brute_force(first, second, radius, nodes_mm=None):
    """One way, from every pair of places."""
    places = np.argwhere(np.ones(first.shape)) if nodes_mm is None else nodes_mm
    ours, theirs = (item.reshape(len(places), -1).astype(float) for item in (first, second))
    near = cdist(places, places) <= radius + 1e-9
    gaps = np.where(near[..., None], np.abs(ours[:, None] - theirs[None]), np.inf)
    return gaps.min(axis=1).reshape(first.shape)


def check_against_brute_force(firsts, seconds, radius, nodes_mm=None):
    there, back = (
        np.array([[brute_force(*(a, b)[::way], radius, nodes_mm) for b in seconds] for a in firsts])
        for way in (1, -1)
    )
    for symmetric, expected in ((False, there), (True, (there + back) / 2)):
        options = {"symmetric": symmetric, "nodes_mm": nodes_mm}
        image = shuffle_difference(firsts[0], seconds[0], radius, **options)
        np.testing.assert_allclose(image, expected[0, 0], atol=1e-12)
        means = expected.reshape(len(firsts), len(seconds), -1).mean(axis=2)
        np.testing.assert_allclose(
            assess(firsts, seconds, radius, **options).distances, means, rtol=1e-5, atol=1e-6
        )


@seeded
@given(image_shapes, radii, seeds)
def test_images_match_brute_force(shape, radius, seed):
    stack = np.random.default_rng(seed).normal(size=(5, *shape))
    check_against_brute_force(stack[:2], stack[2:], radius)


@seeded
@given(st.integers(1, 40), st.sampled_from([(), (1,), (16,), (21,)]), radii, seeds)
def test_maps_and_sequences_on_a_mesh_match_brute_force(nodes, frames, radius, seed):
    random = np.random.default_rng(seed)
    stack = random.normal(size=(5, nodes, *frames))
    check_against_brute_force(stack[:2], stack[2:], radius, random.uniform(0, 5, (nodes, 3)))


@seeded
@given(image_shapes, seeds, st.booleans())
def test_the_invariants_hold(shape, seed, symmetric):
    first, second = np.random.default_rng(seed).integers(0, 256, (2, *shape), np.uint8)
    distances = [shuffle_distance(first, second, r, symmetric=symmetric) for r in (0, 1, 1.5, 2, 5)]
    assert distances[0] == pytest.approx(np.abs(first.astype(int) - second).mean())
    assert distances == sorted(distances, reverse=True)
    assert shuffle_distance(first, first, 2, symmetric=symmetric) == 0
    assert assess([first], [second, first], 2, symmetric=symmetric).generalisation == 0
    assert shuffle_distance(first, second, 2) == shuffle_distance(second, first, 2)


def test_a_shift_within_the_radius_costs_nothing():
    image = np.pad(np.random.default_rng(0).random((8, 8)), 4)
    assert shuffle_distance(image, np.roll(image, 2, axis=1), 2) == 0
    assert shuffle_distance(image, np.roll(image, 2, axis=1), 1.9) > 0.01


def test_a_large_common_offset_loses_no_digits():
    stack = np.random.default_rng(0).random((4, 8, 8))
    plain, lifted = (assess(s[:2], s[2:], 1).distances for s in (stack, stack + 1e9))
    np.testing.assert_allclose(lifted, plain, rtol=1e-5)
    stack[0] = 1e9
    np.testing.assert_allclose(assess(stack[:2], stack[2:], 1).distances[1], plain[1], rtol=1e-5)


def test_blocks_change_nothing_and_keep_memory_flat(monkeypatch):
    stack = np.random.default_rng(0).integers(0, 256, (330, 48, 48), np.uint8)
    whole = assess(stack[:130], stack[130:], 1).distances
    monkeypatch.setattr(shuffle, "_HELD_BYTES", 110_000)
    monkeypatch.setattr(shuffle, "_CACHED_BYTES", 35_000)
    tracemalloc.start()
    blocked = assess(stack[:130], stack[130:], 1).distances
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_array_equal(blocked, whole)
    assert peak_bytes < 2 * stack.size, "the stacks in float32 would take twice this"


def test_the_figures_are_means_of_the_nearest_with_their_standard_errors():
    def flat(*levels):
        return np.multiply.outer(levels, np.ones((3, 3)))

    found = assess(flat(0, 10), flat(1, 2, 6), 1)
    assert (found.specificity, found.generalisation) == pytest.approx((7 / 3, 2.5))
    assert found.specificity_se == pytest.approx(np.std([1, 2, 4], ddof=1) / 3**0.5)
    assert found.generalisation_se == pytest.approx(1.5)
    assert assess(flat(0), flat(1, 2), 1).generalisation_se is None


def test_images_are_cropped_and_then_resized():
    small = np.random.default_rng(0).random((6, 6))
    framed = np.pad(small, ((0, 3), (0, 1)), constant_values=np.nan)
    assert shuffle_distance(small, framed, 0, crop=[(0, 6), (0, 6)]) == 0
    ramps = [np.tile((np.arange(size) + 0.5) / size, (size, 1)) for size in (16, 64)]
    assert shuffle_distance(*ramps, 0, resize=(16, 16)) < 1e-3
    stripes = np.tile([1.0, 0, 0], (24, 8))
    assert shuffle_distance(stripes, np.full((8, 8), 1 / 3), 0, resize=(8, 8)) < 0.1


STACK = np.zeros((2, 4, 4))


@pytest.mark.parametrize(
    ("training", "options", "cause"),
    [
        (np.zeros((2, 4, 5)), {}, r"shapes differ.*\(4, 5\).*\(4, 4\)"),
        (np.zeros((0, 4, 4)), {}, "is empty"),
        ([], {}, "is empty"),
        ([np.zeros((4, 4)), np.zeros((4, 5))], {}, "different shapes"),
        (np.zeros((4, 4)), {}, "first axis counts the items"),
        (STACK + np.array([0, np.nan])[:, None, None], {}, "NaN, in item 1"),
        (STACK - np.inf, {}, "size inf"),
        (STACK + 1j, {}, "real numbers"),
        (np.ma.masked_equal(STACK, 0), {}, "masked"),
        (STACK, {"radius": -1}, "radius is -1"),
        (STACK, {"radius": np.nan}, "radius is nan"),
        (STACK, {"crop": [(0, 9), (0, 2)]}, "cannot be cropped"),
        (STACK, {"radius": None}, "radius is None"),
        (STACK, {"resize": 4}, "cannot be resized"),
        (STACK, {"resize": (10**6, 10**6)}, "the most is"),
        (STACK, {"nodes_mm": np.zeros((3, 3))}, "have 4 nodes"),
        (STACK, {"nodes_mm": np.zeros((4, 3)), "resize": (2, 2)}, "Only images"),
    ],
)
def test_bad_input_is_named(training, options, cause):
    with pytest.raises(InputError, match=cause):
        assess(training, STACK, **({"radius": 1} | options))
