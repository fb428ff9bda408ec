"""The hooks, one module for each framework. None imports its framework: it is handed the module to attach to."""

# Once the module on the left has been imported, the function on the right is called with it.
HOOKS = {
    "multiprocessing.process": "processes.attach",
    "multiprocessing.spawn": "processes.attach_to_spawn",
    "multiprocessing.reduction": "pools.attach_to_pickler",
    "multiprocessing.pool": "pools.attach",
    "concurrent.futures.process": "futures.attach",
    "torch.utils.data.dataloader": "data_loader.attach",
    "torch.multiprocessing": "torch_launchers.attach_to_spawn",
    "torch.distributed.elastic.multiprocessing.subprocess_handler": "torch_launchers.attach_to_torchrun",
    "ray.remote_function": "ray_core.attach_to_tasks",
    "ray.actor": "ray_core.attach_to_actors",
    "ray._private.worker": "ray_core.attach_to_worker",
    "ray.train.v2.api.data_parallel_trainer": "ray_train.attach",
    "ray.train.base_trainer": "ray_train.attach_to_v1",
    "ray.tune": "ray_tune.attach",
    "distributed.client": "dask.attach_to_client",
    "dask.multiprocessing": "dask.attach_to_processes",
    "joblib": "joblib.attach",
}
