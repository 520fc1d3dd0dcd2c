from .result import MdpState, Responses, Result, Status


class PlainMethod:
    policy = None

    def __init__(self, frame, box, filter):
        self._filter, self._box = filter, box
        self._first = filter.detect(frame, box)

    def first(self):
        return Result(self._box, Status.TRACKING, MdpState.TARGET, 1.0, Responses(self._first.response))

    def step(self, frame, gap):
        d = self._filter.resize(frame, self._filter.detect(frame, self._box))
        self._filter.learn_target(d)
        x, y = d.box.centre
        self._box = d.box.around((min(max(x, 0), frame.shape[1]), min(max(y, 0), frame.shape[0])), d.box.size)
        c = min(1.0, max(0.0, d.peak / 0.3))
        return Result(self._box, Status.TRACKING if c >= 0.5 else Status.LOST, MdpState.TARGET, c, Responses(d.response))

    def correct(self, frame, box):
        self._box = box
        return self.step(frame, 0)
