"""A Python that has imported the heavy libraries, and forks for each job and each run of Snakemake.

Nearly all of a sample job's time is those imports. The fork takes over the new process's arguments,
folder, environment and output. It imports treekernels itself, so it sees a test's edits.
"""

import atexit
import json
import os
import runpy
import signal
import socket
import sys
import traceback
from importlib import import_module

ADDRESS = "WARM_PYTHON"
HEAVY = (
    *("snakemake.cli", "snakemake.script", "pandas", "scipy.stats", "sklearn.svm"),
    *("sklearn.model_selection", "matplotlib.figure", "spacy", "jsonschema"),
)


def hand_over():
    """In a new process: let a fork do the work, and end as that does."""
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(os.environ[ADDRESS])
        socket.send_fds(server, [b"."], [0, 1, 2])
        call = [[a for a in sys.orig_argv[1:] if a != "-P"], os.getcwd(), dict(os.environ)]  # noqa: PTH109
        server.sendall(json.dumps(call).encode() + b"\n")
        os._exit((server.recv(1) or [1])[0])


def serve(address):
    import numba

    for name in HEAVY:
        import_module(name)
    numba.njit(lambda: 0)()  # starts LLVM
    with socket.create_server(address, family=socket.AF_UNIX) as server:
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        while True:
            with server.accept()[0] as client:
                if not os.fork():
                    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                    client.send(bytes([run(client)]))
                    os._exit(0)


def run(client):
    for number, stream in enumerate(socket.recv_fds(client, 1, 3)[1]):
        os.dup2(stream, number)
        os.close(stream)
    arguments, folder, environment = json.loads(client.makefile().readline())
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.path[:1] = environment["PYTHONPATH"].split(os.pathsep)
    atexit._clear()
    sys.argv = arguments[1:] if arguments[0] == "-m" else arguments
    try:
        (runpy.run_module if arguments[0] == "-m" else runpy.run_path)(
            sys.argv[0], None, "__main__"
        )
        status = 0
    except SystemExit as exit:
        if isinstance(status := exit.code or 0, str):
            status = print(status, file=sys.stderr) or 1
    except BaseException:
        status = traceback.print_exc() or 1
    atexit._run_exitfuncs()
    sys.stdout.flush()
    return status


if __name__ == "__main__":
    serve(sys.argv[1])
