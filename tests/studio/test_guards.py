"""What the studio refuses."""

import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from adversarial_validator.studio.guard import MAX_BODY_BYTES
from tests.cli.running import RIGHT, advval
from tests.studio.logs import OLD_LOG
from tests.studio.serving import serving, wait_until

ROUTES = [
    ("GET", "/"),
    ("GET", "/assets/wrong/js/main.js"),
    *(("GET", f"/api/{path}") for path in ("setup", "runs", "runs/a/events", "logs", "logs/a")),
    *(("POST", f"/api/{path}") for path in ("models", "runs", "runs/a/cancel", "runs/a/answer")),
    ("GET", "/api/sweep"),
]


@pytest.fixture
def studio(shared_studio):
    return shared_studio


@pytest.mark.parametrize("token", [None, "", "wrong", "é"])
def test_every_route_needs_the_token(studio, token):
    query = {} if token is None else {"token": token, "ticket": token}
    for method, path in ROUTES:
        response = studio.stranger.request(method, path, params=query)

        assert response.status_code == 403, path
        assert "advval studio" in response.text
        assert studio.token not in response.text


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.test"},
        {"Host": "127.0.0.1"},
        {"Origin": "http://other.test"},
        {"Origin": "http://127.0.0.1"},
        {"Origin": "null"},
    ],
)
def test_another_host_or_origin_is_refused_even_with_the_token(studio, headers):
    form = {"kind": "validation", "code": RIGHT}
    response = studio.stranger.post(f"/api/runs?token={studio.token}", json=form, headers=headers)

    assert response.status_code == 403
    assert studio.get("runs").json() == {"runs": []}


def test_it_listens_on_loopback_alone(studio):
    port = int(studio.origin.rpartition(":")[2])
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]

    listening = [row[1] for row in rows if row[3] == "0A" and row[1].endswith(f":{port:04X}")]
    assert listening == [f"0100007F:{port:04X}"]


def test_the_page_and_its_assets_come_with_a_strict_policy(studio):
    page = studio.stranger.get(studio.address)
    assets = [studio.stranger.get(path) for path in re.findall(r'"(/assets/.*?)"', page.text)]

    assert {asset.status_code for asset in assets} == {200}
    for response in (page, *assets):
        policy = response.headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy
        assert response.headers["referrer-policy"] == "no-referrer"


@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_body_over_the_limit_is_refused(studio, is_chunked):
    body = b" " * MAX_BODY_BYTES + b"{}"
    content = iter([body[:1000], body[1000:]]) if is_chunked else body

    response = studio.stranger.post(f"/api/runs?token={studio.token}", content=content)

    assert (response.status_code, "advval check" in response.text) == (413, True)


@pytest.mark.parametrize(
    ("form", "words"),
    [
        ({"code": "def f(:"}, "line 1"),
        ({"code": "x = 1"}, "no function"),
        ({"code": RIGHT, "examples": "other(1) == 2"}, "other"),
        ({"code": RIGHT, "seed": -1}, "seed"),
        ({"code": RIGHT, "python": "sh"}, "python"),
        ({"code": 7}, "code"),
    ],
)
def test_bad_input_is_explained_before_anything_runs(studio, form, words):
    response = studio.post("runs", kind="validation", **form)

    assert response.status_code == 400
    assert words in response.json()["error"]


def test_a_get_starts_nothing(studio):
    assert studio.get("runs", kind="validation", code=RIGHT).json() == {"runs": []}
    assert studio.get("models").status_code == 405


def test_no_name_or_link_leads_out_of_the_log_folder(studio):
    outside = Path(shutil.copy(OLD_LOG, studio.logs.parent / "outside.json"))
    studio.logs.mkdir()
    shutil.copy(OLD_LOG, studio.logs / "inside.json")
    (studio.logs / "link.json").symlink_to(outside)
    (studio.logs / "up").symlink_to(outside.parent)
    os.mkfifo(studio.logs / "pipe.json")

    assert [entry["name"] for entry in studio.get("logs").json()["entries"]] == ["inside.json"]
    assert studio.get("logs/inside.json").status_code == 200
    escaped = str(outside).replace("/", "%2F")
    for name in ("link.json", "pipe.json", "up/outside.json", "..%2Foutside.json", escaped, "%00"):
        assert studio.get(f"logs/{name}").status_code == 404, name
    assert studio.stranger.get(f"/assets/{studio.token}/..%2Fguard.py").status_code == 404

    (studio.logs / "inside.json").unlink()
    (studio.logs / "inside.json").symlink_to(outside)
    assert studio.get("logs/inside.json").status_code == 404


def test_the_browser_is_given_a_ticket_that_works_once(tmp_path, monkeypatch):
    opened, browser = tmp_path / "opened", tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > {opened}\n')
    browser.chmod(0o755)
    monkeypatch.setenv("BROWSER", str(browser))

    with serving(tmp_path, "--no-model", browser=True) as studio:
        address = wait_until(lambda: opened.exists() and opened.read_text().strip())
        first, second = studio.stranger.get(address), studio.stranger.get(address)

    assert studio.token not in address
    assert (first.headers["location"], second.status_code) == (f"/?token={studio.token}", 403)


def test_a_port_that_is_taken_names_the_remedy():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = advval("studio", "--no-model", "--no-browser", "--port", str(taken.getsockname()[1]))

    assert (done.returncode, "Give --port another" in done.stderr) == (2, True)


def test_without_the_extra_the_command_names_it():
    script = (
        "import sys; sys.modules['uvicorn'] = None\n"
        "from adversarial_validator.cli import main\n"
        "main(['studio', '--no-model', '--no-browser', '--port', '0'])"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)

    assert (done.returncode, 'pip install ".[studio]"' in done.stderr) == (3, True)
