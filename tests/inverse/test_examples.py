import torch

from cardio_ib_app.inverse.network import examples
from cardio_ib_app.synthesis.beat_sets import FRAMES_MS
from cardio_ib_app.synthesis.recipe import Recipe


def test_every_drawn_ecg_is_that_of_the_living_nodes(monkeypatch):
    monkeypatch.setattr(examples, "_as_recorded", lambda scores, *_: (scores, None))
    torch.manual_seed(0)
    tmp = torch.randint(256, (6, 10, len(FRAMES_MS)), dtype=torch.uint8)
    tmp[0, :4] = 0
    transfer = torch.randn(10, 3)
    simulated = examples.Examples(
        ((tmp / 255).mT @ transfer)[:, None], tmp, torch.ones(3), Recipe()
    )
    overlays = examples.Overlays((torch.tensor([7, 8]),), transfer[None])

    batch = simulated.draw(40, torch.arange(10), overlays)
    wanted = (batch.tmp * batch.living[:, None]) @ transfer
    torch.testing.assert_close(batch.ecg, wanted, atol=1e-4, rtol=0)
    assert set(batch.living.sum(dim=1).tolist()) == {6, 8, 10}, "one scar of either kind, or none"
