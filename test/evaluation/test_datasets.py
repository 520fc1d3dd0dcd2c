"""Miniature sets with the real ones' layouts. Each image's pixels spell its number."""

import numpy as np
import PIL.Image
import pytest
from recordings import clip, write_folder, write_labels, write_own_set, write_video

from ssr_tracking_ros.evaluation.datasets import find_sequences
from ssr_tracking_ros.evaluation.recordings import labelled_recording
from ssr_tracking_ros.media.errors import InputError
from ssr_tracking_ros.media.sources import open_source


def images(folder, first, last, digits=4):
    numbered = [np.array([divmod(number, 256)], np.uint8) for number in range(first, last + 1)]
    write_folder(folder, numbered, f"{{:0{digits}d}}.png", first)


def labels(path, count, separator=","):
    return write_labels(path, [[row + 1, 11, 20, 30] for row in range(count)], separator)


def span(sequence):
    numbers = [int(frame.image[0, 0]) * 256 + int(frame.image[0, 1]) for frame in sequence.stream()]
    assert len(numbers) == len(sequence.boxes)
    return numbers[0], numbers[-1]


def by_name(root):
    return {sequence.name: sequence for sequence in find_sequences(root)}


def test_otb(tmp_path):
    for name, first, last, count, separator in (
        ("David", 1, 770, 471, ","),
        ("Football1", 1, 81, 74, ","),
        ("BlurCar1", 247, 250, 4, "\t"),
        ("Tiger1", 1, 9, 9, " "),
    ):
        images(tmp_path / name / "img", first, last)
        labels(tmp_path / name / "groundtruth_rect.txt", count, separator)
    for name, counts in (("Jogging", (3, 3)), ("Human4", (0, 3))):
        images(tmp_path / name / "img", 1, 3)
        for target, count in enumerate(counts, 1):
            labels(tmp_path / name / f"groundtruth_rect.{target}.txt", count)
    found = by_name(tmp_path)
    assert {name: span(sequence) for name, sequence in found.items()} == {
        "BlurCar1": (247, 250),
        "David": (300, 770),
        "Football1": (1, 74),
        "Human4": (1, 3),
        "Jogging-1": (1, 3),
        "Jogging-2": (1, 3),
        "Tiger1": (6, 9),
    }
    assert found["David"].boxes[0].tolist() == [0, 10, 20, 30] and found["Tiger1"].boxes[0, 0] == 5
    assert set(found["Jogging-2"].attributes) == {"OCC", "DEF", "OPR"}


def test_tc128(tmp_path):
    folder = tmp_path / "Temple-color-128" / "Hurdle_ce2"
    images(folder / "img", 1, 32)
    labels(folder / "Hurdle_ce2_gt.txt", 4)
    (folder / "Hurdle_ce2_frames.txt").write_text("27,30")
    (folder / "Hurdle_ce2_att.txt").write_text("DEF\r\nFM\r\n")
    (sequence,) = find_sequences(tmp_path)
    assert (span(sequence), sequence.attributes, sequence.boxes[0, 0]) == ((27, 30), ("DEF", "FM"), 0)


def test_lasot(tmp_path):
    for name, last in (("monkey-17", 6), ("monkey-2", 4)):
        folder = tmp_path / "monkey" / name
        images(folder / "img", 1, last, digits=8)
        labels(folder / "groundtruth.txt", 4)
        (folder / "full_occlusion.txt").write_text("0,1,0,0")
        (folder / "out_of_view.txt").write_text("0,0,0,1")
    write_labels(tmp_path / "att" / "monkey-2.txt", [[0, 1, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0, 1, 0]])
    second, seventeenth = find_sequences(tmp_path)
    assert span(second) == span(seventeenth) == (1, 4)
    assert np.isnan(second.boxes[:, 0]).tolist() == [False, True, False, True]
    assert (second.attributes, seventeenth.attributes) == (("POC", "ROT", "SV", "LR"), ())


def test_uav123(tmp_path):
    root = tmp_path / "Dataset_UAV123" / "UAV123"
    for folder, first, last in (("bird1", 1, 5), ("bird1", 773, 779), ("car1_s", 1, 4)):
        images(root / "data_seq/UAV123" / folder, first, last, digits=6)
    for name in ("UAV123/bird1_1", "UAV123/bird1_2", "UAV123/car1_s", "UAV20L/bird1"):
        with labels(root / "anno" / f"{name}.txt", 2).open("a") as file:
            file.write("NaN,NaN,NaN,NaN\n")
    (root / "anno/UAV123/att").mkdir()
    (root / "anno/UAV123/att/bird1_2.txt").write_text("1,0,0,0,1,0,0,0,0,0,0,1")
    found = by_name(tmp_path)
    assert [span(sequence) for sequence in found.values()] == [(1, 3), (775, 777), (1, 3)]
    assert found["bird1_2"].attributes == ("SV", "FOC", "SOB") and np.isnan(found["bird1_2"].boxes[2]).all()
    assert list(by_name(root / "anno/UAV20L")) == ["bird1"]


