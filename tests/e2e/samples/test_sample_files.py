"""Samples as people have them, and what reaches the model."""

import numpy as np
import onnx
import pytest
from PIL import Image, ImageOps

from support.cases import floats
from support.npu import save_model
from support.samples import judged_outputs, quarters, save_echo, submit_whole

PIXELS = "uint8[1, 8, 16, 3]"
TWO_INPUTS = "(float[N, 3] a, int64[N, 3] b) => (float[N, 3] y) { c = Cast<to=1>(b) y = Add(a, c) }"


@pytest.fixture
def photos(opgrid):
    (opgrid.folder / "photos").mkdir()
    return opgrid.folder / "photos"


def feed_image(opgrid, declared, file, *flags):
    done = judged_outputs(opgrid, save_echo(opgrid.folder, declared), "--samples", file, *flags)
    (output,) = done.outputs.values()
    return output


def test_every_exif_orientation_is_upright(opgrid, photos):
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        stored = quarters(16, 8) if orientation < 5 else quarters(8, 16)
        # Every second file is for calibration.
        for name in (f"{orientation}a.JPG", f"{orientation}b.JPG"):
            stored.save(photos / name, exif=exif, quality=100, subsampling=0)
    outputs = judged_outputs(opgrid, save_echo(opgrid.folder, PIXELS), "--samples", photos).outputs
    assert len(outputs) == 8
    for name, got in outputs.items():
        wanted = np.asarray(ImageOps.exif_transpose(Image.open(photos / name)), int)
        assert np.abs(got[0] - wanted).max() <= 2, name


def test_a_linked_folder_is_read_once(opgrid, photos):
    (opgrid.folder / "more").mkdir()
    for name in "abcd":
        quarters().save(opgrid.folder / f"more/{name}.pnm")
    (photos / "more").symlink_to(opgrid.folder / "more")
    (opgrid.folder / "more/back").symlink_to(photos)
    done = submit_whole(opgrid, save_echo(opgrid.folder, PIXELS), "--samples", photos)
    assert "4 samples: 2 to judge" in done.said


def test_other_formats_and_modes_give_their_rgb(opgrid, photos):
    clear = quarters().convert("RGBA")
    clear.paste((9, 9, 9, 0), (0, 0, 8, 4))
    on_white = quarters()
    on_white.paste((255, 255, 255), (0, 0, 8, 4))
    grey = quarters().convert("L")
    pictures = {
        "alpha.png": (clear, on_white),
        "cmyk.jpeg": (quarters().convert("CMYK"), quarters()),
        "deep.png": (Image.fromarray(np.asarray(grey, np.uint16) * 257), grey),
        "grey.PNG": (grey, grey),
        "old.bmp": (quarters(), quarters()),
        "palette.png": (quarters().quantize(), quarters()),
        "scan.tif": (quarters(), quarters()),
        "web.webp": (quarters(), quarters()),
    }
    for name, (stored, _) in pictures.items():
        lossless = (
            {} if name.endswith("tif") else {"quality": 100, "lossless": True, "subsampling": 0}
        )
        for copy in (name, name.replace(".", "_twin.")):
            stored.save(photos / copy, **lossless)
    outputs = judged_outputs(opgrid, save_echo(opgrid.folder, PIXELS), "--samples", photos).outputs
    for name, (_, shown) in pictures.items():
        assert np.abs(outputs[name][0] - np.asarray(shown.convert("RGB"), int)).max() <= 3, name


def test_stray_files_are_passed_over_and_named(opgrid, photos):
    (photos / "cats").mkdir()
    for name in ("a.png", "cats/b.png", "cats/größe 1.png"):
        quarters().save(photos / name)
    for name in ("Thumbs.db", "labels.txt", ".DS_Store", "._a.png"):
        (photos / name).write_text("no image")
    done = submit_whole(opgrid, save_echo(opgrid.folder, "float[1, 3, 4, 4]"), "--samples", photos)
    assert "3 samples: 2 to judge, and 1 to calibrate on" in done.said
    assert "passed over 2 files that are no sample: Thumbs.db, labels.txt" in done.said
    assert "stretched to 4x4, as RGB from 0 to 1, with the channels first" in done.said


