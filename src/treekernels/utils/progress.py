"""One line on standard error that says what is being done, once that proves long.

`progress` counts, and draws as it does. Inside a `step` the line is also drawn while nothing is
counted. The line names all that are open: `Training > Comparing 2/6 > Compiling [00:07]`.

tqdm only formats it. Its own `delay` shows nothing before a bar's next update, which would leave
compiling or loading silent, and it fills a job's log with carriage returns.
"""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager, suppress
from itertools import dropwhile
from threading import Event, RLock, Thread, get_ident
from time import monotonic
from typing import Any, Self

DELAY = 5.0  # seconds of silence
BRIEF = 1.0  # seconds that an inner step must last to be named
TICK = 0.5  # seconds between lines on a terminal
LOGGED = 20.0  # seconds between lines in a file, unless the step has changed


class Bar:
    """A count of work done. It is open inside `with`, or while it is iterated over."""

    def __init__(self, items: Any, what: str, total: Any, meter: dict[str, Any]) -> None:
        self._items, self.what, self.total, self._meter = items, what, total, meter
        self.n, self.start = 0, monotonic()

    def __enter__(self) -> Self:
        self.start, self.thread = monotonic(), get_ident()
        _line.bars.append(self)
        return self

    def __exit__(self, error: Any, *_: object) -> None:
        if error not in (None, GeneratorExit):
            # A traceback that is kept would hold open the bars of the generators inside.
            for inner in dropwhile(lambda bar: bar is not self, list(_line.bars)):
                if inner.thread == self.thread:
                    inner.close()
        self.close()

    def __iter__(self) -> Iterator[Any]:
        with self:
            for item in self._items:
                yield item
                self.update()

    def update(self, done: Any = 1) -> None:
        self.n += done
        _line.draw()

    def reset(self) -> None:
        self.n = 0

    def close(self) -> None:
        _line.remove(self)

    def short_text(self) -> str:
        counts = self.total and self.n and not self._meter.get("unit_scale")
        return f"{self.what} {self.n:,}/{self.total:,}" if counts else self.what

    def full_text(self, before: str) -> str:
        from tqdm import tqdm

        name, seconds = before + self.what, monotonic() - self.start
        if not self.n:
            return f"{name} [{tqdm.format_interval(seconds)}]"
        return tqdm.format_meter(self.n, self.total, seconds, 0, name, **self._meter)


def progress(items: Iterable[Any] | None, what: str, total: Any = None, **meter: Any) -> Bar:
    """Count `items`, or else the calls of `update`. `meter` has tqdm's `unit` and `unit_scale`."""
    if total is None and isinstance(items, Sized):
        total = len(items)
    return Bar(items, what, total, meter)


@contextmanager
def step(what: str) -> Iterator[None]:
    """Show that work is going on while nothing is counted.

    A generator must not yield inside it, or the line might be drawn for ever.
    """
    ended = Event()

    def tick() -> None:
        while not ended.wait(TICK):
            _line.draw()

    with progress(None, what):
        try:
            with suppress(RuntimeError):  # the process may start no more threads
                Thread(target=tick, name="progress", daemon=True).start()
            yield
        finally:
            ended.set()


@contextmanager
def hidden() -> Iterator[None]:
    """Erase the progress line, and keep it away while the block prints."""
    with _line.lock:
        _line.erase()
        yield


class _Line:
    """The process's open bars, and the one line that shows them."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.bars: list[Bar] = []
        self.lock = RLock()
        self._names: list[str] = []  # as last drawn
        self._drawn = -LOGGED  # the time of the last drawing
        self._width = 0  # of the text that stands on the terminal

    def remove(self, bar: Bar) -> None:
        with self.lock:
            if bar in self.bars:
                self.bars.remove(bar)
            if not self.bars:
                self.erase()

    def erase(self) -> None:
        if self._width:
            self._write(f"\r{' ' * self._width}\r")
            self._width = 0

    def draw(self) -> None:
        if (now := monotonic()) - self._drawn < TICK / 2:
            return
        with self.lock:
            if not self.bars or now - self.bars[0].start < DELAY or os.getenv("TQDM_DISABLE"):
                return
            shown: dict[str, Bar] = {}
            for bar in (bar for bar in list(self.bars) if now - bar.start >= BRIEF):
                # Of two with one name, the outer stands for both, unless only the inner counts.
                if bar.what not in shown or bar.n and not shown[bar.what].n:
                    shown[bar.what] = bar
            *outer, inner = shown.values()
            before = "".join(f"{bar.short_text()} > " for bar in outer)
            if is_terminal():
                width = shutil.get_terminal_size().columns - 1
                text = inner.full_text(before)
                text = (text if len(text) <= width else inner.full_text(""))[:width]
                self._write(f"\r{text:{self._width}}")
                self._width = len(text)
            elif now - self._drawn >= (LOGGED if list(shown) == self._names else DELAY):
                self._write(f"{inner.full_text(before)}\n")
            else:
                return
            self._names, self._drawn = list(shown), now

    def _write(self, text: str) -> None:
        with suppress(AttributeError, OSError, ValueError):  # it is absent, full or closed
            sys.stderr.write(text)
            sys.stderr.flush()


def is_terminal() -> bool:
    with suppress(AttributeError, ValueError):
        return sys.stderr.isatty()
    return False


_line = _Line()
if hasattr(os, "register_at_fork"):  # another thread may hold the lock
    os.register_at_fork(after_in_child=_line.reset)
