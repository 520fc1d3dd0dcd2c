import cv2
import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st
from recordings import clip, write_folder, write_video

from ssr_tracking_ros.media.errors import InputError
from ssr_tracking_ros.media.folder import natural_order
from ssr_tracking_ros.media.scene import Scene
from ssr_tracking_ros.media.sources import open_source
from ssr_tracking_ros.media.webcam import Webcam


@given(st.lists(st.integers(0, 10**20), unique=True), st.sampled_from(["{}.png", "Frame_{}.JPG", "cam2-{:04d}.png"]))
def test_names_sort_by_their_numbers(numbers, pattern):
    assert natural_order(map(pattern.format, numbers)) == [pattern.format(number) for number in sorted(numbers)]


def test_times_as_names_sort_by_value():
    names = ["1.05.png", "1.1.png", "1.25.png", "1.3.png", "2.png", "10.0.png"]
    assert natural_order(reversed(names)) == names


@given(
    st.integers(0, 2 * 10**18),
    st.integers(10**7, 2 * 10**8),
    st.sampled_from(["{}.{}.png", "{}.{:09}.png", "a_{}.{}_b.png"]),
)
def test_seconds_and_nanoseconds_sort_by_time_with_or_without_zeros(start, step, pattern):
    names = [pattern.format(*divmod(start + number * step, 10**9)) for number in range(120)]
    assert natural_order(reversed(names)) == names


def test_a_count_after_a_point_is_told_by_its_zeros(caplog):
    names = [f"cam0.{number}.png" for number in range(12)]
    assert natural_order(reversed(names)) == names and not caplog.text


def test_an_order_that_the_names_leave_open_is_reported(caplog):
    assert natural_order(["1.3.png", "1.25.png"]) == ["1.25.png", "1.3.png"]
    assert "ambiguous; taking 1.25.png before 1.3.png" in caplog.text


def test_a_folder_is_read_in_order_without_its_other_files(tmp_path):
    images, _ = clip()
    write_folder(tmp_path, images)
    for name in ("._1.png", "notes.txt"):
        (tmp_path / name).write_text("not an image")
    frames = list(open_source(tmp_path, rate=10).frames())
    assert np.array_equal([frame.image for frame in frames], images)
    assert [frame.stamp for frame in frames] == [number * 10**8 for number in range(12)]


def test_sixteen_bit_files_are_stretched(tmp_path):
    grey = cv2.cvtColor(clip()[0][0], cv2.COLOR_BGR2GRAY)
    (frame,) = open_source(write_folder(tmp_path, [grey.astype(np.uint16) + 7000])).frames()
    assert frame.image.dtype == np.uint8 and np.ptp(frame.image) > 240


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int16, np.int32])
def test_radiometric_tiffs_are_stretched(tmp_path, dtype):
    grey = cv2.cvtColor(clip()[0][0], cv2.COLOR_BGR2GRAY)
    (frame,) = open_source(write_folder(tmp_path, [grey.astype(dtype) - 90], "{}.tiff")).frames()
    assert np.ptp(frame.image) > 240 and np.corrcoef(frame.image.ravel(), grey.ravel())[0, 1] > 0.99


def test_every_page_of_a_tiff_is_a_frame_but_a_thumbnail_is_not(tmp_path):
    images = clip(40)[0]
    for name, pages in (("1.tif", images[:37]), ("2.TIFF", images[37:39]), ("3.tif", [images[39], images[39][:9, :9]])):
        cv2.imwritemulti(str(tmp_path / name), pages)
    for source, count in ((open_source(tmp_path / "1.tif"), 37), (open_source(tmp_path), 40)):
        assert np.array_equal([frame.image for frame in source.frames()], images[:count]) and source.count == count


def test_a_tiff_stack_cut_short_gives_its_front_and_says_so(tmp_path, caplog):
    path = tmp_path / "stack.tif"
    cv2.imwritemulti(str(path), clip()[0])
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    images = [frame.image for frame in open_source(path).frames()]
    assert len(images) > 3 and np.array_equal(images, clip()[0][: len(images)]) and "cut short" in caplog.text


def test_a_photo_is_turned_as_its_exif_says(tmp_path):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6  # to be shown a quarter turn clockwise
    PIL.Image.fromarray(clip()[0][0][..., ::-1]).save(tmp_path / "1.jpg", exif=exif, quality=95)
    (frame,) = open_source(tmp_path).frames()
    assert np.abs(frame.image.astype(int) - np.rot90(clip()[0][0], -1)).mean() < 4


def test_a_damaged_file_is_skipped_and_keeps_its_number(tmp_path, caplog):
    (write_folder(tmp_path, clip()[0][:4]) / "2.png").write_bytes(b"")
    assert [frame.number for frame in open_source(tmp_path).frames()] == [0, 2, 3]
    assert "2.png is damaged" in caplog.text


def test_start_and_duration_choose_frames(tmp_path):
    images, _ = clip()
    source = open_source(write_video(tmp_path / "clip.mkv", images))
    frames = list(source.frames(start=0.1, duration=0.2))
    assert [frame.number for frame in frames] == [3, 4, 5, 6, 7, 8]
    assert np.array_equal(frames[0].image, images[3])
    with pytest.raises(InputError, match=r"ends at 0\.367 s"):
        next(source.frames(start=5))


def test_a_webcam_stamps_frames_as_they_arrive(tmp_path, caplog):
    """OpenCV captures from a file as it does from a device."""
    frames = list(Webcam(str(write_video(tmp_path / "device.mkv", clip()[0]))).frames())
    assert len(frames) == 12 and 1e18 < frames[0].stamp < frames[-1].stamp
    assert "stopped sending" in caplog.text


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("absent.mp4", {}, "does not exist"),
        ("empty", {}, "neither images nor"),
        ("junk.mp4", {}, "nor a video"),
        ("junk.bag", {}, "no message in it"),
        ("scene", {"topic": "/image"}, "has no topics"),
        ("scene", {"rate": 0}, "above zero"),
    ],
)
def test_a_bad_source_is_refused_with_its_cause(tmp_path, monkeypatch, name, options, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    for junk in ("junk.mp4", "junk.bag"):
        (tmp_path / junk).write_bytes(bytes(range(256)))
    with pytest.raises(InputError, match=cause):
        open_source(name, **options)


def test_the_scenes_labels_match_its_pictures():
    scene = Scene()
    labels = scene.labels()
    hidden = np.isnan(labels[:, 0])
    assert np.count_nonzero(np.diff(hidden)) == 4  # hidden twice
    for number in (0, 60, 140, 269, *np.flatnonzero(hidden)[[5, -9]]):
        blue, green, red = scene.image(number).astype(int).transpose(2, 0, 1)
        rows, columns = np.nonzero((red > 220) & (green < 100) & (blue < 80))  # only the robot is red
        if hidden[number]:
            assert not len(rows)
        else:
            assert abs(columns.mean() - scene.box(number).centre[0]) < 2
            assert labels[number, 1] < rows.min() < rows.max() < labels[number, 1] + labels[number, 3]
