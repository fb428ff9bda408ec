"""Brings the comparison to a `DataLoader`'s workers and to spawned ranks."""

from __future__ import annotations

import contextlib
import itertools
import sys
import time
import weakref
from collections.abc import Callable, Iterator
from typing import Any

from shipscan._compare import parent
from shipscan._compare.findings import Advice
from shipscan._compare.survey import Survey
from shipscan._compare.worker import Terms
from shipscan._hooks import crews
from shipscan._hooks.call_sites import call_site, in_place
from shipscan._hooks.crews import Crew
from shipscan._hooks.patches import patch
from shipscan._hooks.shipment import call_of
from shipscan._hooks.workers import Worker, tap
from shipscan._libraries.multiprocessing import workers
from shipscan._libraries.multiprocessing.processes import start_method
from shipscan._model import faults
from shipscan._model.call import Call
from shipscan._model.rules import Compared, Standing, Weights
from shipscan._platform import system

_SEED = "torch.utils.data.get_worker_info().seed"
_IN_LOADER = Advice(
    "set it again in worker_init_fn, or keep it in an attribute of the data set",
    f"seed or replace it in worker_init_fn, with {_SEED}",
    f"leave it to PyTorch, which seeds it for each worker and epoch, or seed it with {_SEED} % 2**32",
    "keep the path, and open the file at the first read in each worker",
)
_SAMPLE = 64
_MOST_LAUNCHES = 64

_crews: dict[int, Crew] = {}
"""By the data set's id."""
_at_start: dict[int, dict[str, str]] = {}
"""For a loader with persistent workers."""
system.after_fork(_crews.clear)
system.after_fork(_at_start.clear)


