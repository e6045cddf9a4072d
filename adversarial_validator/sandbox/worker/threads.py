"""Which threads may go on to act after the code that started them has returned."""

import gc
import sys
import threading
from collections.abc import Callable


def working(is_project_module: Callable[[str], bool]) -> set[threading.Thread]:
    """Return the other live threads, except daemons of a library's class, such as tqdm's."""
    return {
        thread
        for thread in threading.enumerate()
        if not thread.daemon
        or (home := type(thread).__module__) == "threading"
        or is_project_module(home)
    } - {threading.current_thread()}


def idle_in_pools() -> set[threading.Thread]:
    """Return the threads of thread pools if every future is done, and otherwise none."""
    if not (pools := sys.modules.get("concurrent.futures.thread")):
        return set()
    futures = (each for each in gc.get_objects() if type(each) is pools._base.Future)
    return set(pools._threads_queues) if all(each.done() for each in futures) else set()
