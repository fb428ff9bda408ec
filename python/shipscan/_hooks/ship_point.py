"""What happens around a call that ships something."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import Any

from shipscan._hooks import speech, state
from shipscan._hooks.call_sites import call_site
from shipscan._hooks.patches import patch
from shipscan._hooks.shipment import Shipment, worst_of

_MOST_LOOKS = 16
"""At one call site, however its cargo varies."""


def explain(error: BaseException, shipments: Callable[[], Iterable[Shipment]], site: state.Site | None = None) -> None:
    """Attaches the report to the framework's exception, if the cargo has an error."""
    with speech.contained("explain a failure"):
        if "shipscan_report" not in vars(error) and (verdict := worst_of(shipments(), site)) and not verdict.report.ok:
            speech.attach(error, verdict)


class ShipPoint:
    """`shipments` and `key` take the arguments of the framework's function.

    A call site is looked at again only when `key` gives something new. If that is None, or there is no `key`,
    a failure is explained and nothing is looked at in advance.
    `launches` is False where only data or idle workers are set up, so that `shipscan check` reads on.
    """

    def __init__(
        self, shipments: Callable[..., Iterable[Shipment]], key: Callable[..., Hashable] | None, launches: bool = True
    ) -> None:
        self._shipments, self._key, self._launches = shipments, key, launches
        self._name = ""

    def attach(self, owner: Any, name: str, *aliases: Any) -> None:
        self._name = f"{owner.__name__}.{name}"
        patch(owner, name, self, *aliases)

    def _look(self, site: state.Site | None, args: Any, kwargs: Any) -> tuple[bool, speech.Verdict | None]:
        """Whether it looked, and what there is to say."""
        if self._key is None or (site is None and state.checker is None):
            return False, None
        known = state.examined.setdefault(site or ("", 0), set())
        key = (self._name, self._key(*args, **kwargs))
        if key[1] is None or key in known or (len(known) >= _MOST_LOOKS and state.checker is None):
            return False, None
        known.add(key)
        if state.checker is not None:
            state.checker.reach(list(self._shipments(*args, **kwargs)), site, self._launches)
            return True, None
        verdict = worst_of(self._shipments(*args, **kwargs), site)
        if verdict and state.is_strict():
            known.discard(key)  # A second attempt is refused too.
        return True, verdict

    def __call__(self, original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        if state.thread.inside:
            return original(*args, **kwargs)
        state.thread.inside = True
        try:
            site, looked, verdict, fault = None, True, None, None
            try:
                site = call_site()
                looked, verdict = self._look(site, args, kwargs)
            except Exception as error:
                if state.checker is not None:
                    state.checker.give_up(error)
                fault = error
            if verdict and state.is_strict():
                raise speech.refusal(verdict)
            if verdict and not verdict.doomed:
                speech.warn(verdict)
            try:
                result = original(*args, **kwargs)
            except Exception as error:
                if not looked:
                    explain(error, lambda: self._shipments(*args, **kwargs), site)
                elif verdict and not verdict.report.ok:
                    with speech.contained("explain a failure"):
                        speech.attach(error, verdict)
                raise
            if fault:  # Only now is it sure that the call itself was not simply wrong.
                speech.fault(f"check {self._name}", fault)
            return result
        finally:
            state.thread.inside = False
