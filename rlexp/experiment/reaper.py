"""A script that ends a process's workers if that process dies, even by `kill -9`.

It reads their ids until its input closes. A worker cannot do this by itself: one that hangs in
compiled code runs no Python.
"""

import sys
from contextlib import suppress

if __name__ == "__main__":
    workers: set[int] = set()
    for pid in map(int, sys.stdin):
        workers = workers | {pid} if pid > 0 else workers - {-pid}
    for pid in workers:
        import psutil

        family = []
        with suppress(psutil.Error):
            family = [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
        for process in family:
            with suppress(psutil.Error):
                process.kill()