@pytest.mark.parametrize(("keep", "cause"), [(0, "it is no JPEG"), (-300, "damaged or cut short")])
def test_an_unreadable_image_is_named(opgrid, photos, keep, cause):
    noise = Image.fromarray(np.uint8(255 * np.abs(floats(64, 64, 3))))
    for name in "abc":
        noise.save(photos / f"{name}.jpg")
    (photos / "b.jpg").write_bytes((photos / "b.jpg").read_bytes()[:keep])
    said = submit_whole(
        opgrid, save_echo(opgrid.folder, PIXELS), "--samples", photos, status=2
    ).said
    assert "b.jpg" in said
    assert cause in said


@pytest.mark.parametrize(
    "words",
    [
        "bgr,mean=0.1,0.2,0.3,std=0.5",
        "BGR, scale = 1/255, mean=[0.1, 0.2, 0.3], std=(0.5, 0.5, 0.5), nchw",
        "bgr scale=1 mean=25.5,51,76.5 std=127.5",
    ],
)
def test_preprocessing_as_people_type_it(opgrid, photos, words):
    quarters().save(photos / "a.png")
    got = feed_image(opgrid, "float[1, 3, 8, 16]", photos, "--preprocess", words)
    wanted = (np.asarray(quarters())[..., ::-1] / 255 - [0.1, 0.2, 0.3]) / 0.5
    assert np.allclose(got[0].transpose(1, 2, 0), wanted, atol=1e-6)


def test_a_letterbox_keeps_the_sides_and_a_crop_the_middle(opgrid, photos):
    quarters(64, 32).save(photos / "a.png")
    boxed = feed_image(opgrid, "uint8[1, 16, 16, 3]", photos, "--preprocess", "letterbox")[0]
    assert (boxed[:4] == 114).all()
    assert (boxed[12:] == 114).all()
    assert np.array_equal(boxed[4:12], quarters())
    cropped = feed_image(opgrid, "uint8[1, 8, 8, 3]", photos, "--preprocess", "crop")[0]
    assert np.array_equal(cropped, quarters(8, 8))


def test_a_grey_input_with_open_sizes_takes_those_of_shape(opgrid, photos):
    quarters().save(photos / "a.png")
    got = feed_image(opgrid, "float[N, 1, H, W]", photos, "--shape", "x=2,1,8,16")
    assert np.allclose(got, np.asarray(quarters().convert("L")) / 255, atol=0.005)
    assert got.shape == (2, 1, 8, 16)


@pytest.mark.parametrize(
    ("declared", "words", "cause"),
    [
        (PIXELS, "mean=123,116,103", "add scale=1"),
        (PIXELS, "letterbox,crop", "sets how an image is fitted twice"),
        (PIXELS, "grb", "'grb' is not understood"),
        (PIXELS, "std=0", "cannot be 0"),
        (PIXELS, "mean=0.1,0.2", "3 channels, and --preprocess gives 2 numbers"),
        (PIXELS, "scale=1,mean=128", "uint8, which cannot hold"),
        ("float[1, 16000]", "rgb", "float32 [1, 16000], which is no image"),
    ],
)
def test_preprocessing_that_cannot_be_meant_is_refused(opgrid, photos, declared, words, cause):
    quarters().save(photos / "a.png")
    model = save_echo(opgrid.folder, declared)
    assert (
        cause
        in submit_whole(opgrid, model, "--samples", photos, "--preprocess", words, status=2).said
    )


@pytest.mark.parametrize("shape", [(5, 3), (5, 1, 3)])
@pytest.mark.parametrize("declared", ["float[1, 3]", "float[batch, 3]"])
def test_a_stacked_array_is_a_sample_for_each_row(opgrid, declared, shape):
    stack = floats(*shape)
    np.save(opgrid.folder / "all.npy", np.asfortranarray(stack.astype(">f8")))
    outputs = judged_outputs(
        opgrid, save_echo(opgrid.folder, declared), "--samples", "all.npy"
    ).outputs
    assert list(outputs) == ["all.npy[0]", "all.npy[2]", "all.npy[4]"]
    assert np.array_equal(np.concatenate(list(outputs.values())), stack.reshape(5, 3)[::2])


