"""IDF1 at camera rate, of the node and of ByteTrack, on the same late detections. The node runs over real DDS.

It needs vision_msgs, motmetrics and roboflow's `trackers`. A folder has video.mp4, and tracks.csv with the columns
frame, id, x, y, w, h, visible. The camera waits for each answer, so no frame is dropped however busy the machine is.
"""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import motmetrics
import numpy as np
import typer
from node_rig import FRAME_ID, Rig, start_ros, wait_for
from ssr_tracking_ros.msg import Track
from ssr_tracking_ros.srv import RemoveTarget
from std_msgs.msg import Header

from ssr_tracking_ros.engine.geometry import Box, overlap
from ssr_tracking_ros.media.sources import open_source
from ssr_tracking_ros.ros.messages import image_message, time_message, to_box

RATE, DELAY, JITTER, MISSED = 2.0, 0.3, 0.05, 0.1
"""The detector's rate and delay, the deviation of its boxes' centres and sides in sides, and the share it misses."""
Boxes = dict[int, Sequence[float]]
"""In one frame, by id."""


def labels(folder: Path, frames: int, shape: Sequence[int]) -> list[Boxes]:
    """The people who are at least half in the image and, where that is labelled, at least a quarter visible."""
    truth: list[Boxes] = [{} for _ in range(frames)]
    for frame, person, *box, visible in np.genfromtxt(folder / "tracks.csv", delimiter=",", skip_header=1):
        if frame < frames and not visible < 0.25 and Box(*box).share_in_view(shape) >= 0.5:
            truth[int(frame)][int(person)] = box
    return truth


def detect(truth: list[Boxes], rate: float, seed: int) -> dict[int, tuple[int, list[Box]]]:
    """By the frame before which they arrive: the frame that they were made from, and the boxes."""
    random, arrivals = np.random.default_rng(seed), {}
    for frame in np.arange(0, len(truth) - 0.5, rate / RATE).round().astype(int).tolist():
        boxes = [Box(*box) for box in truth[frame].values() if random.random() >= MISSED]
        shifts, factors = random.normal(0, JITTER, (2, len(boxes), 2))
        boxes = [Box.around(b.centre + s * b.size, np.exp(f) * b.size) for b, s, f in zip(boxes, shifts, factors)]
        arrivals[frame + int(np.ceil(DELAY * rate - 1e-6))] = frame, [boxes[n] for n in random.permutation(len(boxes))]
    return arrivals


def idf1_counts(truth: list[Boxes], found: list[Boxes]) -> np.ndarray:
    """True positives, false positives and false negatives, at an overlap of 0.5."""
    events = motmetrics.MOTAccumulator(auto_id=True)
    for true, ours in zip(truth, found):
        first, second = (np.reshape(list(each.values()), (-1, 4)) for each in (true, ours))
        shared = overlap(first[:, None], second)
        events.update(list(true), list(ours), np.where(shared >= 0.5, 1 - shared, np.nan))
    return motmetrics.metrics.create().compute(events, metrics=["idtp", "idfp", "idfn"]).to_numpy()[0]


def idf1(counts: np.ndarray) -> float:
    return float(2 * counts[0] / (counts[0] + counts.sum()))


def byte_track(arrivals: dict[int, tuple[int, list[Box]]], frames: int, extrapolate: bool, gate: float) -> list[Boxes]:
    """It runs at the detector's rate. Its last boxes are held, or moved on at their speed to the present frame."""
    import supervision
    from trackers import ByteTrackTracker

    tracker = ByteTrackTracker(
        frame_rate=RATE, lost_track_buffer=60, minimum_consecutive_frames=1, minimum_iou_threshold=gate
    )
    last: dict[int, tuple[int, np.ndarray, np.ndarray]] = {}  # by id: the frame, the box, and its step in a frame
    found, shown = [], []
    for frame in range(frames):
        if frame in arrivals:
            made, boxes = arrivals[frame]
            corners = np.reshape([(x, y, x + w, y + h) for x, y, w, h in boxes], (-1, 4))
            tracked = tracker.update(supervision.Detections(corners, confidence=np.full(len(boxes), 0.9)))
            shown = [int(number) for number in tracked.tracker_id if number >= 0]
            for number, (left, top, right, bottom) in zip(tracked.tracker_id.tolist(), tracked.xyxy):
                box = Box(left, top, right - left, bottom - top)
                then, before, _ = last.get(number, (made - 1, box, None))
                last[number] = made, box, np.subtract(box.centre, before.centre) / max(made - then, 1)
        found.append({n: last[n][1].moved(extrapolate * (frame - last[n][0]) * last[n][2]) for n in shown})
    return found


