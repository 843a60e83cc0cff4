"""How the readers refuse. A message names an option in backticks, as in `bin_width=0.025`."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from explorer.data.layout import Layout
from explorer.errors import UserError


class DataError(UserError):
    """Data cannot be read as it is. The message says where, and what to do."""

    layout: Layout | None = None  # as far as it was worked out


class NeedsOption(DataError):
    """The data could be read in several ways. The message names the option that chooses one."""

    def __str__(self) -> str:
        rows = self.layout.first_rows() if self.layout else ""
        return f"{self.args[0]}\n\n{rows}".strip()


def listed(names: Iterable[object]) -> str:
    """Return quoted names for a message, with the middle of a long list left out."""
    shown = [repr(name) for name in names]
    return ", ".join(shown if len(shown) <= 8 else [*shown[:6], "…", shown[-1]])


@contextmanager
def parsing(name: str) -> Iterator[None]:
    """Turn a failure inside the block into a DataError that calls the named file damaged.

    Only a library's calls go inside, so that our own bugs show.
    """
    try:
        yield
    except (DataError, ImportError, MemoryError, PermissionError, BlockingIOError):
        raise
    except Exception as error:  # each format's library has its own ways to fail
        raise DataError(f"{name} is damaged, or is not what its name says ({error}).") from error
