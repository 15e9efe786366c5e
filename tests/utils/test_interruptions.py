"""Replacing a stored folder, struck at every step."""

import errno
import io
import os
import resource
import signal
import subprocess
import sys
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest
from forged_models import KEPT

from treekernels import InputError, load_model
from treekernels.data.table import scratch_file
from treekernels.parsing import memory
from treekernels.utils import files


@pytest.fixture(scope="module")
def models():
    return [load_model(KEPT / name) for name in ("2/texts", "2/scores")]


def in_a_child(work):
    """Its exit code, or minus the signal that ended it."""
    if not (child := os.fork()):
        try:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            os._exit(work() or 0)
        finally:
            os._exit(1)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def striking(step, strike, calls):
    """A profiler that strikes before or after one of these calls."""
    steps = count()

    def profile(_, event, function):
        if event in ("c_call", "c_return") and function in calls and next(steps) == step:
            strike()

    return profile


def interrupt():
    raise KeyboardInterrupt


def fill_the_disk():
    raise OSError(errno.ENOSPC, "No space left on device")


def terminate():
    sys.setprofile(None)
    signal.raise_signal(signal.SIGTERM)


def kill():
    signal.raise_signal(signal.SIGKILL)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("strike", [interrupt, fill_the_disk, terminate, kill])
@pytest.mark.parametrize("is_mount", [False, True])
def test_the_old_model_or_the_new_one_opens(models, tmp_path, monkeypatch, strike, is_mount):
    monkeypatch.setattr("os.path.ismount", lambda _: is_mount)
    (old, new), found, deadly = models, [], strike in (terminate, kill)
    calls = {os.rename, os.replace, os.rmdir}
    calls |= set() if deadly else {os.mkdir, os.unlink, io.open}  # a fork for each takes long

    def save():
        struck = []
        sys.setprofile(striking(step, lambda: struck.append(1) or strike(), calls))
        with suppress(KeyboardInterrupt, OSError, InputError):
            new.save(path)
        sys.setprofile(None)
        return len(struck)

    for step in count(0, 7 if is_mount else 1):  # there each file is a rename
        old.save(path := tmp_path / str(step) / "model [1]")
        if not (in_a_child(save) if deadly else save()):
            break
        if strike is not kill:
            assert list(path.parent.iterdir()) == [path], step
            assert not list(path.glob(".partial-*")), step
        found.append(type(load_model(path)))
    assert list(dict.fromkeys(found)) == [type(old), type(new)]


@pytest.fixture
def mount():
    """A function that mounts something, for the length of the test."""
    places = []

    def mounted(*arguments):
        if subprocess.run(["mount", *arguments], capture_output=True).returncode:
            pytest.skip("mounting needs root")
        places.append(arguments[-1])

    yield mounted
    for place in reversed(places):
        subprocess.run(["umount", place], check=True)


@pytest.mark.parametrize("bound", [False, True])
def test_a_mount_point_takes_a_model(models, tmp_path, mount, bound):
    (volume := tmp_path / "volume").mkdir()
    mount(*(["--bind", volume] if bound else ["-t", "tmpfs", "none"]), volume)
    (volume / "lost+found").mkdir()
    for model in models:
        model.save(volume)
        assert type(load_model(volume)) is type(model)
    assert (volume / "lost+found").exists() and not list(tmp_path.rglob(".partial-*"))
    mount("--bind", "-o", "ro", volume, volume)
    with pytest.raises(PermissionError, match="volume'$"):
        files.check_writable(volume)
    with pytest.raises(OSError, match="Read-only"):
        files.check_writable(volume / "a/b")


