import pytest

pytest.importorskip("torch")
pytest.importorskip("platewise.federated.messages")  # which imports Flower, with its telemetry off

from tests.training.conftest import one_thread  # noqa: F401


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    from tests.federated.parts import draw_photos

    return draw_photos(tmp_path_factory.mktemp("sites") / "photos")


@pytest.fixture
def lab(photos, tmp_path, monkeypatch):
    from tests.federated.parts import Lab

    monkeypatch.setattr("platewise.training.export.graphs_of", lambda network, spec: {})  # ONNX export is slow
    return Lab(photos, tmp_path)
