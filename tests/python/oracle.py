"""Checked reports, and the real serializers that they are compared with."""

import io
import json
import pickle
import subprocess
import sys
import textwrap
from multiprocessing.reduction import ForkingPickler
from pathlib import Path

import cloudpickle
import dill
import shipscan


def checked(report):
    nodes = [json.loads(report.to_json())["tree"]]
    assert nodes[0]["bytes"] == report.total_bytes
    while nodes:
        node = nodes.pop()
        assert not node["children"] or sum(child["bytes"] for child in node["children"]) == node["bytes"], node["name"]
        nodes += node["children"]
    return report


def scan(obj, serializer="cloudpickle", **options):
    return checked(shipscan.inspect(obj, serializer, **options))


def summary(report):
    return [f"{f.code} {f.path}" + (f" x{f.count}" if f.count > 1 else "") for f in report.findings]


def findings(obj, serializer="cloudpickle", **options):
    return summary(scan(obj, serializer, **options))


def dumps(obj, serializer, protocol=None):
    if serializer == "ray":
        import ray.cloudpickle

        return ray.cloudpickle.dumps(obj, protocol)
    if serializer == "forking":
        file = io.BytesIO()
        ForkingPickler(file, protocol).dump(obj)
        return file.getvalue()
    return {"pickle": pickle, "cloudpickle": cloudpickle, "dill": dill}[serializer].dumps(obj, protocol=protocol)


def disagreement(obj, serializer, protocol=None):
    """How the report differs from a real dump, if it does. Findings on loading are not a dump's business."""
    report = scan(obj, serializer, protocol=protocol, spawning=False)
    errors = [f for f in report.findings if f.severity == "error" and f.code != "load-fails"]
    try:
        size = len(dumps(obj, serializer, protocol))
    except Exception as error:
        return None if errors else f"passed, but the dump raises {error!r}"
    if errors:
        return f"dumps, but:\n{report}"
    if abs(report.total_bytes - size) > max(256, size / 100):
        return f"{report.total_bytes} bytes, but the dump has {size}"
    return None


def run_script(folder, source):
    """Runs the source as a real `__main__`, with this module's helpers at hand, and returns what it prints."""
    script = folder / "script.py"
    header = f"import sys; sys.path.append({str(Path(__file__).parent)!r}); from oracle import *"
    script.write_text(header + textwrap.dedent(source))
    result = subprocess.run([sys.executable, script], capture_output=True, text=True, check=False, cwd=folder)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.strip()
