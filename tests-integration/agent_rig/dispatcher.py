"""Runs in the host's Python: dispatches Kanban cards until no worker is left.

A one-shot `hermes kanban dispatch` cannot see its workers' exit codes; their parent can.
"""

import contextlib
import os
import signal
import sys
import time

if __name__ == "__main__":
    import types

    import hermes_cli.kanban_db
    from hermes_cli.plugins import discover_plugins

    kanban_db = types.SimpleNamespace(**vars(hermes_cli.kanban_db))
    with contextlib.suppress(ImportError):  # Later versions split the module.
        from hermes_cli import kanban_db_connect, kanban_db_dispatch

        vars(kanban_db).update(vars(kanban_db_connect) | vars(kanban_db_dispatch))

    discover_plugins()  # The claim hook fires in the dispatcher.
    runs_left = int(sys.argv[1])
    workers: set[int] = set()

    def is_alive(pid: int) -> bool:
        try:
            os.kill(pid, 0)
        except ProcessLookupError:
            return False
        return True

    def spawn(task, workspace, board=None):
        pid = kanban_db._default_spawn(task, workspace, board=board)
        workers.add(pid)
        return pid

    def stop(*_):
        # Workers lead their own sessions, so nothing else would end them.
        for pid in workers:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(pid, signal.SIGKILL)
        sys.exit(1)

    signal.signal(signal.SIGTERM, stop)
    while True:
        was_idle = not workers
        # One worker at a time keeps a script's steps in order.
        room = 1 if was_idle and runs_left else 0
        with kanban_db.connect_closing() as board:
            spawned = kanban_db.dispatch_once(board, spawn_fn=spawn, max_spawn=room).spawned
        runs_left -= len(spawned)
        if was_idle and not spawned:
            break
        workers = set(filter(is_alive, workers))
        time.sleep(0.2)
