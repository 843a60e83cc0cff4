"""Image files of every depth, orientation and colour."""

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from explorer import load_data
from explorer.data.dataset import Limits, ReadOptions
from explorer.data.loading import load_upload
from tests.data.test_files import upload, written

STACK = np.random.default_rng(0).integers(256, size=(5, 10, 8), dtype="u1")
GREY, RGB = STACK[0], np.dstack(STACK[:3])


def tiff(array, **options):
    return written(tifffile.imwrite, array, **options)


def pillow(array, kind, **options):
    return written(Image.fromarray(array).save, kind, **options)


def images(name, content, **options):
    data = upload(name, content, **options)
    return data.examples.reshape(-1, *data.image_shape)


def test_each_page_or_frame_is_an_image():
    rest = {"save_all": True, "append_images": [Image.fromarray(each) for each in STACK[1:]]}
    for name, content in [
        ("a.tif", tiff(STACK)),
        ("a.tif", tiff(STACK, imagej=True, truncate=True)),
        ("a.tif", tiff(STACK, ome=True)),
        ("a.tif", pillow(GREY, "TIFF", **rest)),
        ("a.tif", pillow(GREY, "TIFF", compression="tiff_lzw", **rest)),
        ("a.gif", pillow(GREY, "GIF", **rest)),
        ("a.png", pillow(GREY, "PNG", **rest)),
    ]:
        np.testing.assert_array_equal(images(name, content), STACK)


def test_pages_take_their_folders_label():
    files = {"set/a/1.tif": tiff(STACK[:2]), "set/b/1.tif": tiff(GREY)}
    assert load_upload(files, ReadOptions(), Limits()).labels.tolist() == ["a", "a", "b"]


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_is_upright_and_whole(orientation):
    image = Image.fromarray(GREY)
    image.getexif()[0x0112] = orientation
    upright = np.asarray(ImageOps.exif_transpose(image))
    for name, content in [
        ("a.tif", tiff(GREY, extratags=[(0x0112, "H", 1, orientation)])),
        ("a.tif", pillow(GREY, "TIFF", compression="tiff_lzw", tiffinfo={0x0112: orientation})),
        ("a.png", pillow(GREY, "PNG", exif=image.getexif())),
    ]:
        np.testing.assert_array_equal(images(name, content)[0], upright)


@pytest.mark.parametrize(
    "values",
    [GREY / 7, GREY.astype("u4") + 2**31, GREY.astype("i2") - 99, GREY.astype("u2") + 130],
    ids=lambda values: values.dtype.name,
)
def test_values_are_as_stored(values):
    np.testing.assert_array_equal(images("a.tif", tiff(values))[0], values)
    assert values.dtype.name in upload("a.tif", tiff(values)).notes[0]


def test_16_bits():
    deep = GREY.astype("u2") + 130
    np.testing.assert_array_equal(images("a.png", pillow(deep, "PNG"))[0], deep)
    packed = pillow(deep, "TIFF", compression="tiff_lzw")
    np.testing.assert_array_equal(images("a.tif", packed)[0], deep)
    colour = RGB.astype("u2") + 1000
    np.testing.assert_array_equal(images("a.tif", tiff(colour), colour=True)[0], colour)


def test_tiffs_other_ways_to_store_a_picture():
    palette = np.tile(np.arange(256, dtype="u2")[::-1] * 257, (3, 1))
    for content, expected in [
        (tiff(GREY, photometric="miniswhite"), 255 - GREY),
        (tiff(GREY.astype("u2"), photometric="miniswhite"), 65535 - GREY.astype(int)),
        (tiff(GREY, photometric="palette", colormap=palette), 255 - GREY),
        (pillow(GREY > 99, "TIFF"), 255 * (GREY > 99)),
    ]:
        np.testing.assert_array_equal(images("a.tif", content)[0], expected)
    planes = tiff(STACK[:3], photometric="rgb", planarconfig="separate")
    np.testing.assert_array_equal(images("a.tif", planes, colour=True)[0], RGB)


@pytest.mark.parametrize(("ink", "expected"), [(255, GREY), (0, 255 - GREY)])
def test_a_drawing_on_nothing_can_be_seen(ink, expected):
    for channels in 1, 3:
        drawing = np.dstack([np.full_like(GREY, ink)] * channels + [GREY])
        np.testing.assert_array_equal(images("a.png", pillow(drawing, "PNG"))[0], expected)


def test_grey_is_pillows():
    expected = Image.fromarray(RGB).convert("F")
    np.testing.assert_array_equal(images("a.png", pillow(RGB, "PNG"))[0], expected)


def test_colour_is_flattened_from_height_width_channel():
    for data in (
        upload("a.png", pillow(RGB, "PNG"), colour=True),
        load_data(RGB[None], colour=True),
        load_data(np.moveaxis(RGB, 2, 0)[None], colour=True),
        load_data(RGB.reshape(1, -1), colour=True, image_shape=(10, 8)),
    ):
        assert data.image_shape == (10, 8, 3)
        np.testing.assert_array_equal(data.examples, RGB.reshape(1, -1))


def test_resizing_and_patches_keep_the_channels_apart():
    flat = pillow(np.full((70, 90, 3), [200, 10, 90], "u1"), "PNG")
    for options in {}, {"patch_size": 4, "n_patches": 9}:
        result = images("a.png", flat, colour=True, **options)
        np.testing.assert_allclose(result, np.broadcast_to([200, 10, 90], result.shape), rtol=1e-5)


def test_colour_photographs():
    data = load_data("photos", colour=True, patch_size=8, n_patches=200)
    assert data.image_shape == (8, 8, 3) and "camera" not in data.labels
    red, _, blue = data.examples[data.labels == "coffee"].reshape(-1, 3).mean(axis=0)
    assert red > 2 * blue


def test_colour_is_never_ignored_in_silence():
    for read in (
        lambda: upload("a.png", pillow(GREY, "PNG"), colour=True),
        lambda: load_data(STACK, colour=True),
        lambda: load_data("bars", colour=True),
    ):
        with pytest.raises(ValueError, match="no colour to keep"):
            read()
