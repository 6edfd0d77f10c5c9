"""Progress bars, on standard error."""

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

console = Console(stderr=True, highlight=False, markup=False, soft_wrap=True)


def progress_bar() -> Progress:
    """A bar for a terminal. Where standard error is a file or a pipe it prints nothing."""
    return Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )
