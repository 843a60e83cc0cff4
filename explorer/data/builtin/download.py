"""Finds a data set's file in the user's folder, or downloads it once into a cache."""

import hashlib
import os
from pathlib import Path

from explorer.atomic import replacing
from explorer.data.dataset import DataError, Limits
from explorer.data.files import File, gunzipped


def fetch(
    dataset: str, url: str, spellings: tuple[str, ...], checksum: str, folder: str | None
) -> File:
    """Return a data set's file, unpacked, from `folder` or the cache, or else by downloading it.

    The file is published as `url + spellings[0]`, and may be stored under any of the `spellings`.
    The checksum is of its unpacked content. Nothing is downloaded if `folder` is given.
    """
    import pooch

    def checked(file: File, fault: str) -> File:
        """Return the file unpacked, or raise DataError with `fault` if its checksum differs."""
        algorithm, _, digest = checksum.partition(":")
        file = gunzipped(file, Limits()) if file.read(2) == b"\x1f\x8b" else file
        if hashlib.new(algorithm, file.read(), usedforsecurity=False).hexdigest() != digest:
            raise DataError(fault)
        return file

    cache = Path(os.environ.get("RBM_EXPLORER_DATA") or pooch.os_cache("rbm-explorer")) / dataset
    name, own = spellings[0], Path(folder or "").expanduser()
    places = [own / dataset, own] if folder else [cache]
    for path in (place / each for place in places for each in spellings):
        if path.is_file():
            return checked(File.at(path), f"{path} is not {dataset}'s own: its checksum differs.")
    if folder:
        raise DataError(f"{name} is in neither {own} nor {places[0]}. Get it from {url}{name}.")
    pooch.get_logger().info("Downloading %s%s to %s", url, name, cache)
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with replacing(cache / name) as draft:
            pooch.HTTPDownloader()(url + name, draft, None)
            checked(File.at(draft, name), "its checksum differs: it was cut off or replaced")
    except (OSError, ValueError, EOFError) as error:
        raise DataError(
            f"{dataset} could not be downloaded ({error}). Put {url}{name}, and the set's other "
            f"files from the same place, in {cache}. Or name their folder with `folder`."
        ) from error
    return gunzipped(File.at(cache / name), Limits())
