"""Metrics, request ids and logs, on a server that has them turned on."""

import json
import logging
import subprocess
import sys

import httpx
from django.urls import resolve
from prometheus_client.parser import text_string_to_metric_families

from tests.support.rest import create, problem
from tests.support.server import PLAIN_HTTP, eventually

TOKEN = "a-token-for-the-scraper"


def test_a_request_shows_in_the_metrics_and_in_the_logs_of_both_processes(servers):
    server = servers(metrics_token=TOKEN, log_level="info", log_format="json", warm_sandboxes=0)
    account = server.start().new_user()
    link = server.login_link(account)
    with server.client(account) as api, httpx.Client(base_url=server.url, **PLAIN_HTTP) as web:
        created = api.post("/sandboxes", headers={"X-Request-Id": "from-the-proxy"})
        create(api)
        replaced = web.get(link, headers={"X-Request-Id": "no spaces, please"})
        problem(web.get("/metrics"), 401, "unauthenticated")
        scraped = web.get("/metrics", headers={"Authorization": f"Bearer {TOKEN}"})

    assert created.headers["X-Request-Id"] == "from-the-proxy"
    assert len(bytes.fromhex(replaced.headers["X-Request-Id"])) == 8

    def value(name, **labels):
        families = text_string_to_metric_families(scraped.text)
        samples = [each for family in families for each in family.samples if each.name == name]
        (found,) = (each.value for each in samples if labels.items() <= each.labels.items())
        return found

    assert value("forkyard_requests_total", route="/api/v1/sandboxes", status="201") == 2
    assert value("forkyard_sandboxes", state="running", purpose="user") == 2
    assert value("forkyard_host_state", state="up") == 1
    assert value("forkyard_recent_operations_finished", kind="start") == 2
    assert value("forkyard_recent_operations_failed", kind="start") == 0
    assert value("forkyard_recent_operations_mean_seconds", kind="start") > 0

    def about_it():
        lines = [json.loads(line) for line in server.log().splitlines() if line.startswith("{")]
        found = {
            line["logger"]: line for line in lines if line.get("request_id") == "from-the-proxy"
        }
        return found if "workers.reconciler" in found else None

    lines = eventually(about_it)
    assert lines["forkyard.requests"]["status"] == 201
    assert lines["workers.reconciler"]["sandbox"] == created.json()["id"]
    assert link.rpartition("/")[2] not in server.log() + scraped.text


def test_djangos_deployment_checks_find_nothing(server):
    command = [sys.executable, "-m", "django", "check", "--deploy", "--fail-level", "WARNING"]
    given = {"FORKYARD_URL": "https://example.org", "DJANGO_SETTINGS_MODULE": "forkyard.settings"}
    checked = subprocess.run(command, env=server.env | given, capture_output=True, text=True)
    assert "no issues (3 silenced)" in checked.stdout, checked.stderr


def test_a_failed_request_is_logged_without_its_token(rf):
    request = rf.get("/login/a-secret-token")
    request.resolver_match = resolve(request.path)
    facts = {"msg": "%s: %s", "args": ("Failed", request.path), "request": request}
    record = logging.makeLogRecord(facts)

    assert logging.getLogger().handlers[0].filter(record)

    assert record.getMessage() == f"Failed: /{request.resolver_match.route}"
