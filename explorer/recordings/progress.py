"""How a long analysis says how far it is."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[[float], object]  # gets the share done, and may raise to stop the work


def unseen(done: float) -> None:
    pass


@contextmanager
def progress_bar(is_shown: bool = True) -> Iterator[Progress]:
    if not is_shown:
        yield unseen
        return
    from tqdm.auto import tqdm

    with tqdm(total=100, bar_format="{l_bar}{bar}| {elapsed}<{remaining}") as bar:
        yield lambda done: bar.update(int(100 * done) - bar.n)
