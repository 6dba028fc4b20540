"""The process that `bench window` starts. It prints its figures as JSON."""

import json
import sys
import time

from cardio_ib_app.gui.app import open_window, prepare_process


def _measure(launched_s: float, folder: str) -> dict[str, float]:
    prepare_process()
    window = open_window()
    figures = {"window_s": time.time() - launched_s}

    from cardio_ib_app.gui.bench_steps import WindowBenchmark

    try:
        return figures | WindowBenchmark(window).measure(launched_s, folder)
    finally:
        window.close_without_asking()


if __name__ == "__main__":
    print(json.dumps(_measure(float(sys.argv[1]), sys.argv[2])))
