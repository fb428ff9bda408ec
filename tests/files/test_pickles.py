import collections
import fractions
import functools
import gzip
import pickle
import pickletools
import random
import subprocess

import cloudpickle
import dill
import numpy as np
import pandas as pd
import pytest
from reading import Sizes, detail

Pair = collections.namedtuple("Pair", "left right")
every_protocol = pytest.mark.parametrize("protocol", range(6))


class Holder:
    def __init__(self, **attributes):
        vars(self).update(attributes)


class Slotted:
    __slots__ = ("table",)


class Registry(dict):
    pass


class RunsCommand:
    def __init__(self, *command):
        self.command = command

    def __reduce__(self):
        return subprocess.check_call, (self.command,)


def sizes(file, value, protocol=4, module=pickle):
    file.write_bytes(module.dumps(value, protocol))
    return Sizes(file)


def spans(data, keys):
    """The bytes from each key's opcode to the next one's, according to pickletools, less those of frames."""
    opcodes = list(pickletools.genops(data))
    starts = [next(at for _, argument, at in opcodes if argument == key) for key in keys]
    frames = [at for opcode, _, at in opcodes if opcode.name == "FRAME"]
    return {
        key: end - start - 9 * sum(start <= at < end for at in frames)
        for key, start, end in zip(keys, starts, starts[1:], strict=False)
    }


@every_protocol
def test_each_key_is_charged_exactly_its_own_opcodes(file, protocol):
    value = {
        "text": "é€\n" * 30_000,
        "blob": bytes(range(256)) * 300,
        "numbers": [*range(-500, 2500), 2**200, *[0.5] * 2000, None, True],
        "nested": {"inner": [(1, "two", {3}), frozenset([4]), bytearray(b"five")]},
        "instance": Holder(table=list(map(str, range(500)))),
        "last": None,
    }
    report = sizes(file, value, protocol)
    assert report.format == "pickle"
    for key, size in spans(file.read_bytes(), list(value)).items():
        # At protocol 0 each entry has a SETITEM, which is the dict's own.
        assert report[f"['{key}']"]["bytes"] == size - (protocol == 0), key
    assert report["['numbers'][*]"]["count"] == len(value["numbers"])
    assert report["['blob']"]["type"] == "bytes"
    assert report["['instance']"]["type"] == "test_pickles.Holder"
    assert report["['instance'].table[*]"]["count"] == 500


def random_value(rng, made, depth):
    kind = rng.randrange(8) if depth else 0
    if kind == 0:
        return rng.choice([None, rng.random(), rng.getrandbits(80), rng.randbytes(rng.randrange(600)), "word", *made])
    items = [random_value(rng, made, depth - 1) for _ in range(rng.randrange(5))]
    named = {f"field{i}": item for i, item in enumerate(items)}
    forms = [items, tuple(items), named, Holder(**named), Registry(named), collections.deque(items), Pair(items, named)]
    made.append(forms[kind - 1])
    if kind == 1:
        items.append(items)
    return made[-1]


@every_protocol
def test_nothing_of_a_random_graph_is_left_over(file, protocol):
    rng, made = random.Random(protocol), []
    value = {"graph": [random_value(rng, made, 4) for _ in range(40)], "last": None}
    report = sizes(file, value, protocol)
    assert report["['graph']"]["bytes"] == spans(file.read_bytes(), list(value))["graph"] - (protocol == 0)


