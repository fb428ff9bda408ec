"""Failures of the kinds that people have reported to other projects, each explained with no hook in place.

Each case takes a flag, with which it follows the advice, and names the report that it is modelled on.
"""

import copy
import dataclasses
import io
import json
import pickle
import ssl
import threading
import types
import weakref

import datasets
import dill
import pytest
import shipscan
import torch
import torch.distributed
from oracle import checked
from sklearn import base, feature_extraction, model_selection, pipeline
from torch import nn


def copy_of_a_normalised_layer(fixed):
    """pytorch/pytorch, report 28594."""
    model = nn.Sequential(nn.utils.weight_norm(nn.Linear(2, 2)))
    if fixed:
        model[0].weight = model[0].weight.detach()
    copy.deepcopy(model)(torch.ones(2))


class Experts(nn.Module):
    def __init__(self):
        super().__init__()
        self.group = torch.distributed.ProcessGroup(torch.distributed.HashStore(), 0, 1)


class ExpertsAlone(Experts):
    def __getstate__(self):
        state = dict(super().__getstate__())
        state.pop("group", None)
        return state


def moving_average_of_a_distributed_model(fixed):
    """microsoft/Tutel, report 177."""
    model = nn.ModuleDict({"experts": ExpertsAlone() if fixed else Experts()})
    torch.optim.swa_utils.AveragedModel(model)


class Schedule(torch.optim.lr_scheduler.LRScheduler):
    def __init__(self, shape):
        self.shape = shape
        super().__init__(torch.optim.SGD(nn.Linear(1, 1).parameters(), lr=1))

    def get_lr(self):
        return [1]


def checkpoint_of_a_schedule_with_a_weak_method(fixed):
    """pytorch/pytorch, report 88684."""
    owner = Estimator()
    schedule = Schedule(owner.fit if fixed else weakref.WeakMethod(owner.fit))
    checkpoint = {"epoch": 3, "schedule": schedule.state_dict()}
    torch.save(checkpoint, io.BytesIO())


def halve(value):
    return value / 2


def checkpoint_of_a_schedule_with_a_lambda(fixed):
    """real-world-sr, report 15."""
    schedule = Schedule(halve if fixed else lambda value: value / 2)
    torch.save({"schedule": schedule.state_dict()}, io.BytesIO())


class Fibers(nn.Module):
    def __init__(self, degrees):
        super().__init__()
        self.degrees = degrees


def whole_model_with_a_view_of_a_dict(fixed):
    """equiformer-pytorch, change 23."""
    view = {0: 8, 1: 4}.keys()
    model = nn.Sequential(nn.ReLU(), Fibers(list(view) if fixed else view))
    torch.save(model, io.BytesIO())


def state_that_holds_a_module(fixed):
    """pytorch/rl, change 4445."""
    state = {"step": 1, "backend": "json" if fixed else json}
    torch.save(state, io.BytesIO())


def pipeline_with_a_lambda(fixed):
    """scikit-learn, report 9467."""
    words = feature_extraction.text.CountVectorizer(preprocessor=str.lower if fixed else lambda text: text.lower())
    model = pipeline.Pipeline([("words", words)]).fit(["Some text"])
    pickle.dumps(model)


class Estimator(base.BaseEstimator):
    def __init__(self, guard=None, depth=1):
        self.guard, self.depth = guard, depth

    def fit(self, rows, labels=None):
        return self

    def score(self, rows, labels=None):
        return 0


def search_over_an_estimator_with_a_lock(fixed):
    """scikit-learn, report 6975."""
    estimator = Estimator(None if fixed else threading.Lock())
    model_selection.GridSearchCV(estimator, {"depth": [1]}, cv=2).fit([[0], [1]])


@dataclasses.dataclass
class Recipe:
    options: dict


def dataclass_turned_into_a_dict(fixed):
    """pangeo-forge-recipes, report 418."""
    recipe = Recipe({"ssl": "ca.pem" if fixed else ssl.create_default_context()})
    dataclasses.asdict(recipe)


def session_saved_with_dill(fixed):
    """dill, report 308."""
    session = types.SimpleNamespace(user="ann", context=None if fixed else ssl.create_default_context())
    dill.dumps(session)


def defaults_in_a_read_only_mapping(fixed):
    """pydantic, report 2192."""
    limits = types.MappingProxyType({"depth": 3})
    recipe = Recipe({"limits": dict(limits) if fixed else limits})
    copy.deepcopy(recipe)


class Prompts:
    def __init__(self, client):
        self.client = client

    def is_short(self, row):
        return len(row["text"]) < 9


def filter_by_a_method_in_several_processes(fixed):
    """verl, report 4893."""
    prompts = Prompts(None if fixed else ssl.create_default_context())
    datasets.Dataset.from_dict({"text": ["a", "b"]}).filter(prompts.is_short, num_proc=2)


CASES = [
    (copy_of_a_normalised_layer, "autograd-graph model[0]", "tensor.detach()"),
    (moving_average_of_a_distributed_model, "connection model.experts.group", 'state.pop("group", None)'),
    (checkpoint_of_a_schedule_with_a_weak_method, "unpicklable checkpoint['schedule']['shape']", "the object itself"),
    (checkpoint_of_a_schedule_with_a_lambda, "local-object object['schedule']['shape']", "top-level function"),
    (whole_model_with_a_view_of_a_dict, "unpicklable model[1].degrees", "list(view)"),
    (state_that_holds_a_module, "unpicklable state['backend']", "its name"),
    (pipeline_with_a_lambda, "local-object model['words'].preprocessor", "top-level function"),
    (search_over_an_estimator_with_a_lock, "lock estimator.guard", "keep it out"),
    (dataclass_turned_into_a_dict, "tls-context recipe.options['ssl']", "keep it out"),
    (session_saved_with_dill, "tls-context session.context", "leave `context` out"),
    (defaults_in_a_read_only_mapping, "unpicklable recipe.options['limits']", "dict(mapping)"),
    (filter_by_a_method_in_several_processes, "tls-context is_short.self.client", "leave it out"),
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("job", "cause", "advice"), CASES, ids=[each[0].__name__ for each in CASES])
def test_the_cause_is_named_and_the_advice_ends_it(job, cause, advice):
    with pytest.raises(Exception) as caught:  # noqa: PT011
        job(fixed=False)
    [finding] = checked(shipscan.why(caught.value)).findings
    assert f"{finding.code} {finding.path}" == cause
    assert advice in finding.help
    job(fixed=True)
