"""Ray, as `lint` sees it."""

from shipscan._model.in_source import InSource, Ships, Way, under

_RAY = Way("ray")
_DATASET = "ray.data.Dataset"
_TRANSFORMS = "map map_batches flat_map filter"
_READERS = "range from_items from_numpy from_pandas read_csv read_json read_parquet read_images read_text"
_TRAINERS = "ray.train.torch.TorchTrainer ray.train.tensorflow.TensorflowTrainer ray.train.DataParallelTrainer"

IN_SOURCE = InSource(
    ships=[
        Ships("ray.remote.remote", "a Ray task or actor", _RAY, "", "self *"),
        Ships("ray.actor.method.remote", "a Ray actor", _RAY, "", "*", root="arguments"),
        Ships("ray.put", "Ray's object store", _RAY, "value", "value", root="value"),
        Ships(
            _TRAINERS, "Ray Train's workers", _RAY, "train_loop_per_worker", "train_loop_per_worker train_loop_config"
        ),
        Ships("ray.tune.Tuner", "Ray Tune's trials", _RAY, "trainable", "trainable param_space"),
        Ships("ray.tune.run", "Ray Tune's trials", _RAY, "run_or_experiment", "run_or_experiment config"),
        Ships(f"{_DATASET}.map", "Ray Data's workers", _RAY, "fn", "fn fn_args fn_kwargs fn_constructor_args"),
    ],
    aliases={
        "ray.remote.() ray.remote.options": "ray.remote",
        "ray.remote.remote.* ray.actor.method.options": "ray.actor.method",
        under("ray.data", _READERS): _DATASET,
        under(
            f"{_DATASET} {_DATASET}.map", "limit random_shuffle repartition sort select_columns materialize"
        ): _DATASET,
        under(f"{_DATASET} {_DATASET}.map", _TRANSFORMS): f"{_DATASET}.map",
    },
    keepers="ray.remote ray.tune.with_parameters ray.tune.with_resources",
    stored_apart="ray.put ray.tune.with_parameters",
    plain_bases="ray.tune.Trainable",
)
