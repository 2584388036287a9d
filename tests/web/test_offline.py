"""Installing, starting with no host, and updating."""

import shutil

from playwright.sync_api import expect

from platewise.server import webapp
from tests import sample
from tests.server.running import client_of, running_server
from tests.web.browsing import CHROMIUM, open_app, static_host


def install(context, url):
    page = open_app(context, url)
    expect(page.locator("#offline-state")).to_have_text("Ready to work offline.")
    return page


def test_readings_made_while_the_server_is_gone_survive_a_restart_and_arrive(context, tmp_path):
    with running_server(tmp_path) as server:
        install(context, server.url).close()

    page = open_app(context, server.url)
    page.set_input_files("#files", sample.CAR)
    expect(page.locator("#delivery")).to_contain_text("cannot be reached. 1 reading will be sent later.")
    expect(page.locator("#caption")).to_have_text("1 plate in car.jpg")
    page.close()
    page = open_app(context, f"{server.url}/index.html?from=home#scan")
    expect(page.locator("#entries .badge")).to_have_text(["Waiting"])

    with running_server(tmp_path, port=int(server.url.rpartition(":")[2])) as server, client_of(server) as client:
        expect(page.locator("#entries .badge")).to_have_text(["Sent"])
        assert [event["text"] for event in client.get("/v1/events").json()["events"]] == [sample.TEXT]


def test_threads_work_where_the_server_grants_them_and_offline_too(context, tmp_path, monkeypatch):
    def on_four_cores(*args, **kwargs):
        files = real_files(*args, **kwargs)
        four_cores = b'Object.defineProperty(navigator, "hardwareConcurrency", { value: 4 });\n'
        return files | {"engine/worker.js": four_cores + files["engine/worker.js"]}

    real_files = webapp.webapp_files
    monkeypatch.setattr(webapp, "webapp_files", on_four_cores)
    with running_server(tmp_path) as server:
        install(context, server.url).close()

    page = open_app(context, server.url)
    page.set_input_files("#files", sample.CAR)
    expect(page.locator("#entries .plate")).to_have_text([sample.TEXT])
    assert page.workers[0].evaluate("import('./reading/runtime.js').then(({ threads }) => threads)") == 2


def test_chromium_finds_it_installable(browser, static_url, tmp_path):
    launch = browser.browser_type.launch_persistent_context  # private windows install nothing
    with launch(tmp_path, executable_path=CHROMIUM) as context:
        tools = context.new_cdp_session(install(context, static_url))

        assert tools.send("Page.getAppManifest")["errors"] == []
        assert tools.send("Page.getInstallabilityErrors")["installabilityErrors"] == []


def test_a_new_release_waits_for_the_user_and_replaces_the_old(context, site, tmp_path):
    folder = shutil.copytree(site, tmp_path / "site")
    with static_host(folder) as url:
        page = install(context, url)
        old_caches = page.evaluate("caches.keys()")
        for name, old, new in [("index.html", "Start camera", "Begin"), ("service-worker.js", '"id": "', '"id": "2')]:
            (folder / name).write_text((folder / name).read_text().replace(old, new))

        page.reload()
        expect(page.locator("#update")).to_be_visible()
        expect(page.locator("#start")).to_have_text("Start camera")
        page.click("#update button")

        expect(page.locator("#start")).to_have_text("Begin")
        [cache] = page.evaluate("caches.keys()")
        assert cache not in old_caches


def test_it_makes_way_for_another_site_at_its_address(context, site, tmp_path):
    folder = shutil.copytree(site, tmp_path / "site")
    with static_host(folder) as url:
        page = install(context, url)
        (folder / "service-worker.js").unlink()
        page.reload()

        page.evaluate(
            """async () => {
                for (let tries = 0; await navigator.serviceWorker.getRegistration(); tries++) {
                    if (tries > 300) throw new Error("still registered");
                    await new Promise((resolve) => setTimeout(resolve, 100));
                }
            }"""
        )
