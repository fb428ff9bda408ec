"""Ray's tasks, actors and `put`, and the hooks' way to Ray's workers."""

from __future__ import annotations

import copy
import os
import sys
from collections.abc import Callable, Hashable, Iterator
from typing import Any

from shipscan._hooks import policy, state
from shipscan._hooks.call_sites import in_place, outline
from shipscan._hooks.patches import patch
from shipscan._hooks.resends import Tasks
from shipscan._hooks.ship_point import ShipPoint
from shipscan._hooks.shipment import Limit, Shipment, call_of
from shipscan._model import faults
from shipscan._model.call import Call, named
from shipscan._model.classes import MISSING
from shipscan._receiver import Receiver

_LARGE_HELP = "store it once with ray.put(), pass the reference as an argument, and use that parameter"
_GPUS = "_shipscan_gpus"  # On an actor's handle. It is no part of what a handle serializes.


def _worker() -> Any:
    return sys.modules["ray._private.worker"].global_worker


def _hides_gpus() -> bool:
    """Whether Ray empties CUDA_VISIBLE_DEVICES for a worker that has asked for no GPU. The default has changed."""
    chosen = os.environ.get("RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO")
    if chosen is not None:
        return chosen.lower() in ("1", "true")
    setter = getattr(sys.modules["ray._private.utils"], "set_visible_accelerator_ids", None)
    return setter is None or not any(each is False for each in setter.__code__.co_consts)


def _visible_gpus(asked: float | None) -> float | None:
    if asked is None or "torch" not in sys.modules:
        return None
    if asked:
        return None if os.environ.get("RAY_EXPERIMENTAL_NOSET_CUDA_VISIBLE_DEVICES") else asked
    cuda = sys.modules.get("torch.cuda")
    if _hides_gpus() or not (cuda and cuda.is_initialized()):
        return 0
    nodes = sys.modules["ray"].nodes() if _worker().connected else ()
    return None if all(node["Resources"].get("GPU") for node in nodes if node["Alive"]) else 0


def to_ray(call: Call, destination: str, gpus: float | None = None, limited: str = "", **terms: Any) -> Shipment:
    """`gpus` is what the receiver has asked for. `limited` names the function, if Ray's limit applies to it."""
    if _worker().connected:
        _worker().get_serialization_context()  # It registers Ray's reducers.
    limits = sys.modules["ray._private.ray_constants"]
    limit = Limit(limits.FUNCTION_SIZE_ERROR_THRESHOLD, f"Ray refuses {limited}") if limited else None
    terms = {"large_help": _LARGE_HELP, "warn_bytes": limits.FUNCTION_SIZE_WARN_THRESHOLD, **terms}
    return Shipment(call, destination, "ray", Receiver(gpus=_visible_gpus(gpus)), limit=limit, **terms)


def is_rays_own(module: object) -> bool:
    return str(module).startswith("ray.")


def _is_exported(holder: Any, prefix: str) -> bool:
    """A definition travels once for each job."""
    job = "cluster_and_job" if hasattr(type(_worker()), "current_cluster_and_job") else "session_and_job"
    return bool(_worker().connected and getattr(holder, prefix + job) == getattr(_worker(), f"current_{job}"))


def _created(definition: Any, exported: bool, args: Any, kwargs: Any, options: Any, what: str) -> Iterator[Shipment]:
    if is_rays_own(definition.__module__):
        return
    call = call_of(definition, in_place(args), kwargs)
    if exported:
        call.function = MISSING
    limited = "" if call.function is MISSING else "a function" if what == "task" else "an actor class"
    gpu_help = f"give the {what} a GPU: @ray.remote(num_gpus=1)"
    yield to_ray(call, f"a Ray {what}", options.get("num_gpus") or 0, limited, gpu_help=gpu_help)


def _task(remote: Any, args: Any = None, kwargs: Any = None, *_: Any, **options: Any) -> Iterator[Shipment]:
    if not remote._is_cross_language:
        yield from _created(remote._function, _is_exported(remote, "_last_export_"), args, kwargs, options, "task")


def _task_key(remote: Any, args: Any = None, kwargs: Any = None, *_: Any, **options: Any) -> Hashable:
    return options.get("num_gpus"), outline(remote._function, args, kwargs)


def attach_to_tasks(module: Any) -> None:
    ShipPoint(_task, _task_key, tasks=Tasks()).attach(module.RemoteFunction, "_remote")


