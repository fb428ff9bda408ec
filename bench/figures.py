"""One line of the table: a measurement beside its peer's, and the most that their ratio may be."""

from typing import NamedTuple


class Figure(NamedTuple):
    work: str
    ours: float
    peer_name: str
    peer: float
    most: float | None = None
    unit: str = "s"

    @property
    def missed(self) -> bool:
        return self.most is not None and self.ours > self.most * self.peer

    def cells(self) -> list[str]:
        target = "" if self.most is None else f"≤ {self.most:.3g}" + (", **missed**" if self.missed else "")
        peer = f"{self.peer_name} {shown(self.peer, self.unit)}".strip()
        return [self.work, shown(self.ours, self.unit), peer, f"{self.ours / self.peer:.3g}", target]


def shown(value: float, unit: str) -> str:
    if not unit:
        return f"{value:.2g}"
    if unit == "B":
        return f"{value / 2**20:.1f} MiB"
    scale, name = next(each for each in ((1, "s"), (1e-3, "ms"), (1e-6, "µs"), (0, "")) if value >= each[0])
    return f"{value / scale:.3g} {name}" if scale else "0"


def growth(work: str, small: dict[str, float], large: dict[str, float]) -> list[Figure]:
    """Linear growth gives 10. Caches fit the smaller size better, and the least memory that is told apart is 1 MiB."""
    return [
        Figure(f"{work}, ten times the size", large["seconds"], "once", small["seconds"], 15),
        Figure("… extra memory", large["extra_bytes"], "once", max(small["extra_bytes"], 2**20), 15, "B"),
    ]
