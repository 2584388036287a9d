"""Repositories in the layout of transformers, whose graph gives the same objects for every picture."""

import json

import numpy as np
import pytest

LABELS = ["person", "car", "motorbike", "truck"]
WHOLE_CAR = ({"car": 6}, (0.5, 0.5, 0.6, 0.7))
"""Logits by label, and the centre and sides of the box. This one is around the car of examples/car.jpg."""
WHOLE_CAR_BOX = [192, 96, 768, 544]


def write_model(folder, *objects, softmax=False, mask=False, labels=LABELS, processor=None, pixels="pixel_values"):
    onnx = pytest.importorskip("onnx")
    logits = [[given.get(label, -9) for label in labels] + [0] * softmax for given, _ in objects]
    answers = {"logits": np.float32([logits]), "pred_boxes": np.float32([[box for _, box in objects]])}
    describe, kinds = onnx.helper.make_tensor_value_info, onnx.TensorProto
    graph = onnx.helper.make_graph(
        [
            onnx.helper.make_node("Constant", [], [name], value=onnx.numpy_helper.from_array(value))
            for name, value in answers.items()
        ],
        "fixed",
        [describe(pixels, kinds.FLOAT, ["n", 3, "h", "w"])]
        + [describe("pixel_mask", kinds.INT64, ["n", 64, 64])] * mask,
        [describe(name, kinds.FLOAT, value.shape) for name, value in answers.items()],
    )
    (folder / "onnx").mkdir(parents=True)
    model = onnx.helper.make_model(graph, ir_version=8, opset_imports=[onnx.helper.make_opsetid("", 17)])
    onnx.save(model, folder / "onnx" / "model.onnx")
    (folder / "config.json").write_text(json.dumps({"id2label": dict(enumerate(labels))}))
    (folder / "preprocessor_config.json").write_text(json.dumps(processor or {"size": {"width": 64, "height": 64}}))
    return folder
