"""ONNX Runtime sessions, set up for small networks that take turns."""

from pathlib import Path

import onnxruntime

from platewise.errors import ModelError

Session = onnxruntime.InferenceSession

onnxruntime.disable_telemetry_events()  # in case the program loaded ONNX Runtime before platewise


def open_session(model: Path | bytes, threads: int) -> Session:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Threads that spin after a run would starve the other network, and burn an idle machine's CPU.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.log_severity_level = 4  # errors are raised, so they need not be printed too
    try:
        return Session(model, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # its errors share no narrower base
        raise ModelError(f"{model if isinstance(model, Path) else 'model'}: cannot be loaded ({error})") from error