def _sample(tensor: Any) -> object:
    torch = sys.modules["torch"]
    is_plain = type(tensor) in (torch.Tensor, torch.nn.Parameter) and tensor.is_cpu and tensor.layout is torch.strided
    if not is_plain or tensor.is_shared() or not tensor.is_contiguous() or not tensor.untyped_storage().resizable():
        return None  # Memory that is not its own may be shared.
    return tuple(tensor.shape), tensor.detach().view(-1)[:: tensor.numel() // _SAMPLE + 1].tolist()


def _parameters(model: Any) -> Iterator[Any]:
    """A subclass may have its own `parameters()`."""
    for module in itertools.islice(queue := [model], 1000):
        yield from vars(module)["_parameters"].values()
        queue += [each for each in vars(module)["_modules"].values() if each is not None]


def _weights(model: Any) -> Weights | None:
    trained = (each for each in _parameters(model) if each is not None and each.requires_grad and each.is_cpu)
    first = list(itertools.islice(trained, 8))
    if not first:
        return None
    steps = sum(each._version for each in first)
    return Weights(all(each.is_shared() for each in first), steps, any(each.grad is not None for each in first))


COMPARED = [
    Compared("torch.Tensor", "data", _sample),
    Compared("torch.dtype torch.device", "data", repr),
    Compared(
        "torch._C.Generator", "generator", lambda each: each.get_state().tolist() if each.device.type == "cpu" else None
    ),
    Compared("torch.nn.modules.module.Module", "weights", _weights),
]
STANDING = [
    Standing(
        "PyTorch's global generator",
        "torch",
        lambda torch: torch.default_generator,
        "bernoulli multinomial rand rand_like randint randn randn_like randperm",
    ),
    Standing(
        "PyTorch's default dtype",
        "torch",
        lambda torch: torch.get_default_dtype(),
        "arange as_tensor empty eye full linspace nn ones rand randn tensor zeros",
        "set_default_dtype set_default_tensor_type",
    ),
]


def _call(dataset: object, collate: object) -> Call:
    loader = sys.modules["torch.utils.data.dataloader"].DataLoader
    return Call("loader", loader, [("dataset", dataset), ("collate_fn", collate)])


@contextlib.contextmanager
def _starting(launch: Callable[[], tuple[Crew, Terms] | None]) -> Iterator[None]:
    with faults.contained(crews.WHAT):
        if crews.is_on() and (launched := launch()):
            crews.starting.crew, crews.starting.terms = launched
    try:
        yield
    finally:
        crews.starting.crew = None


def _is_in_order(loader: Any) -> bool:
    sampler = loader.sampler if loader.batch_sampler is None else getattr(loader.batch_sampler, "sampler", None)
    is_fixed = type(sampler).__name__ in ("SequentialSampler", "list", "range")
    return is_fixed or getattr(sampler, "shuffle", None) is False


def _crew_of(loader: Any) -> Crew:
    """It lasts as long as the data set, for which a job may make a new loader in each epoch."""
    owner = loader.dataset if type(loader.dataset).__weakrefoffset__ else loader
    if id(owner) not in _crews:
        _crews[id(owner)] = Crew("a DataLoader's workers", _IN_LOADER)
        weakref.finalize(owner, _crews.pop, id(owner), None)
    return _crews[id(owner)]


def _launch(loader: Any) -> tuple[Crew, Terms] | None:
    site, began, crew = call_site(), time.monotonic(), _crew_of(loader)
    if not (crew.pace.is_due(site) and crew.launches < _MOST_LAUNCHES) and not loader.persistent_workers:
        return None
    survey, is_in_order = crews.survey_of(_call(loader.dataset, loader.collate_fn)), _is_in_order(loader)
    if loader.persistent_workers:
        _at_start[id(loader)] = parent.digests_of(survey)
        weakref.finalize(loader, _at_start.pop, id(loader), None)
    if is_forked := start_method(loader.multiprocessing_context) == "fork":
        copied = parent.copied_by_reading(survey, 1 if is_in_order else loader.num_workers)
        crews.say(copied, survey, crew.board, crew.destination, site, "fork")
    terms = crew.launch(survey, site, is_forked, copies_all=True, repeats_epochs=is_in_order)
    crew.pace.spent(began)
    return crew, terms


def _start(original: Callable[..., Any], /, iterator: Any, loader: Any, *args: Any, **kwargs: Any) -> None:
    with _starting(lambda: _launch(loader)):
        original(iterator, loader, *args, **kwargs)


def _reset(original: Callable[..., Any], /, iterator: Any, loader: Any, *args: Any, **kwargs: Any) -> None:
    with faults.contained(crews.WHAT):
        is_first = args[0] if args else kwargs.get("first_iter")
        if not is_first and id(loader) in _at_start and (crew := _crew_of(loader)).pace.is_due(None):
            began, survey = time.monotonic(), crews.survey_of(_call(loader.dataset, loader.collate_fn))
            set_up = crews.survey_of(call_of(loader.worker_init_fn)).functions
            found = parent.changed_since(_at_start[id(loader)], survey, set_up)
            crews.say(
                found, survey, crew.board, crew.destination, call_site(), start_method(loader.multiprocessing_context)
            )
            crew.pace.spent(began)
    original(iterator, loader, *args, **kwargs)


def _in_loader(worker: Worker, process: Any) -> None:
    kind, dataset, incoming, outgoing, _, _, collate, _, seed, initializer, number = process._args[:11]
    has_begun = False

    def shards_by_itself(survey: Survey) -> bool:
        """Then all shuffle alike, and each takes its part."""
        return bool(kind) and ("get_worker_info" in survey.names or not survey.functions)

    def on_item(item: Any) -> None:
        nonlocal has_begun
        if not has_begun and type(item) is tuple:
            has_begun = True
            occasion = f"{number} {0 if worker.terms.repeats_epochs else seed}"
            worker.begin(lambda: _call(dataset, collate), occasion, shards_by_itself)

    if initializer is not None:
        worker.note_run(call_of(initializer))
    tap(incoming, on_item, outgoing, worker.item_done)


def attach_to_loader(module: Any) -> None:
    patch(module._MultiProcessingDataLoaderIter, "__init__", _start)
    patch(module._MultiProcessingDataLoaderIter, "_reset", _reset)


def _spawn(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    def launch() -> tuple[Crew, Terms] | None:
        given = {**dict(zip(("fn", "args"), args, strict=False)), **kwargs}
        if "fn" not in given:
            return None
        crew, call = Crew("the ranks", Advice()), call_of(given["fn"], (0, *in_place(given.get("args"))))
        return crew, crew.launch(crews.survey_of(call), call_site(), draws_alike=True)

    with _starting(launch):
        return original(*args, **kwargs)


def _in_rank(worker: Worker, process: Any) -> None:
    function, rank, args = process._args[:3]
    workers.begin_alone(worker, call_of(function, (rank, *in_place(args))))


def attach_to_spawn(package: Any) -> None:
    patch(sys.modules["torch.multiprocessing.spawn"], "start_processes", _spawn, package)


def _watch_steps(worker: Worker) -> None:
    """A step's own hooks would be compiled with it."""

    def zero_grad(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        worker.item_done()
        return original(*args, **kwargs)

    patch(sys.modules["torch"].optim.Optimizer, "zero_grad", zero_grad)


workers.loops |= {
    "torch.utils.data._utils.worker._worker_loop": _in_loader,
    "torch.multiprocessing.spawn._wrap": _in_rank,
}
workers.on_weights.append(_watch_steps)
