"""How the hub's parts announce changes. They cannot use Qt's signals, because the hub also runs without Qt."""

from collections.abc import Callable
from typing import Generic, ParamSpec

P = ParamSpec("P")


class Signal(Generic[P]):
    """A list of callbacks. Calling the signal calls each of them at once, in the order in which they were connected."""

    def __init__(self, *callbacks: Callable[P, object]) -> None:
        self._callbacks = callbacks

    def connect(self, callback: Callable[P, object]) -> None:
        self._callbacks += (callback,)

    def disconnect(self, callback: Callable[P, object]) -> None:
        self._callbacks = tuple(other for other in self._callbacks if other != callback)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> None:
        for callback in self._callbacks:
            callback(*args, **kwargs)
