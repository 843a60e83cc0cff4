"""Finds a data set's file in the user's folder, or downloads it once into a cache."""

import os
from pathlib import Path

from explorer.data.dataset import DataError


def fetch(
    dataset: str, url: str, spellings: tuple[str, ...], checksum: str, folder: str | None
) -> Path:
    """The path of a file published as `url + spellings[0]`. The caller checks its content."""
    import pooch

    cache = Path(os.environ.get("RBM_EXPLORER_DATA") or pooch.os_cache("rbm-explorer")) / dataset
    places = (
        [cache]
        if folder is None
        else [Path(folder).expanduser() / dataset, Path(folder).expanduser()]
    )
    for path in (place / name for place in places for name in spellings):
        if path.is_file():
            return path
    name = spellings[0]
    if folder is not None:
        raise DataError(
            f"{name} is in neither {places[1]} nor {places[0]}. Get it from {url}{name}."
        )
    try:
        return Path(pooch.retrieve(url + name, checksum, fname=name, path=cache))
    except ValueError as error:
        raise DataError(f"{url}{name} arrived damaged: its checksum differs. Try again.") from error
    except OSError as error:
        raise DataError(
            f"{dataset} could not be downloaded. Put {url}{name}, and the set's other files from "
            f"the same place, in {cache}. Or name the folder that holds them (folder=, "
            "or --folder)."
        ) from error
