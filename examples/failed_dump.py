"""A checkpoint that cannot be written, since the vocabulary in it keeps its database open."""

import pickle
import sqlite3


class Vocabulary:
    def __init__(self, path: str) -> None:
        self.path = path
        self.db = sqlite3.connect(path)

    def size(self) -> int:
        return int(self.db.execute("select count(*) from sqlite_master").fetchone()[0])


if __name__ == "__main__":
    checkpoint = {"epoch": 3, "vocabulary": Vocabulary("")}
    pickle.dumps(checkpoint)