@every_protocol
def test_a_value_that_a_cycle_writes_twice_is_not_blamed_on_its_neighbour(file, protocol):
    pair, both = Pair("x" * 9000, []), ("y" * 9000, [])
    pair.right.append(pair)
    both[1].append(both)
    report = sizes(file, (Holder(), pair, both), protocol)
    assert [report[f"[{i}]"]["bytes"] // 9000 for i in range(3)] == [0, 1, 1]


@every_protocol
def test_paths_are_keys_attributes_and_positions(file, protocol):
    big = [str(i) * 20_000 for i in range(7)]
    slotted = Slotted()
    slotted.table = big[0]
    value = Holder(
        slotted=slotted if protocol >= 2 else Holder(table=big[0]),
        ordered=collections.OrderedDict(first=big[1]),
        registry=Registry(entry=big[2]),
        pair=Pair(1, big[3]),
        both=(1, big[4]),
        items=[*"abcdefg", big[5]],
        bound=functools.partial(print, end=big[6]),
    )
    largest = {row["path"] for row in sizes(file, value, protocol).report["largest"][:7]}
    paths = "slotted.table ordered['first'] registry['entry'] pair[1] both[1] items[7] bound.end"
    assert largest == {f"saved.{path}" for path in paths.split()}


def test_a_shared_value_is_charged_once_and_its_other_holder_is_named(file):
    table = list(range(10_000))
    report = sizes(file, {"first": table, "second": table})
    assert report["['first']"]["also_held_by"] == ["saved['second']"]
    assert report["['second']"]["bytes"] < 16


def test_keys_that_are_data_and_values_stay_out_of_the_report(file):
    vectors = {
        "secretword" + "".join(letters): np.ones(3)
        for letters in zip("abcdefghij" * 7, sorted("abcdefg" * 10), strict=True)
    }
    value = {"alice@secret.example": bytes(50_000), "password": "secret", "vectors": vectors, "\x1b[2Jsecret": 1}
    value["vocabulary"] = {f"secret_{i}": np.int64(i) for i in range(100)}
    report = sizes(file, value)
    assert "secret" not in str(report.report)
    assert report["['vectors'][*]"]["count"] == 70


def test_a_value_keeps_its_row_after_a_sibling_that_fills_the_tree(file):
    def tree(depth):
        return Holder(**{f"child{depth}_{i}": tree(depth - 1) for i in range(30 if depth else 0)})

    report = sizes(file, {"tree": tree(3), "big": bytes(10**6)})
    assert (report.report["largest"][0]["path"], report["['big']"]["count"]) == ("saved['big']", 1)


def test_a_long_chain_folds_onto_itself(file):
    links = 200_000
    start = b"\x80\x02cchain\nLink\nq\0X\4\0\0\0nextq\x0100"
    file.write_bytes(start + b"h\0)\x81}h\1" * links + b"N" + b"sb" * links + b".")
    assert Sizes(file)[".next"]["count"] == links


@every_protocol
def test_arrays_show_their_shape_and_exactly_their_data(file, protocol):
    arrays = {"c": np.zeros((300, 40), "f4"), "f": np.zeros((20, 30), "i8", order="F"), "flags": np.zeros(700, bool)}
    if protocol < 3:  # These write bytes as text, where only ASCII has one byte for each.
        for array in arrays.values():
            array.ravel("K").view("u1")[:] = ord("a")
    report = sizes(file, {**arrays, "objects": np.array([{"blob": "x" * 9000}], object)}, protocol)
    for name, array in arrays.items():
        assert (report[f"['{name}']"]["type"], report[f"['{name}']"]["detail"]) == ("numpy.ndarray", detail(array))
        assert report.data(f"['{name}']") == array.nbytes + (protocol == 0)  # The end of its line.
    assert report["['objects'][0]['blob']"]["bytes"] > 9000


def test_buffers_that_travel_out_of_band_cost_nothing(file):
    file.write_bytes(pickle.dumps({"table": np.zeros(100_000)}, 5, buffer_callback=lambda _: None))
    assert Sizes(file)["['table']"]["detail"] == "float64[100000]"


def test_a_path_stops_at_a_data_frame(file):
    top = sizes(file, {"frame": pd.DataFrame({"a": range(9000), "b": 0.5}), "other": 1}).report["largest"][0]
    assert (top["path"], top["type"].rpartition(".")[2]) == ("saved['frame']", "DataFrame")


def test_a_function_pickled_by_value_shows_its_globals(file):
    scope = {"TABLE": np.zeros(50_000), "__name__": "__main__"}
    exec("def train(): return TABLE", scope)
    report = sizes(file, scope["train"], module=cloudpickle)
    assert (report[""]["type"], report.data(".TABLE")) == ("function", 400_000)
    top = sizes(file, scope["train"], module=dill).report["largest"][0]
    assert (top["path"].endswith("['TABLE']"), top["detail"]) == (True, "float64[50000]")


@pytest.mark.parametrize("protocol", [0, 2, 4])
@pytest.mark.parametrize("one_pickler", [False, True])
def test_pickles_in_a_row_are_shown_as_a_list(file, protocol, one_pickler):
    with file.open("wb") as out:
        pickler = pickle.Pickler(out, protocol)
        for step in range(5):
            (pickler if one_pickler else pickle.Pickler(out, protocol)).dump({"log": str(step) * 1000, "again": "log"})
    report = Sizes(file)
    assert (report[""]["detail"], report["[*]['log']"]["count"]) == ("5 pickles", 5)


def test_bytes_after_the_pickle_have_a_row(file):
    file.write_bytes(pickle.dumps([1]) + bytes(5000))
    assert Sizes(file)["[unread]"]["bytes"] == 5000


def test_a_gzip_file_of_several_members_is_one_stream(file):
    data = pickle.dumps({"noise": random.Random(0).randbytes(100_000)})
    file.write_bytes(gzip.compress(data[:50_000]) + gzip.compress(data[50_000:]))
    report = Sizes(file)
    assert (report.format, report["['noise']"]["bytes"]) == ("pickle (gzip)", pytest.approx(100_000, abs=600))


def test_python_2_opcodes(file):
    """Only Python 2 writes INST, OBJ, byte strings, and an OrderedDict as pairs. Python 3 still loads them."""
    pairs = b"ccollections\nOrderedDict\nq\0]q\1(]q\2(U\6weightT\xe8\3\0\0" + b"x" * 1000 + b"ee\x85R"
    data = b"\x80\2(" + pairs + b"(itest_pickles\nHolder\n(S'name'\nI01\ndb(ctest_pickles\nHolder\not."
    ordered, named, _ = pickle.loads(data)
    assert (list(ordered), vars(named)) == (["weight"], {"name": True})
    file.write_bytes(data)
    report = Sizes(file)
    assert report["[0]['weight']"]["bytes"] == 8 + 1005
    assert (report["[1].name"]["type"], report["[2]"]["type"]) == ("bool", "test_pickles.Holder")


@every_protocol
def test_a_pickle_that_would_run_a_command_runs_nothing(file, tmp_path, protocol):
    witness = tmp_path / "witness"
    report = sizes(file, {"payload": RunsCommand("touch", str(witness))}, protocol)
    assert report["['payload']"]["type"].endswith(".check_call")
    assert not witness.exists()
    pickle.loads(file.read_bytes())
    assert witness.exists()


def test_rows_below_an_outlier_keep_their_types(file):
    file.write_bytes(pickle.dumps([1, 2, {"xs": [fractions.Fraction(10**200 + i, 3) for i in range(50)]}]))
    row = Sizes(file)["[2]['xs'][*]"]
    assert (row["type"], row["count"]) == ("fractions.Fraction", 50)


def test_the_only_element_of_a_list_is_listed_by_its_parts(file):
    file.write_bytes(pickle.dumps({"states": [{"state": bytes(90_000), "groups": []}]}))
    assert Sizes(file).report["largest"][0]["path"] == "saved['states'][0]['state']"


def test_a_key_in_any_script_is_shown_if_it_looks_like_a_name(file):
    file.write_bytes(pickle.dumps(dict.fromkeys(["données", "学习率", "a\u202eb", "a\ud800", "deux\xa0mots"])))
    assert set(Sizes(file).rows) == {"", "['données']", "['学习率']", "[*]", "[other]"}
