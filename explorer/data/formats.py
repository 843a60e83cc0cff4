"""Chooses the reader for some files, or names the format that has none."""

import re
from collections.abc import Callable
from dataclasses import replace

from explorer.data.arrays.hdf5 import read_hdf5
from explorer.data.arrays.matlab import read_matlab
from explorer.data.arrays.matrices import read_idx, read_npy
from explorer.data.arrays.variables import read_npz, read_safetensors
from explorer.data.dataset import Dataset, Limits, ReadOptions
from explorer.data.errors import DataError, NeedsOption, listed
from explorer.data.files import File, gunzipped
from explorer.data.folders import read_folder
from explorer.data.images.examples import IMAGE_SUFFIXES, read_images
from explorer.data.spikes.trains import Spikes
from explorer.data.tables.text import read_text
from explorer.data.tables.workbook import read_workbook

READERS: dict[str, Callable[[File, ReadOptions, Limits], Dataset | Spikes]] = {
    **dict.fromkeys((".csv", ".tsv", ".txt", ".tab", ".dat"), read_text),
    **dict.fromkeys((".xlsx", ".xlsm"), read_workbook),
    **dict.fromkeys((".nwb", ".h5", ".hdf5", ".hdf"), read_hdf5),
    ".npy": read_npy,
    ".npz": read_npz,
    ".safetensors": read_safetensors,
    ".mat": read_matlab,
}
_NEO = (
    "In Python:\n    import neo\n    segment = neo.io.get_io({!r}).read_block().segments[0]\n"
    "    data = explorer.load_data(segment.spiketrains, bin_width=0.025)"
)
_CSV = "Save it as CSV, or pass what {} gives.".format
_NPY = "Read it with {}, and pass the array or save it as npy.".format
_OTHERS = {  # suffixes: the format's name, and the way from it
    ".plx .pl2": ("Plexon", _NEO),
    ".nex .nex5": ("NeuroExplorer", _NEO),
    ".nev .ns2 .ns5 .ns6": ("Blackrock or Neuralynx", _NEO),
    ".ntt .nse .nst .ncs": ("Neuralynx", _NEO),
    ".smr .smrx": ("Spike2", _NEO),
    ".tsq .tev .tbk": ("TDT", _NEO),
    ".kwik .nix .spikes .oebin": ("Klusta, NIX or Open Ephys", _NEO),
    ".abf .edf .rhd .rhs": ("ABF, EDF or Intan", _NPY("Neo")),
    ".arff": ("ARFF", _CSV("pandas.DataFrame(scipy.io.arff.loadarff(path)[0])")),
    ".parquet .feather .arrow": ("Parquet or Feather", _CSV("pandas.read_parquet or read_feather")),
    ".xls .xlsb .ods": ("Excel 97, binary Excel or OpenDocument", "Save it as CSV UTF-8."),
    ".json .jsonl": ("JSON", _CSV("pandas.read_json")),
    ".sav .dta .sas7bdat": ("SPSS, Stata or SAS", _CSV("pandas.read_spss, read_stata or read_sas")),
    ".rds .rda .rdata": ("R", "Save it from R with write.csv."),
    ".pkl .pickle .joblib .pt .pth": ("a pickle, which can run code", _NPY("what saved it")),
    ".mtx": ("Matrix Market", _NPY("scipy.io.mmread")),
    ".svm .libsvm .svmlight": ("LIBSVM", _NPY("sklearn.datasets.load_svmlight_file")),
    ".h5ad .loom": ("AnnData or Loom", _NPY("anndata")),
    ".nii .dcm": ("NIfTI or DICOM", _NPY("nibabel or pydicom")),
    ".heic .avif .czi .nd2 .lif": ("HEIF, or a microscope's own", "Export it as PNG or TIFF."),
    ".mp4 .avi .mov": ("video", "Export its frames as PNG, or as one TIFF."),
    ".tar .tgz .7z .rar .bz2 .xz": ("tar, 7z, RAR, bzip2 or xz", "Unpack it, or pack it as zip."),
}
OTHERS = {suffix: way for suffixes, way in _OTHERS.items() for suffix in suffixes.split()}
_FEW_IMAGES = 20  # beside a data file, fewer than this may be plots of it


def read_files(
    name: str, files: list[File], options: ReadOptions, limits: Limits
) -> Dataset | Spikes:
    """Choose the data among some files, and read it with the reader for its format.

    Raise NeedsOption if several files could be meant, and DataError if none can be read.
    """
    if chosen := [file for file in files if options.key in (file.name, file.base_name)]:
        files, options = chosen, replace(options, key=None)
    if found := read_folder(name, files, options, limits):  # Kilosort saves plots there too
        return found
    if 1 <= len(files) <= 2 and all(map(_is_idx, files)):
        return read_idx([gunzipped(file, limits) for file in files], options, limits)
    images = [file for file in files if file.suffix in IMAGE_SUFFIXES]
    are_many = len(images) >= _FEW_IMAGES or len({file.folder for file in images}) > 1
    are_meant = are_many or options.patch_size or options.resize or options.key == "images"
    data = [file for file in files if _is_data(file)] if not (images and are_meant) else []
    if images and not data:
        return read_images(name, files, options, limits)
    if len(data) > 1 or len(images) > 1 or any(".tif" in file.suffix for file in images):
        names, other = listed(f.name for f in data), " or set `key='images'`" * bool(images)
        raise NeedsOption(f"{name} holds {names}. Choose a file with `key=`{other}.")
    data = files if len(files) == 1 else data
    for file in data or files:
        if file.inner_suffix in OTHERS:
            kind, way = OTHERS[file.inner_suffix]
            raise DataError(f"{file.name} is not read here ({kind}). {way.format(file.name)}")
    for file in (gunzipped(each, limits) for each in data):
        if reader := READERS.get(file.suffix, read_text if _is_text(file) else None):
            found = reader(file, options, limits)
            others = [other.name for other in files if other is not data[0]]
            note = f"{file.name!r} was read. Other files were left out: {listed(others)}."
            return replace(found, notes=(*found.notes, note)) if others else found
    raise DataError(
        f"{name} holds nothing that can be read. Use CSV, TSV, xlsx, npy, npz, mat, HDF5, NWB, "
        "safetensors or IDX files, a phy or suite2p folder, or images (PNG, JPEG, TIFF) in a "
        "folder or zip."
    )


def _is_idx(file: File) -> bool:
    """Return whether a file is named as IDX files are, such as "train-images-idx3-ubyte"."""
    return file.inner_suffix not in READERS and bool(re.search("idx|ubyte", file.base_name))


def _is_data(file: File) -> bool:
    """Return whether a file has a format that can be read, and is not a readme or other prose."""
    if file.suffix == ".txt":  # rather than prose
        start = file.read(4096)
        return 5 * sum(map(start.count, b"0123456789")) > len(start)
    return file.inner_suffix in READERS and not file.base_name.startswith(("readme", "licen"))


def _is_text(file: File) -> bool:
    """Return whether a file of unknown suffix may be a table, and not binary, JSON or markup."""
    start = file.read(1024).removeprefix(b"\xef\xbb\xbf").strip()
    return bool(start) and b"\0" not in start and not start.startswith((b"{", b"[", b"<", b"%PDF"))
