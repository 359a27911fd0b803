"""Loads a user's own method, and names it when it fails."""

from __future__ import annotations

import numbers
import os
import pkgutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

from ullage.errors import ModelError, SettingError


def imported_function(name: str) -> Callable[..., Any]:
    """Import the function that `name` gives as "module:function". The current folder is searched first.

    Raises:
        SettingError: It cannot be imported, or is not a function.
    """
    if ":" not in name:
        raise SettingError(f"a method is named as module:function, such as mine:method, not as {name!r}")
    # Worker processes inherit this path.
    sys.path.insert(0, os.fspath(Path.cwd()))
    try:
        with redirect_stdout(sys.stderr):
            function = pkgutil.resolve_name(name)
    except (Exception, SystemExit) as error:
        raise SettingError(f"cannot load the method {name}: {type(error).__name__}: {error}") from error
    if not callable(function):
        raise SettingError(f"the method {name} is not a function")
    return function


@contextmanager
def running(where: str) -> Iterator[None]:
    """Run a method's own code. What it prints goes to standard error, so that it stays out of the results.

    Raises:
        ModelError: The code raised an exception. The message begins with `where`.
    """
    try:
        with redirect_stdout(sys.stderr):
            yield
    except (Exception, SystemExit) as error:
        raise ModelError(f"{where}, raised {type(error).__name__}: {error}") from error


def is_number_within(value: Any, limits: tuple[float, float]) -> bool:
    """Tell whether `value` is a real number within `limits`. NaN is not, and nor is a truth value."""
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    return is_number and limits[0] <= value <= limits[1]
