import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import onnxruntime
import pytest

from platewise import ModelError, OptionError, Pipeline
from platewise.cli import main
from platewise.imaging.warping import resize
from platewise.reading import devices, runtime
from platewise.reading.batching import Batcher
from platewise.reading.fixed_shapes import FixedShapes
from platewise.reading.folders import INT8_FILE, ONNX_FILE, SHIPPED, ModelSpec
from tests.sample import CAR, TEXT, car, plate


@pytest.mark.parametrize("device", ["cuda", "tensorrt", "openvino", "openvino-gpu", "coreml"])
def test_a_missing_device_is_an_error_before_any_picture(device, monkeypatch, capsys):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CPUExecutionProvider"])

    assert main(["read", str(CAR), "--device", device]) == 1
    output = capsys.readouterr()
    assert not output.out
    assert f"device {device}" in output.err and devices.DEVICES[device].package in output.err


@pytest.mark.skipif("CoreMLExecutionProvider" in onnxruntime.get_available_providers(), reason="CoreML starts here")
@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_device_that_is_listed_but_does_not_start_is_no_silent_cpu_run(monkeypatch):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CoreMLExecutionProvider"])

    with pytest.raises(ModelError, match="device coreml"):
        Pipeline(device="coreml")


def test_openvino_is_not_given_int8(monkeypatch):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["OpenVINOExecutionProvider"])

    with pytest.raises(ModelError, match="use the float model"):
        runtime.open_session(SHIPPED / "detector" / INT8_FILE, 1, devices.DEVICES["openvino"])


@pytest.mark.parametrize(("size", "graphs"), [((1920, 1080), {INT8_FILE}), ((3840, 2160), {INT8_FILE, ONNX_FILE})])
def test_close_ups_beyond_1080p_are_taken_in_float(size, graphs, monkeypatch):
    small, frame = car(0.35), np.full((*size[::-1], 3), 114, np.uint8)
    frame[: small.shape[0], : small.shape[1]] = small
    opened, open_session = set(), runtime.open_session
    monkeypatch.setattr(runtime, "open_session", lambda path, *rest: opened.add(path.name) or open_session(path, *rest))

    assert len(Pipeline().detect(frame)) == 1
    assert opened == graphs


def test_an_unknown_device_lists_the_known_ones():
    with pytest.raises(OptionError, match="cuda, tensorrt"):
        Pipeline(device="gpu")


@pytest.mark.parametrize("fixed_shapes", [False, True])
def test_an_accelerator_reads_what_the_cpu_reads(fixed_shapes, monkeypatch):
    stand_in = devices.Device("stand-in", ("CPUExecutionProvider",), fixed_shapes=fixed_shapes)
    pictures = [car(), car(0.5), car()[:, :300], car()] * 3
    expected = [[one.text for one in plates] for plates in Pipeline(device="cpu-float").read_many(pictures)]
    monkeypatch.setitem(devices.DEVICES, "stand-in", stand_in)
    monkeypatch.setattr(devices.Device, "is_accelerator", True)
    found = Pipeline(device="stand-in", threads=4).read_many(pictures)

    assert [[one.text for one in plates] for plates in found] == expected
    assert expected[0] == [TEXT]


@pytest.mark.parametrize(("role", "rgb"), [("detector", car()), ("reader", plate(8))], ids=["detector", "reader"])
def test_the_shipped_int8_graph_is_made_from_the_float_one(role, rgb):
    pixels = resize(rgb, ModelSpec.load(SHIPPED / role).input_size)[None]
    exact, rounded = (
        runtime.open_session(SHIPPED / role / name, 1).run(None, {"pixels": pixels})[0]
        for name in (ONNX_FILE, INT8_FILE)
    )

    assert 0 < np.abs(exact - rounded).sum() < 0.15 * exact.sum()


def test_batches_are_filled_to_a_few_sizes_that_each_have_one_session():
    opened = []

    def open_for(shape):
        opened.append(shape)
        return SimpleNamespace(run=lambda _, inputs: [inputs["pixels"].reshape(shape) + 1])

    run = FixedShapes(open_for)
    for count in (2, 3, 4, 1, 67):
        pixels = np.arange(count * 2, dtype=np.uint8).reshape(count, 2)
        assert np.array_equal(run(pixels)[0], pixels + 1)
    assert opened == [(4, 2), (1, 2), (64, 2)]


class Gated:
    """A network whose first run lasts until all the other callers are waiting."""

    def __init__(self, callers, fail=False):
        self.batches, self.fail = [], fail
        self.batcher, self.callers, self.busy = Batcher(self), callers, threading.Event()

    def __call__(self, pixels):
        if not self.batches:
            self.busy.set()
            while sum(map(len, list(self.batcher._waiting.values()))) < self.callers - 1:
                threading.Event().wait(0.001)
        self.batches.append(pixels.shape)
        if self.fail:
            raise RuntimeError("out of memory")
        return [pixels * 2]

    def answers(self, calls):
        with ThreadPoolExecutor(len(calls)) as pool:
            first = pool.submit(self.batcher, calls[0])
            self.busy.wait()
            return [first, *(pool.submit(self.batcher, call) for call in calls[1:])]


def test_waiting_calls_of_one_shape_share_a_run_and_get_their_own_answers():
    calls = [np.full(shape, number) for number, shape in enumerate([(1, 2), (2, 2), (1, 3), (3, 2), (1, 3)])]
    network = Gated(len(calls))

    for call, answer in zip(calls, network.answers(calls), strict=True):
        assert np.array_equal(answer.result()[0], call * 2)
    assert sorted(network.batches) == [(1, 2), (2, 3), (5, 2)]


def test_a_failed_run_reaches_all_its_callers():
    answers = Gated(3, fail=True).answers([np.zeros((1, 2))] * 3)

    assert [str(answer.exception()) for answer in answers] == ["out of memory"] * 3
