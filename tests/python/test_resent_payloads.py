"""A large value that goes to running workers again with every task."""

from jobs import passes

TASKS = """
import concurrent.futures, itertools, multiprocessing, re
FORK, SIZE = multiprocessing.get_context("fork"), 4_000_000

class Encoder:
    def __init__(self, size=SIZE):
        self.name, self.codebook = "words", bytearray(size)
    def encode(self, number):
        return self.codebook[number]
def look_up(table, row):
    return table[row]
def look_up_pair(pair):
    return look_up(*pair)
def keep(given):
    global kept
    kept = given
def look_up_kept(row):
    return kept[row]
encoder, table = Encoder(), bytes(SIZE)
"""


def test_each_way_of_resending_is_named_with_its_bytes_and_times(tmp_path):
    source = """
shipscan.install(mode="error"); listen()
def message():
    [(warning, _)] = said
    assert "initializer" in str(warning)
    return warning.report.findings[0].message.partition(": ")[2], *heard()

with FORK.Pool(1) as pool:
    assert list(pool.imap(encoder.encode, range(30))) == [0] * 30
    assert message() == ("4.0 MB x 30 tasks = 120.0 MB", "resent-payload encode.self.codebook")
    assert sum(pool.imap_unordered(encoder.encode, (row for row in range(30)))) == 0
    assert re.fullmatch(r"4.0 MB x 2\\d tasks = 10\\d.0 MB so far", message()[0])
    pool.starmap(look_up, [(table, row) for row in range(52)], chunksize=2)
    assert message() == ("4.0 MB x 26 tasks = 104.0 MB", "resent-payload look_up.table")
    pool.map(look_up_pair, [(table, row) for row in range(26)], 1)
    assert heard() == ["resent-payload look_up_pair.pair[0]"]
    for row in range(30):
        pool.apply(look_up, (table, row))
    assert heard() == ["resent-payload look_up.table"]

with concurrent.futures.ProcessPoolExecutor(1, FORK) as executor:
    list(executor.map(look_up, itertools.repeat(table), range(30)))
    assert heard() == ["resent-payload look_up.table"]
    [executor.submit(encoder.encode, row).result() for row in range(30)]
    assert heard() == ["resent-payload encode.self.codebook"]

    shipscan.install(silence_paths=["self.codebook"])
    [executor.submit(encoder.encode, row).result() for row in range(30)]
    assert heard() == []
"""
    passes(tmp_path, TASKS + source)


def test_data_that_differs_or_is_sent_few_times_is_no_finding(tmp_path):
    source = """
shipscan.install(); listen()
with FORK.Pool(1, keep, (bytes(10 * SIZE),)) as pool:
    pool.map(look_up_kept, range(200), 1)
    pool.map(encoder.encode, range(1000))  # In four chunks.
    pool.map(Encoder(50_000).encode, range(100), 1)
    pool.starmap(look_up, [(bytes(SIZE), row) for row in range(30)], 1)
    for row in range(30):  # Each may well get the address of the last.
        pool.apply(look_up, (bytes([row]) * SIZE, row))
    for row in range(30):
        encoder.codebook[:] = bytes([row]) * SIZE
        pool.apply(encoder.encode, (row,))
    shards = [bytes([row]) * SIZE for row in range(2)]
    for row in range(30):
        pool.apply(look_up, (shards[row % 2], row))

for _ in range(16):  # Each new worker needs its copy.
    with FORK.Pool(2) as pool:
        pool.map(encoder.encode, range(2))
with multiprocessing.pool.ThreadPool(1) as pool:
    pool.map(encoder.encode, range(100), 1)
assert heard() == []
"""
    passes(tmp_path, TASKS + source)


def test_counting_leaves_the_items_alone_and_never_ends_the_pools_thread(tmp_path):
    source = """
class Rows:
    def __iter__(self):
        return iter(range(30))
    def __len__(self):
        raise SystemExit("imap asks for no length")

shipscan.install()
warnings.simplefilter("error", shipscan.ShipscanWarning)
with FORK.Pool(1) as pool:
    results = pool.imap(encoder.encode, Rows())
    assert [results.next(60) for _ in range(30)] == [0] * 30
"""
    passes(tmp_path, TASKS + source)
