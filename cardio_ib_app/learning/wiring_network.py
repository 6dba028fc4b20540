"""Training the network that scores how much a beat looks rightly wired."""

import numpy as np
import torch

from cardio_ib_app.analysis.faults.wiring import WIRINGS, wiring_features, without_p_wave
from cardio_ib_app.core.arrays import Array

_HIDDEN = 48
_EPOCHS = 80
_BATCH = 64
_LEARNING_RATE = 4e-3
_WEIGHT_DECAY = 0.15
_DROPOUT = 0.1
_NO_P_SHARE = 0.25
"""This share of beats lose their P wave, as a lone beat or one in atrial fibrillation does."""
_GAIN_SD, _LIMB_GAIN_SD, _TURN_SD_DEG, _NOISE_SD = 0.1, 0.2, 10.0, 0.03
_MISWIRED_SHARE = 0.003
"""A few of the recordings that are taken as right were themselves miswired."""


def train_wiring_network(beats: Array, seed: int = 0) -> dict[str, Array]:
    """Returns what `wiring_probabilities` needs, from the `frames` of rightly wired beats.

    Each time that a beat is shown, it is varied a little and given a wiring to be recognised.
    """
    random = np.random.default_rng(seed)
    beats = beats.astype(np.float32)
    covariance = np.mean(beats @ beats.mT, axis=0) / beats.shape[-1]
    inputs = wiring_features(beats[:: 1 + len(beats) // 500], covariance)
    mean, sd = inputs.mean(axis=(0, 1)), inputs.std(axis=(0, 1))
    # Rare wirings are drawn more often than they occur. The loss allows for that.
    shares = np.array([wiring.odds for wiring in WIRINGS]) ** 0.5
    shares /= shares.sum()
    log_shares = torch.tensor(np.log(shares), dtype=torch.float32)

    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        hidden, output = torch.nn.Linear(len(mean), _HIDDEN), torch.nn.Linear(_HIDDEN, 1, False)
        network = torch.nn.Sequential(hidden, torch.nn.ReLU(), output)
        optimiser = torch.optim.AdamW(network.parameters(), weight_decay=_WEIGHT_DECAY)
        batches = len(beats) // _BATCH
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _LEARNING_RATE, _EPOCHS * batches)
        for _ in range(_EPOCHS):
            for batch in np.array_split(random.permutation(len(beats)), batches):
                true = random.choice(len(WIRINGS), len(batch), p=shares)
                varied = zip(true, _varied(beats[batch], random), strict=True)
                recorded = np.array([WIRINGS[at].applied(beat) for at, beat in varied], np.float32)
                shown = (wiring_features(recorded, covariance) - mean) / sd
                # A beat's wirings lose the same inputs, or their scores could not be compared.
                kept = random.random((len(batch), 1, len(mean))) >= _DROPOUT
                shown = shown.astype(np.float32) * kept / (1 - _DROPOUT)
                scores = network(torch.from_numpy(shown))[..., 0] + log_shares
                chances = scores.softmax(dim=1)[np.arange(len(batch)), true]
                loss = -torch.log(chances + _MISWIRED_SHARE).mean()
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                schedule.step()
    weights = {
        "hidden_weights": hidden.weight.T,
        "hidden_biases": hidden.bias,
        "output_weights": output.weight[0],
    }
    arrays = {name: tensor.detach().numpy() for name, tensor in weights.items()}
    arrays |= {"covariance": covariance, "mean": mean, "sd": sd}
    return {name: array.astype(np.float32) for name, array in arrays.items()}


def _varied(beats: Array, random: np.random.Generator) -> Array:
    """Returns the beats with other gains, a turned frontal axis, noise, and some without P."""
    count = len(beats)
    turns = np.radians(random.normal(0, _TURN_SD_DEG, (count, 1, 1)))
    limbs = beats[:, :3]
    across = (np.roll(limbs, 1, axis=1) - np.roll(limbs, -1, axis=1)) / np.sqrt(3)
    limbs = np.cos(turns) * limbs + np.sin(turns) * across
    limbs *= random.lognormal(0, _LIMB_GAIN_SD, (count, 1, 1))
    chest = beats[:, 3:] * random.lognormal(0, _GAIN_SD, (count, 6, 1))
    varied = np.concatenate([limbs, chest], axis=1) + random.normal(0, _NOISE_SD, beats.shape)
    varied[:, :3] -= varied[:, :3].mean(axis=1, keepdims=True)
    has_no_p = (random.random(count) < _NO_P_SHARE) | (beats == without_p_wave(beats)).all((1, 2))
    return np.where(has_no_p[:, None, None], without_p_wave(varied), varied)
