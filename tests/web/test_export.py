import gzip
import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from platewise.errors import DataError, ModelError, OptionError
from platewise.reading.folders import ONNX_FILE, SHIPPED, ModelSpec
from platewise.server.webapp_export import APP, export_webapp
from tests.server.running import TOKEN, client_of, running_server


@pytest.fixture
def own_reader(tmp_path):
    """It differs from the shipped one in its margin."""
    folder = shutil.copytree(SHIPPED / "reader", tmp_path / "reader")
    replace(ModelSpec.load(folder), margin=(0.07, 0.11)).save(folder)
    return folder


def test_the_command_needs_no_extra(tmp_path):
    code = "import sys; sys.modules.update(fastapi=None, torch=None); from platewise.cli import main; sys.exit(main())"
    subprocess.run([sys.executable, "-c", code, "export", "--web", tmp_path], check=True)

    assert (tmp_path / "generated/reader.onnx").read_bytes() == (SHIPPED / "reader" / ONNX_FILE).read_bytes()
    assert gzip.decompress((tmp_path / "vendor/onnxruntime/ort.wasm.gzip").read_bytes()).startswith(b"\0asm")
    assert sum(path.stat().st_size for path in tmp_path.rglob("*")) < 20e6


def test_python_has_every_constant_that_the_engine_asks_for(site):
    constants = json.loads((site / "generated/engine.json").read_bytes())["constants"]
    source = "".join(path.read_text() for path in (APP / "engine").rglob("*.js"))
    asked = re.findall(r'\{([\w\s,]+)\}\s*=\s*constantsOf\(\s*"(.+?)"', source)

    assert {module for _, module in asked} == constants.keys()
    assert not [
        (module, name) for names, module in asked for name in re.findall(r"\w+", names) if name not in constants[module]
    ]


def test_another_model_makes_another_release(site, own_reader, tmp_path):
    folder = tmp_path / "site"
    export_webapp(folder)
    assert (folder / "service-worker.js").read_text() == (site / "service-worker.js").read_text()

    export_webapp(folder, reader=own_reader)
    assert (folder / "service-worker.js").read_text() != (site / "service-worker.js").read_text()


def test_a_folder_of_other_things_is_left_alone(tmp_path):
    (tmp_path / "index.html").write_text("mine")

    with pytest.raises(OptionError, match="not empty"):
        export_webapp(tmp_path)
    with pytest.raises(DataError, match=r"index\.html"):
        export_webapp(tmp_path / "index.html")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_model_that_a_browser_cannot_run_is_refused(own_reader, tmp_path):
    (own_reader / ONNX_FILE).write_bytes(b"damaged")
    with pytest.raises(ModelError, match="cannot be loaded"):
        export_webapp(tmp_path / "site", reader=own_reader)

    replace(ModelSpec.load(own_reader), kind="tesseract").save(own_reader)
    with pytest.raises(ModelError, match="'tesseract'"):
        export_webapp(tmp_path / "site", reader=own_reader)
    assert not (tmp_path / "site").exists()


def test_the_server_gives_the_app_with_its_own_models(own_reader, tmp_path):
    with running_server(tmp_path, token=TOKEN, reading={"reader": own_reader}) as server, client_of(server) as client:
        page = client.get("/")
        assert page.headers["content-type"].startswith("text/html")
        assert page.headers["content-security-policy"] == "frame-ancestors 'none'"
        assert client.get("/", headers={"If-None-Match": page.headers["etag"]}).status_code == 304
        assert client.get("/generated/engine.json").json()["models"]["reader"]["margin"] == [0.07, 0.11]
        assert client.get("/ui/absent.js").status_code == 404
        assert client.post("/v1/absent").status_code == 404
