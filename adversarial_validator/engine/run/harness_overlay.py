"""Runs in the sandbox, as an overlay on the module that is measured. It is read, not imported.

Imports are local and names are odd, so that the module's own names stay as they were.
"""
# mypy: disable-error-code="no-untyped-def, no-untyped-call"


def _advval_finished(value):
    """Finish a coroutine or an iterator, so that deferred work is measured too."""
    import inspect
    from collections.abc import Iterator
    from itertools import islice

    if inspect.iscoroutine(value):
        import asyncio

        value = asyncio.run(value)
    return list(islice(value, 100_000)) if isinstance(value, Iterator) else value


def _advval_time(make_calls):
    """Return the CPU seconds that the calls take, without the building of their arguments."""
    import gc
    from time import thread_time

    calls, plain = make_calls(), {int, float, bool, str, list, tuple, dict, set, type(None)}
    finished, was_collecting = _advval_finished, gc.isenabled()
    gc.disable()
    try:
        start = thread_time()
        for function, args, kwargs in calls:
            if type(value := function(*args, **kwargs)) not in plain:
                finished(value)
        return thread_time() - start
    finally:
        if was_collecting:
            gc.enable()


def _advval_metric(source, label, folder, name):
    """Load the metric in a module of its own, to which the function has no reference."""
    import sys
    from types import ModuleType

    if folder and folder not in sys.path:
        sys.path.append(folder)
    module = sys.modules["_advval_metric"] = ModuleType("_advval_metric")
    module.__file__ = label
    try:
        exec(compile(source, label, "exec"), vars(module))
    finally:
        del sys.modules["_advval_metric"]
    return getattr(module, name)


def _advval_number(value):
    from numbers import Number

    return float(value) if isinstance(value, Number) else value  # type: ignore[arg-type]
