"""The node's pipeline with a fake clock and no DDS."""

from types import SimpleNamespace

from image_samples import raw
from std_msgs.msg import Header

from ssr_tracking_ros import Status
from ssr_tracking_ros.ros.messages import time_message
from ssr_tracking_ros.ros.pipeline import Pipeline
from ssr_tracking_ros.ros.problems import Problems
from ssr_tracking_ros.ros.settings import Configuration

PERIOD = 33_333_333
TRACKING, LOST = Status.TRACKING, Status.LOST


class Bench:
    def __init__(self, scene, **parameters):
        self.scene, self.now, self.jobs, self.answers, self.log = scene, 0.0, [], [], []
        self.refuses = lambda answer: False
        configuration = Configuration.from_parameters({"tracker": "eco-hc", **parameters})
        problems = Problems(SimpleNamespace(warning=self.log.append, error=self.log.append))
        boxes = configuration.node.initial_boxes()
        self.pipeline = Pipeline(configuration, boxes, self._publish, problems, self.jobs.append, lambda: self.now)
        self.queue = self.pipeline.queue

    def _publish(self, answer):
        if self.refuses(answer):
            raise RuntimeError("refused")
        self.answers.append(answer)

    def add(self, number, stamp=None, frame_id="camera", image=None, encoding="bgr8", elsewhere=0):
        self.now += 1 / 30
        message = raw(self.scene.image(number) if image is None else image, encoding)
        stamp = (number + 1) * PERIOD if stamp is None else stamp
        message.header = Header(stamp=time_message(stamp), frame_id=frame_id)
        self.pipeline.add_frame(message, elsewhere)

    def run(self, seconds=0.0, starts=True):
        """The statuses in the last answer, once all that is due is done."""
        self.now += seconds
        while starts and self.jobs:
            self.jobs.pop(0)()
        while self.pipeline.step():
            pass
        return [report.result.status for report in self.answers[-1].reports]

    def show(self, number, starts=True, **options):
        self.add(number, **options)
        return self.run(starts=starts)

    def init(self, target, target_id="", number=0, stamp=0, keep_memory=False):
        return self.pipeline.init_target(target_id, self.scene.box(number, target), stamp, keep_memory)[1]

    def follow(self, targets=1):
        self.show(0)
        for target in range(targets):
            self.init(target)
        assert self.show(1) == [TRACKING] * targets
        return self

    def followed(self):
        return [report.id for report in self.answers[-1].reports if self.pipeline.is_followed(report)]

    def logged(self, words):
        return any(words in line for line in self.log)
