"""Image files of every depth, orientation and colour."""

import imagecodecs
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


def test_16_bits_of_colour_and_of_transparency():
    deep = RGB.astype("u2") * 256 + 7
    for name, content in [
        ("a.png", imagecodecs.png_encode(deep)),
        ("a.png", imagecodecs.png_encode(np.dstack([deep, np.full(GREY.shape, 65535, "u2")]))),
        ("a.tif", tiff(deep, compression="lzw", predictor=True)),
    ]:
        np.testing.assert_array_equal(images(name, content, colour=True)[0], deep)
    opaque = np.dstack([deep[..., 0], np.full(GREY.shape, 65535, "u2")])
    np.testing.assert_array_equal(images("a.png", imagecodecs.png_encode(opaque))[0], deep[..., 0])
    with pytest.raises(ValueError, match="16 bits"):
        upload("a.ppm", b"P6 8 10 65535\n" + deep.astype(">u2").tobytes())


def test_label_and_ignore_are_obeyed_or_refused():
    files = {f"set/{name}.png": pillow(GREY, "PNG") for name in ("a/1", "a/2", "b/3", "c/4")}

    def labels(**options):
        return load_upload(files, ReadOptions(**options), Limits()).labels

    assert (labels(ignore=["c", "2.png"]).tolist(), labels(label=False)) == (["a", "b"], None)
    for options in {"ignore": "d"}, {"label": "a"}:
        with pytest.raises(ValueError, match=next(iter(options))):
            labels(**options)


def letters(height, width, colour):
    pictures = np.zeros((30, height, width), "u1")
    for n, picture in enumerate(pictures):
        top, left = n % 4, n % 5
        picture[top : top + 8, left] = picture[top, left : left + 5] = 100 + 5 * n
    return np.stack([pictures, pictures // 3, pictures // 9], axis=3) if colour else pictures


@pytest.mark.parametrize(
    ("order", "axes", "shape"),
    [
        ("planes", (0, 3, 1, 2), (12, 12, 3)),
        ("columns", (0, 3, 2, 1), (14, 10, 3)),
        ("columns", (0, 2, 1), (14, 10)),
    ],
)
def test_the_order_of_pixels(order, axes, shape):
    upright = letters(*shape[:2], colour=len(shape) == 3)
    flat, options = upright.transpose(axes).reshape(30, -1), {"image_shape": shape}
    with pytest.raises(ValueError, match=f"`pixel_order='{order}'`"):
        load_data(flat, **options)
    for data in (
        load_data(flat, pixel_order=order, **options),
        load_data(upright.reshape(30, -1), **options),
    ):
        np.testing.assert_array_equal(data.examples, upright.reshape(30, -1))


def test_a_stack_that_lies_on_its_side():
    data = load_data(STACK.swapaxes(1, 2), pixel_order="columns")
    assert (data.image_shape, data.examples.tolist()) == ((10, 8), STACK.reshape(5, -1).tolist())


@pytest.mark.parametrize("shape", [(14, 10, 30), (40, 12, 100), (32, 32, 3), (100, 5, 40)])
def test_three_axes_that_could_be_anything_are_a_question(shape):
    array = np.random.default_rng(0).random(shape)
    with pytest.raises(ValueError, match=r"what each axis is.*`image_shape="):
        load_data(array)
    for axis in 0, 2:
        data = load_data(array, image_shape=shape[:axis] + shape[axis + 1 :])
        np.testing.assert_array_equal(data.examples[1], array.take(1, axis).ravel())
        assert data.layout.facts["Axes"].split(" × ")[axis] == "examples"
