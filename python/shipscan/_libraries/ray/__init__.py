"""Ray, with Train, Tune, Data and Serve."""

from shipscan._hooks.patches import in_turn
from shipscan._libraries.cloudpickle import Cloudpickle
from shipscan._libraries.ray import apps, core, in_source, references, results, train, tune, workers
from shipscan._model.rules import Dump, Library


class RayCloudpickle(Cloudpickle):
    name, pickler = "ray", "ray.cloudpickle:CloudPickler"
    large_capture_help = "pass it with ray.put() or tune.with_parameters(), and use the parameter, not the global"
    gpu_help = "ask for a GPU with num_gpus"


LIBRARY = Library(
    "ray",
    serializers=[RayCloudpickle],
    substitutes=references.SUBSTITUTES,
    dumps=[
        Dump("ray.cloudpickle.cloudpickle", "dump", "obj", "ray"),
        Dump("ray.cloudpickle.cloudpickle_fast", "dump", "obj", "ray"),
    ],
    in_source=in_source.IN_SOURCE,
    hooks={
        "ray.exceptions": results.attach,
        "ray.data.dataset": apps.attach_to_data,
        "ray.serve._private.config": apps.attach_to_serve,
        "ray.remote_function": core.attach_to_tasks,
        "ray.actor": core.attach_to_actors,
        "ray._private.worker": in_turn(core.attach_to_worker, workers.attach_to_worker),
        "ray._private.function_manager": workers.attach_to_functions,
        "ray.train.v2.api.data_parallel_trainer": train.attach,
        "ray.train.base_trainer": train.attach_to_v1,
        "ray.tune": tune.attach,
    },
    recent_modules="ray.train.v2.api.data_parallel_trainer",
)
