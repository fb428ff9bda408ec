"""Ray Tune: the data is passed with tune.with_parameters, but one line still reads the global. Try it with --fixed."""

import sys
import tempfile
from typing import Any

import numpy as np
from ray import tune

FEATURES = np.ones((30_000, 1_000), dtype=np.float32)


def objective(config: dict[str, float], features: Any) -> dict[str, float]:
    total = features[0].sum() * config["rate"]
    return {"loss": float(total / len(FEATURES))}


def objective_fixed(config: dict[str, float], features: Any) -> dict[str, float]:
    total = features[0].sum() * config["rate"]
    return {"loss": float(total / len(features))}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as results:
        tuner = tune.Tuner(
            tune.with_parameters(objective_fixed if "--fixed" in sys.argv else objective, features=FEATURES),
            param_space={"rate": tune.uniform(0.1, 1)},
            run_config=tune.tuner.RunConfig(storage_path=results, verbose=0),  # Old releases have it only there.
        )
        tuner.fit().get_best_result("loss", "min")
    print("tuned")
