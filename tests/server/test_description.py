import re
import subprocess
import sys

from tests.server.running import BEARER, TOKEN, running_server


def test_the_docs_load_nothing_from_elsewhere(client):
    page = client.get("/docs").text
    links = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert len(links) == 3 and "://" not in page
    assert {client.get(link).status_code for link in links} == {200}


def test_the_description_is_whole(client):
    response = client.get("/openapi.json")
    components = response.json()["components"]
    assert (
        {"PostedEvent"} < set(re.findall(r"#/components/schemas/([\w-]+)", response.text)) <= set(components["schemas"])
    )
    assert components["securitySchemes"]["token"]["scheme"] == "bearer"


def test_trying_a_route_in_the_docs_sets_no_threshold(client):
    paths = client.get("/openapi.json").json()["paths"]
    for route, option in (("/v1/read", "threshold"), ("/v1/vision/alpr", "min_confidence")):
        form = paths[route]["post"]["requestBody"]["content"]["multipart/form-data"]
        assert form["schema"]["properties"][option]["example"] == ""


def test_schemathesis_finds_no_server_error_and_no_undescribed_answer(tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    options = ["--checks", checks, "--seed=1", "--max-examples=15", "--phases=examples,fuzzing"]
    with running_server(tmp_path, token=TOKEN) as server:
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json", *options]
        header = f"--header=Authorization: {BEARER['Authorization']}"
        result = subprocess.run([*command, header], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0 and "Tested: 15" in result.stdout, result.stdout + result.stderr
