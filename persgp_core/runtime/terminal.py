"""Progress bars for the command line and notebooks."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn, TimeElapsedColumn

from persgp_core.runtime.work import watching


@contextmanager
def progress_bars() -> Iterator[None]:
    """Show a bar on standard error for each step of the work done inside the block."""
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    bars = Progress(*columns, console=Console(stderr=True), redirect_stdout=False)
    tasks: dict[str, TaskID] = {}

    def show(label: str, fraction: float) -> None:
        if label not in tasks:
            for finished in tasks.values():
                bars.update(finished, completed=1)
            bars.start()
            tasks[label] = bars.add_task(label, total=1)
        bars.update(tasks[label], completed=fraction)

    try:
        with watching(show):
            yield
        for task in tasks.values():
            bars.update(task, completed=1)
    finally:
        if tasks:
            bars.stop()
