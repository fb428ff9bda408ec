"""The README's failing job. It needs only the standard library: try `shipscan run train.py`."""

import multiprocessing
import threading


class Tokenizer:
    def __init__(self) -> None:
        self.lock = threading.Lock()

    def encode(self, text: str) -> list[int]:
        with self.lock:
            return list(text.encode())


class Corpus:
    def __init__(self, texts: list[str]) -> None:
        self.texts = texts
        self.tokenizer = Tokenizer()

    def load(self, index: int) -> list[int]:
        return self.tokenizer.encode(self.texts[index])


if __name__ == "__main__":
    corpus = Corpus(["a cat", "a dog"])
    with multiprocessing.Pool(2) as pool:
        print(pool.map(corpus.load, range(2)))
