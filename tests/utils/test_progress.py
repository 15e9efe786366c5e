"""The line of progress, on a clock that the tests set."""

import io
import sys
import threading

import pytest

from treekernels import PTK, Tree
from treekernels.utils import progress as module
from treekernels.utils.jit import compiled
from treekernels.utils.progress import hidden, progress, step


class Screen(io.StringIO):
    now, terminal = 0.0, False

    def __init__(self):
        super().__init__()
        self.written = threading.Event()

    def isatty(self):
        return self.terminal

    def flush(self):
        self.written.set()

    def seen(self):
        """The last line, as a terminal shows it."""
        line = ""
        for text in self.getvalue().split("\n")[-1].split("\r"):
            line = text + line[len(text) :]
        return line.rstrip()


@pytest.fixture
def watched(monkeypatch):
    def watch(terminal=False):  # pytest sets sys.stderr anew after the fixtures
        (screen := Screen()).terminal = terminal
        monkeypatch.delenv("TQDM_DISABLE")
        monkeypatch.setenv("COLUMNS", "100")
        monkeypatch.setattr(module, "_line", module._Line())
        monkeypatch.setattr(module, "monotonic", lambda: screen.now)
        monkeypatch.setattr(sys, "stderr", screen)
        return screen

    return watch


def test_a_log_gets_a_line_after_five_seconds_and_then_every_twenty(watched):
    screen = watched()
    for _ in progress(range(50), "Counting", unit=" sheep"):
        screen.now += 1
    lines = screen.getvalue().splitlines()
    assert [line.split()[2] for line in lines] == ["5/50", "25/50", "45/50"]
    assert lines[0].startswith("Counting:") and "[00:05<00:45" in lines[0]


def test_a_step_shows_while_nothing_is_counted(watched):
    screen = watched()
    with step("Training"), progress(None, "Comparing", total=6) as bar:
        bar.update(2)
        with step("Compiling"):
            screen.now = 7
            assert screen.written.wait(60)
    assert screen.getvalue() == "Training > Comparing 2/6 > Compiling [00:07]\n"


def test_steps_of_one_name_are_one(watched):
    screen = watched()
    with progress(None, "Parsing", total=1000) as every:
        screen.now = 4
        with progress(None, "Parsing", total=10) as batch:
            every.update(500)
            screen.now = 6
            batch.update()
    assert screen.getvalue().startswith("Parsing:  50% 500/1000")


def test_a_terminal_is_left_clean_for_other_output(watched):
    screen = watched(terminal=True)
    with progress(None, "Parsing", total=10) as bar:
        screen.now = 6
        bar.update(3)
        assert "3/10" in screen.seen()
        with hidden():
            assert not screen.seen()
        screen.now = 7
        bar.update()
        assert "4/10" in screen.seen()
    assert not screen.seen() and "\n" not in screen.getvalue()


def test_an_error_ends_the_step_and_its_thread(watched):
    screen = watched()
    with pytest.raises(KeyError), step("Failing"):
        for _ in progress(range(3), "Counting"):
            raise KeyError
    for thread in (each for each in threading.enumerate() if each.name == "progress"):
        thread.join(60)
        assert not thread.is_alive()
    screen.now = 100
    list(progress(range(3), "Brief"))
    assert not screen.getvalue()


@pytest.mark.parametrize("how", ["disabled", "closed", "absent"])
def test_the_work_goes_on_without_the_line(how, watched, monkeypatch):
    screen = watched()
    if how == "disabled":
        monkeypatch.setenv("TQDM_DISABLE", "1")
    elif how == "closed":
        screen.close()
    else:
        monkeypatch.setattr(sys, "stderr", None)
    for _ in progress(range(3), "Counting"):
        screen.now += 10
    assert screen.now == 30 and not screen.written.is_set()


def test_compilation_is_named(watched, monkeypatch):
    watched()
    opened = []
    monkeypatch.setattr(module.Bar, "close", lambda bar: opened.append(bar.what))
    function = eval("lambda x: x + 1", {"__name__": "treekernels.new"})  # no file, so no cache
    assert compiled(function)(1) == 2
    assert opened == ["Compiling, once"]


def test_a_kernel_counts_all_of_its_values(monkeypatch):
    trees, counts = [Tree("S", [Tree("x")] * 99)] * 200, []
    monkeypatch.setattr(module, "_line", module._Line())
    monkeypatch.setattr(
        module.Bar, "close", lambda bar: counts.append((bar.what, bar.n, bar.total))
    )
    PTK()(trees), PTK()(trees[:7], trees), PTK().paired(trees, trees[::-1])
    expected = [("Comparing", count, count) for count in (200 * 201 // 2, 1400, 200)]
    assert [count for count in counts if count[0] == "Comparing"] == expected


def test_an_error_closes_the_bars_of_generators_that_it_holds(watched):
    screen = watched()
    with pytest.raises(KeyboardInterrupt), progress(None, "Outer"):
        next(held := iter(progress("ab", "Inner")))
        raise KeyboardInterrupt
    screen.now += 600
    list(progress("ab", "Later"))
    assert (screen.getvalue(), next(held)) == ("", "b")