def test_uav123_at_10_fps_has_a_folder_for_each_part(tmp_path):
    images(tmp_path / "data_seq/UAV123_10fps/bird1_2", 1, 3, digits=6)
    labels(tmp_path / "anno/UAV123_10fps/bird1_2.txt", 3)
    (sequence,) = find_sequences(tmp_path)
    assert (span(sequence), sequence.source.rate) == ((1, 3), 10)


def test_got10k(tmp_path):
    folder = tmp_path / "val" / "GOT-10k_Val_000001"
    images(folder, 1, 4, digits=8)
    labels(folder / "groundtruth.txt", 4)
    (folder / "absence.label").write_text("0\n1\n0\n0\n")
    (folder / "cover.label").write_text("8\n0\n3\n0\n")
    (sequence,) = find_sequences(tmp_path)
    assert (span(sequence), sequence.source.rate) == ((1, 4), 10)
    np.testing.assert_array_equal(sequence.boxes[:, 0], [1, np.nan, 3, np.nan])


def test_davis_of_both_years(tmp_path):
    for name, values in (("swan", [255]), ("dogs", [1, 2, 255])):
        images(tmp_path / "DAVIS/JPEGImages/480p" / name, 0, 2, digits=5)
        folder = write_folder(tmp_path / "DAVIS/Annotations/480p" / name, [])
        for frame in range(3):
            pixels = np.zeros((40, 60), np.uint8)
            for place, value in enumerate(values if frame != 1 else []):
                pixels[5:15, 20 * place + frame : 20 * place + 8] = value
            mask = PIL.Image.fromarray(pixels)
            if name == "dogs":
                mask.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0, *[9] * 759])
            mask.save(folder / f"{frame:05}.png")
    found = by_name(tmp_path)
    assert {name: one.recording for name, one in found.items()} == {"dogs/1": "dogs", "dogs/2": "dogs", "swan": ""}
    np.testing.assert_array_equal(found["dogs/2"].boxes, [[20, 5, 8, 10], [np.nan] * 4, [22, 5, 6, 10]])
    assert [one.masks.read(0).sum() for one in found.values()] == [80] * 3


def test_mot_targets_start_in_clear_view_and_are_absent_once_they_have_left(tmp_path, caplog):
    write_folder(tmp_path / "hall/img1", clip()[0][:1] * 20)
    rows = [[frame, 1, 30 * frame + 100, 50, 30, 30, 1, 1, 0.4 * min(frame, 2.5)] for frame in (1, 2, 3, 4)]
    rows += [[1, 2, 50, 50, 30, 30, 1, 1, 1], [1, 3, 50, 50, 2, 2, 1, 1, 1]]
    write_labels(tmp_path / "hall/gt/gt.txt", rows)
    found = {name: sequence.frames.tolist() for name, sequence in by_name(tmp_path).items()}
    assert found == {"hall/1": [2, 3, *range(14, 20)], "hall/2": [0]} and "can be tracked: 3" in caplog.text


def test_without_visibility_the_lower_box_hides_the_higher(tmp_path):
    write_folder(tmp_path, clip()[0][:3])
    rows = [f"{n},far,20,20,40,40\n{n},near,{x},20,40,50\n" for n, x in enumerate((40, 100, 50))]
    (tmp_path / "tracks.csv").write_text("frame,id,x,y,w,h\n" + "".join(rows))
    far, near = find_sequences(tmp_path)
    assert (far.frames.tolist(), far.visible.tolist(), near.visible.tolist()) == ([1, 2], [1, 0.75], [1, 1, 1])


def test_a_missing_image_is_refused_since_labels_would_slip(tmp_path):
    images(tmp_path / "Boy/img", 1, 5)
    labels(tmp_path / "Boy/groundtruth_rect.txt", 5)
    (tmp_path / "Boy/img/0003.png").unlink()
    with pytest.raises(InputError, match="Boy has 5 labels, but 4 images"):
        find_sequences(tmp_path)


def test_sequences_are_chosen_by_name(tmp_path):
    write_own_set(tmp_path, ["Yard", "Hall"])
    assert [sequence.name for sequence in find_sequences(tmp_path, ["yard"])] == ["Yard"]
    with pytest.raises(InputError, match="did you mean 'Yard'"):
        find_sequences(tmp_path, ["Yards"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("5,5,9,9\n" * 11, r"has 11 boxes, but .* has 12 frames"),
        ("frame,x,y,w,h\n12,5,5,9,9", "labels frame 12, but"),
        (".1,.1,.2,.2\n" * 12, "must be in pixels"),
    ],
)
def test_labels_that_do_not_fit_a_recording_are_refused(tmp_path, text, cause):
    video = write_video(tmp_path / "clip.mkv", clip()[0])
    (tmp_path / "labels.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        labelled_recording("clip", open_source(video), tmp_path / "labels.csv")
