"""Runs the command as a user does, and makes small payloads and reports for it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]

# Where pip puts it, or else where `./dev` does.
SHIPSCAN = shutil.which("shipscan", path=os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]]))

MARKUP = "</script><img src=x onerror=\"document.title='hacked'\"><!--<script>{{diff}}&amp;"
ESCAPES = "\x1b]0;title\x07\x9b2J\u202e\r\n\x7f"


def shipscan(*arguments, status=0, **options):
    assert SHIPSCAN, "the shipscan command is neither beside this Python nor on PATH"
    command = [SHIPSCAN, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=600, check=False, **options)
    assert result.returncode == status, result.stdout + result.stderr
    return result


def as_json(command, *arguments, **options):
    return json.loads(shipscan(command, "--format=json", *arguments, **options).stdout)


def complaint(*arguments, **options):
    """The one line with which the command gives up."""
    result = shipscan(*arguments, status=2, **options)
    assert result.stdout == ""
    [line] = result.stderr.splitlines()
    assert line.startswith("shipscan: ")
    return line


def brief(findings):
    return [f"{finding['code']} {finding['path']}" for finding in findings]


def node(name, content, kind="named"):
    """A row of a size tree, from a size or from a dict of its parts."""
    children = [node(*item) for item in content.items()] if isinstance(content, dict) else []
    size = sum(child["bytes"] for child in children) if children else content
    children.sort(key=lambda child: -child["bytes"])
    return {"name": name, "type": "dict" if children else "bytes", "kind": kind, "bytes": size, "children": children}


def finding(code, path, severity="error", **more):
    fields = {"type": "Client", "message": "it cannot leave", "help": "leave it", "location": None, "count": 1}
    return {"code": code, "severity": severity, "path": path, **fields, **more}


def report(parts, findings=(), root="task"):
    tree = node(root, parts)
    ok = all(each["severity"] != "error" for each in findings)
    head = {"schema": 1, "ok": ok, "serializer": "pickle", "total_bytes": tree["bytes"]}
    return {**head, "findings": list(findings), "largest": [], "tree": tree}


def report_naming(name):
    """A report with this name in every one of its strings."""
    location = {"file": name, "line": 3, "column": 1, "name": name, "remark": name, "source": f"x = {name}"}
    texts = dict.fromkeys(["type", "detail", "message", "help"], name)
    made = report({name: {name: 5000}}, [finding("socket", name, location=location, notes=[name], **texts)], root=name)
    made["tree"]["children"][0]["children"][0].update(type=name, detail=name, also_held_by=[name])
    return {**made, "serializer": name, "silenced": [finding("lock", name)]}


def in_source(file, line, source="self.db = connect()", severity="error", path="loader.dataset.db"):
    location = {"file": file, "line": line, "column": 14, "name": "db", "remark": "is assigned", "source": source}
    return finding("connection", path, severity, location=location)


def source_report(*findings, root="."):
    """As `shipscan lint` writes one."""
    made = report({"train.py:10": 0}, findings, root)
    made["tree"].update(type="", detail="412 files, 1 ship point")
    made["tree"]["children"][0].update(type="a DataLoader's workers", detail="forking, start method spawn")
    return {**made, "subject": "source", "serializer": ""}


def save(path, content):
    path.write_text(json.dumps(content))
    return path
