"""Questions about pictures."""

import numpy as np


def changed_share(before, after):
    return np.mean(np.abs(before - after).max(axis=2) > 20)


def drawn_share(pixels):
    return changed_share(pixels, pixels[0, -1])