def write_two_inputs(folder, form, a, b):
    """The flags that name them."""
    if form == "stacked":
        np.savez_compressed(folder / "all.npz", b=b, a=a, label=b)
        return ["--samples", folder / "all.npz"]
    for at in range(len(a)):
        if form == "npz":
            np.savez(folder / f"{at}.npz", a=a[at], b=b[at])
        for slot, (name, array) in enumerate({"a": a[at], "b": b[at]}.items()):
            if form == "named":
                (folder / name).mkdir(exist_ok=True)
                np.save(folder / name / f"{at}.npy", array)
            elif form == "onnx":
                (folder / f"test_data_set_{at}").mkdir(exist_ok=True)
                tensor = onnx.numpy_helper.from_array(array[None])
                onnx.save_tensor(tensor, folder / f"test_data_set_{at}/input_{slot}.pb")
    named = [f"--samples={name}={folder / name}" for name in "ab"]
    return named if form == "named" else ["--samples", folder]


@pytest.mark.parametrize("form", ["stacked", "npz", "named", "onnx"])
def test_the_inputs_of_one_sample_stay_together(opgrid, photos, form):
    a, b = floats(4, 3), np.arange(12).reshape(4, 3)
    flags = write_two_inputs(photos, form, a, b)
    outputs = judged_outputs(opgrid, save_model(opgrid.folder, TWO_INPUTS), *flags).outputs
    assert np.allclose(np.concatenate(list(outputs.values())), (a + b)[::2])


def test_samples_that_do_not_fit_say_why(opgrid):
    def refusal(*flags):
        return submit_whole(opgrid, model, *flags, status=2).said

    model = save_model(opgrid.folder, TWO_INPUTS)
    for name, array in {
        "four": floats(4, 3),
        "two": np.ones((2, 3), int),
        "wide": floats(4, 5),
    }.items():
        np.save(opgrid.folder / name, array)
    np.savez(opgrid.folder / "half.npz", a=floats(4, 3), B=floats(4, 3))
    (opgrid.folder / "cut.npz").write_bytes((opgrid.folder / "half.npz").read_bytes()[:-30])
    assert "say which input it is for" in refusal("--samples", "four.npy")
    assert "has 2 samples, but --samples a has 4" in refusal(
        "--samples=a=four.npy", "--samples=b=two.npy"
    )
    assert "wide.npy[0]: input 'a': the model takes [1, 3], not [1, 5]" in refusal(
        "--samples=a=wide.npy"
    )
    assert "no array for the input 'b'; its arrays are B, a" in refusal("--samples", "half.npz")
    assert "cut.npz: it is no sound .npz file" in refusal("--samples", "cut.npz")
    assert "no such file or folder" in refusal("--samples", "nowhere")
    assert "is for images" in refusal("--samples=a=four.npy", "--preprocess", "bgr")
    submit_whole(opgrid, model, "--samples", "four.npy", "--value", "b=1")


def test_samples_of_other_lengths_are_refused(opgrid, photos):
    np.save(photos / "a.npy", floats(1, 10))
    np.save(photos / "b.npy", floats(1, 12))
    said = submit_whole(
        opgrid, save_echo(opgrid.folder, "float[1, T]"), "--samples", photos, status=2
    ).said
    assert "b.npy: input 'x': its shape is [1, 12], but that of the first sample is [1, 10]" in said


def test_of_many_samples_an_even_choice_is_used(opgrid):
    np.save(opgrid.folder / "all.npy", np.arange(2000, dtype="f").reshape(-1, 1))
    done = judged_outputs(opgrid, save_echo(opgrid.folder, "float[1, 1]"), "--samples", "all.npy")
    assert "200 samples of the 2000" in done.said
    assert sorted(y.item() for y in done.outputs.values()) == list(range(0, 2000, 20))


def test_a_suite_has_a_key_for_each_flag(opgrid, photos):
    quarters().save(photos / "a.png")
    save_echo(opgrid.folder, "float[1, 3, 8, 16]")
    (opgrid.folder / "suite.yaml").write_text(
        "samples: photos\npreprocess: rgb\nsave_outputs: saved\n"
        "models:\n  - path: model.onnx\n    measure: cosine=0.9\n"
        "    preprocess: {bgr: , scale: 1, mean: [1, 2, 3]}\n"
    )
    assert submit_whole(opgrid, "--suite", "suite.yaml").whole["measures"][
        "cosine"
    ] == pytest.approx(1)
    (saved,) = (opgrid.folder / "saved").glob("model.onnx/*/a.png.npz")
    assert np.load(saved)["y"][0, :, 0, 0].tolist() == [-1, -2, 197]
