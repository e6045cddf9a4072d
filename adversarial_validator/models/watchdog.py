"""Run a command until standard input has data or closes, then end it and its children.

The system closes that pipe however its owner dies, so not even SIGKILL strands a server. This file
runs as a script, as the leader of a new process group.
"""

import contextlib
import os
import signal
import subprocess
import sys
import threading

GRACE_SECONDS = 3


def main(command: list[str]) -> None:
    try:
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL)
    except OSError as error:
        sys.exit(str(error))
    threading.Thread(target=_stop_when_told, args=(child,), daemon=True).start()
    child.wait()
    if sys.platform != "win32":
        os.killpg(os.getpid(), signal.SIGKILL)


def _stop_when_told(child: subprocess.Popen[bytes]) -> None:
    os.read(sys.stdin.fileno(), 1)
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(child.pid)], check=False)
    else:
        child.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(GRACE_SECONDS)
        child.kill()


if __name__ == "__main__":
    main(sys.argv[1:])
