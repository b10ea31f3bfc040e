"""Shares the only copy of a task, such as a robot, among those who take turns on it."""

import gc
from collections import Counter
from collections.abc import Callable

import gymnasium

_copies: dict[str, gymnasium.Env] = {}
_borrowers: Counter[str] = Counter()


class _Loan(gymnasium.Wrapper):
    def __init__(self, key: str) -> None:
        super().__init__(_copies[key])
        self._key: str | None = key
        _borrowers[key] += 1

    def close(self) -> None:
        """The last borrower closes the copy itself."""
        key, self._key = self._key, None
        if key is not None:
            del self.env
            _borrowers[key] -= 1
            if not _borrowers[key]:
                _copies.pop(key).close()
                gc.collect()  # a task with no `close` frees its port only as it is destroyed


def borrow(key: str, make: Callable[[], gymnasium.Env]) -> gymnasium.Env:
    """The open copy under `key`, which `make` opens if there is none."""
    if key not in _copies:
        _copies[key] = make()
    return _Loan(key)