def node(rig: Rig, folder: Path, arrivals: dict[int, tuple[int, list[Box]]], frames: int, tracker: str) -> list[Boxes]:
    """The TRACKING targets, as on ~/detections."""
    from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesis, ObjectHypothesisWithPose

    patient = {"frame_timeout": 60, "buffer_seconds": 60, "buffer_megabytes": 64}
    rig.run_node(remap={"detections": "people"}, tracker=tracker, max_targets=32, **patient).wait_until_ready()
    camera, detector = rig.camera(), rig.camera("people", Detection2DArray).connect()
    person = [ObjectHypothesisWithPose(hypothesis=ObjectHypothesis(class_id="person", score=0.9))]
    source, stamps, found = open_source(folder / "video.mp4"), [], []
    for number, frame in zip(range(frames), source.frames()):
        message = image_message(Header(), frame.image)
        if not number:
            rig.warm_up(camera, message)
        if number in arrivals:
            made, boxes = arrivals[number]
            array = Detection2DArray(header=Header(stamp=time_message(stamps[made]), frame_id=FRAME_ID))
            for box in boxes:
                array.detections.append(detection := Detection2D(results=person))
                detection.bbox.center.position.x, detection.bbox.center.position.y = box.centre
                detection.bbox.size_x, detection.bbox.size_y = box.size
            detector.publisher.publish(array)
            await_starts(rig, detector)
        stamps.append(10**12 + round(number * 1e9 / source.rate))
        answer = rig.step(camera, message, stamps[-1])
        found.append({int(each.id): to_box(each.box) for each in answer.tracks if each.status == Track.TRACKING})
    return found


def await_starts(rig: Rig, detector: object) -> None:
    """Until the node has taken the detections and started their targets. A refusal lists the ids that it has."""
    detector.publisher.wait_for_all_acked()
    for _ in range(2):  # requests are handled in order, and the first may overtake the detections
        ids = set(rig.call(RemoveTarget, "remove_target").message.partition(": ")[2].replace("'", "").split(", "))
    with contextlib.suppress(TimeoutError):  # one may have been retired since
        wait_for(lambda: ids - {"none"} <= {each.id for each in rig.tracks[-1].tracks}, "the new targets", 20)


def main(
    folders: list[Path],
    frames: Annotated[int, typer.Option(help="The most frames of each.")] = 10**6,
    seed: Annotated[int, typer.Option(help="Of the detector's errors.")] = 0,
    tracker: Annotated[str, typer.Option(help="The preset.")] = "ssr-eco-hc",
) -> None:
    start_ros()
    print("| Sequence | Frames | The node | ByteTrack | ByteTrack, extrapolated |\n" + "|---" * 5 + "|")
    totals, lengths = [], []
    for number, folder in enumerate(folders):
        source = open_source(folder / "video.mp4")
        lengths.append(length := min(frames, source.count_between(0, None)))
        truth = labels(folder, length, next(iter(source.frames())).image.shape)
        arrivals = detect(truth, source.rate, seed)
        with Rig(f"/hand_off{number}") as rig:
            counts = [idf1_counts(truth, node(rig, folder, arrivals, length, tracker))]
        for extrapolate in (False, True):  # each with the best of several gates for this sequence
            tries = (idf1_counts(truth, byte_track(arrivals, length, extrapolate, gate)) for gate in (0.001, 0.1, 0.2))
            counts.append(max(tries, key=idf1))
        totals.append(counts)
        print(f"| {folder.name} | {length} | {' | '.join(f'{idf1(each):.3f}' for each in counts)} |", flush=True)
    print(f"| all | {sum(lengths)} | {' | '.join(f'{idf1(each):.3f}' for each in np.sum(totals, axis=0))} |")


if __name__ == "__main__":
    typer.run(main)