def _actor(remote: Any, args: Any = None, kwargs: Any = None, *_: Any, **options: Any) -> Iterator[Shipment]:
    about = remote.__ray_metadata__
    if not about.is_cross_language:
        cls = about.modified_class.__ray_actor_class__
        yield from _created(cls, _is_exported(about, "last_export_"), args, kwargs, options, "actor")


def _actor_key(remote: Any, args: Any = None, kwargs: Any = None, *_: Any, **options: Any) -> Hashable:
    return options.get("num_gpus"), remote.__ray_metadata__.class_name, outline(None, args, kwargs)


def _remember_gpus(original: Callable[..., Any], /, *args: Any, **options: Any) -> Any:
    handle = original(*args, **options)
    with faults.contained("note an actor's GPUs"):
        if not options.get("get_if_exists"):
            vars(handle)[_GPUS] = options.get("num_gpus") or 0
    return handle


def _method(
    handle: Any, method_name: str, args: Any = None, kwargs: Any = None, *_: Any, **__: Any
) -> Iterator[Shipment]:
    if handle._ray_is_cross_language or is_rays_own(handle._ray_actor_creation_function_descriptor.module_name):
        return
    signature = handle._ray_method_signatures[method_name]
    parameters = [each.name for each in signature if each.kind <= each.POSITIONAL_OR_KEYWORD]
    call = Call(method_name, type(_method), named(parameters, in_place(args), kwargs or {}))
    gpu_help = "give the actor a GPU: @ray.remote(num_gpus=1)"
    yield to_ray(call, "a Ray actor", vars(handle).get(_GPUS), gpu_help=gpu_help)


def _method_key(handle: Any, method_name: str, args: Any = None, kwargs: Any = None, *_: Any, **__: Any) -> Hashable:
    return method_name, vars(handle).get(_GPUS), outline(None, args, kwargs)


def attach_to_actors(module: Any) -> None:
    patch(module.ActorClass, "_remote", _remember_gpus)
    ShipPoint(_actor, _actor_key).attach(module.ActorClass, "_remote")
    ShipPoint(_method, _method_key, tasks=Tasks()).attach(module.ActorHandle, "_actor_method_call")


def _put(worker: Any, value: Any, *_: Any, **options: Any) -> Iterator[Shipment]:
    if not options.get("_tensor_transport"):
        yield to_ray(Call("value", type(value), (), value), "Ray's object store", on_purpose=True)


def _put_key(worker: Any, value: Any, *_: Any, **__: Any) -> Hashable:
    return outline(value) if policy.current.foresees else None


def _setup_hook(settings: str, users_hook: Any) -> Callable[[], None]:
    def shipscan_setup() -> None:
        """It travels whole, and uses no global, so that a worker without shipscan can run it."""
        try:
            from shipscan._hooks import resume

            resume(settings)
        except Exception:  # Runs in a process that may lack shipscan.
            pass
        if isinstance(users_hook, str):
            module, _, name = users_hook.rpartition(".")
            getattr(__import__(module, fromlist=[name]), name)()
        elif users_hook is not None:
            users_hook()

    return shipscan_setup


def _connect(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    with faults.contained("reach Ray's workers"):
        ray, config = sys.modules["ray"], kwargs.get("job_config")
        if kwargs.get("mode") == ray.SCRIPT_MODE and config is not None and not config._client_job:
            environment = dict(config.runtime_env or {})
            environment["env_vars"] = dict(environment.get("env_vars") or {})  # Ray writes to it.
            # A submitted job may come with a hook that is already exported, and Ray allows no second one.
            if ray._private.ray_constants.WORKER_PROCESS_SETUP_HOOK_ENV_VAR not in environment["env_vars"]:
                users_hook = environment.get("worker_process_setup_hook")
                environment["worker_process_setup_hook"] = _setup_hook(state.for_children(), users_hook)
                config = copy.copy(config)
                config.set_runtime_env(environment)
                kwargs["job_config"] = config
    return original(*args, **kwargs)


def attach_to_worker(module: Any) -> None:
    ShipPoint(_put, _put_key, launches=False).attach(module.Worker, "put_object")
    if policy.current.is_dry_run:
        os.environ.update(RAY_enable_worker_prestart="false", RAY_prestart_worker_first_driver="false")
    else:
        patch(module, "connect", _connect)