def test_a_mounted_file_is_written_in_place(tmp_path, mount):
    for name in ("outside", "inside"):
        (tmp_path / name).write_text("old")
    mount("--bind", tmp_path / "outside", tmp_path / "inside")
    files.write_text(tmp_path / "inside", "new")
    assert (tmp_path / "outside").read_text() == "new"


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("strike", [interrupt, terminate])
def test_a_file_that_is_written_in_place_is_never_left_empty(tmp_path, monkeypatch, strike):
    def refuse(*_):
        raise OSError(errno.EBUSY, "Device or resource busy")

    def write():
        sys.setprofile(profile)
        files.write_text(path, "new")

    def profile(_, event, function):
        if event == "c_return" and function is io.open and not path.stat().st_size:
            strike()

    (path := tmp_path / "result").write_text("old")
    monkeypatch.setattr(os, "replace", refuse)
    assert in_a_child(write) != 0
    assert path.read_text() == "new" and list(tmp_path.iterdir()) == [path]


def test_a_deleted_model_does_not_come_back(models, tmp_path):
    models[0].save(tmp_path / ".partial-killed/old/model")
    with pytest.raises(InputError, match="no model is there"):
        load_model(tmp_path / "model")


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_the_parses_go_at_sigterm_but_not_at_a_childs(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(memory, "_folders", [])

    def parse():
        folder, handler = Path(memory.folder()), signal.getsignal(signal.SIGTERM)
        assert in_a_child(lambda: [signal.signal(signal.SIGTERM, handler), terminate()]) < 0
        assert folder.parent == tmp_path and folder.is_dir()
        terminate()

    assert in_a_child(parse) == -signal.SIGTERM and not list(tmp_path.iterdir())


def test_a_programs_own_handler_stays(tmp_path):
    before = signal.signal(signal.SIGTERM, signal.SIG_IGN)
    try:
        with files.scratch_beside(tmp_path / "a"):
            assert signal.getsignal(signal.SIGTERM) is signal.SIG_IGN
    finally:
        signal.signal(signal.SIGTERM, before)


def test_a_fault_names_the_target_and_no_scratch_folder(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(NotADirectoryError, match="file/result'$"):
        files.write_text(tmp_path / "file/result", "")
    with (
        pytest.raises(OSError, match="No space left .*result'$"),
        files.atomic(tmp_path / "result"),
    ):
        fill_the_disk()


SOLVING = """import hashlib, signal
from treekernels.cli import main
from treekernels.utils import files, signals
signals.GRACE = 0.1
signal.signal(signal.SIGINT, signal.default_int_handler)
@main.command
def solve():
    with files.atomic("model"):
        print(flush=True)
        hashlib.pbkdf2_hmac("sha512", b"one call of many minutes", b"", 2**31 - 1)
main(["solve"])"""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_command_ends_within_a_long_call_and_leaves_nothing(tmp_path, number):
    command = [sys.executable, "-c", SOLVING]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.2)
            process.send_signal(number)
            assert process.wait(60) in (128 + number, 1)  # click's, if the call had not begun
        finally:
            process.kill()
    assert not list(tmp_path.iterdir())


SERVING = """import os, signal, sys
from treekernels.encoders.transformer import Transformer
from treekernels.parsing import memory
encoder, parses = Transformer(sys.argv[1], 2), memory.folder()
encode = lambda: encoder.encode([("a",) * length for length in range(1, 9)], [-1])
encode()
if not os.fork():
    signal.alarm(30)
    encode()
    sys.exit()
print(os.wait()[1], os.path.isdir(parses))"""


def test_a_forked_worker_ends_and_leaves_the_parses(tiny_encoder, tmp_path):
    command = [sys.executable, "-c", SERVING, tiny_encoder]
    printed = subprocess.check_output(command, env=os.environ | {"TMPDIR": str(tmp_path)})
    assert printed.split() == [b"0", b"True"] and not list(tmp_path.glob("treekernels-*"))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(
    "write",
    [
        lambda: memory.recall_or_parse("parser", ["a" * 9999], lambda texts: [[]]),
        lambda: scratch_file().write(bytes(2 << 20)),
    ],
)
def test_a_full_temporary_folder_is_named(tmp_path, monkeypatch, write):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(memory, "_folders", [])

    def without_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
        with pytest.raises(InputError, match=f"folder {tmp_path} cannot be written.*TMPDIR"):
            write()

    assert in_a_child(without_room) == 0
