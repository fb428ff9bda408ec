"""Small projects. The findings are exactly the lines that end in `# here`, and those named `ok_` have none."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from linting import lint, marked, places, projects_in, write

EXAMPLES = Path(__file__).parents[3] / "examples"
RUNNABLE = projects_in("runnable.txt")
PROJECTS = {**projects_in("training.txt"), **projects_in("idioms.txt"), **RUNNABLE}
AS_ON_A_MAC = """
import multiprocessing.context as context
context._default_context._default_context = context._concrete_contexts["spawn"]
"""


@pytest.mark.parametrize("name", PROJECTS)
def test_the_findings_are_the_marked_lines(name, tmp_path):
    write(tmp_path, PROJECTS[name])
    assert bool(marked(PROJECTS[name])) != name.startswith("ok_")
    assert places(lint(tmp_path)) == marked(PROJECTS[name])


@pytest.mark.parametrize("name", RUNNABLE)
def test_the_marked_projects_are_those_that_fail_where_workers_are_spawned(name, tmp_path):
    write(tmp_path, {**RUNNABLE[name], "sitecustomize.py": AS_ON_A_MAC})
    environment = {"PATH": os.environ["PATH"], "PYTHONPATH": f"{tmp_path}:{tmp_path}/src"}
    done = subprocess.run([sys.executable, "main.py"], cwd=tmp_path, env=environment, capture_output=True, timeout=120)
    assert (b"Traceback" not in done.stderr) == name.startswith("ok_"), done.stderr.decode()


@pytest.mark.parametrize(
    ("example", "code", "path"),
    [
        ("ray_train_client.py", "connection", "train.dataset.s3"),
        ("ray_tune_global.py", "large-capture", "objective.FEATURES"),
        ("spawn_data_loader.py", "unpicklable", "loader.dataset.info"),
    ],
)
def test_the_examples_causes_are_found_and_their_fixes_are_clean(example, code, path, tmp_path):
    text = (EXAMPLES / example).read_text()
    write(tmp_path, {example: text})
    assert [(each["code"], each["path"]) for each in lint(tmp_path)] == [(code, path)]
    write(tmp_path, {example: text.replace('"--fixed" in sys.argv', "True").replace("if fixed:", "if True:")})
    assert lint(tmp_path) == []


def test_under_fork_only_what_is_still_pickled_fails_and_a_shared_handle_is_a_warning(tmp_path):
    for name in ("defaultdict_lambda_vocabulary", "global_assigned_under_guard", "h5py_dataset_from_factory"):
        write(tmp_path / name, PROJECTS[name])
    found = [(each["code"], each["severity"]) for each in lint(tmp_path, "fork")]
    assert found == [("local-object", "error"), ("fork-shared-handle", "warning")]


@pytest.mark.parametrize("package", ["concurrent", "multiprocessing"])
def test_real_code_is_followed_to_the_end_and_is_clean(package):
    assert lint(Path(os.__file__).parent / package) == []
