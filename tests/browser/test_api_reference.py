import json
import os
import subprocess

from playwright.sync_api import expect


def test_anyone_can_read_about_every_operation(new_page, api):
    paths = api.get("/openapi.json").json()["paths"]
    summaries = [operation["summary"] for path in paths.values() for operation in path.values()]
    page = new_page()

    page.goto("/docs/api#create_key")

    operation = page.get_by_role("article", name="Create an API key")
    expect(operation).to_be_in_viewport()
    assert sorted(page.get_by_role("heading", level=3).all_inner_texts()) == sorted(summaries)
    operation.get_by_text("201").click()
    expect(operation).to_contain_text("Only a hash is kept")
    expect(page.locator("#create_sandbox")).to_contain_text("memory_mb")

    page.get_by_role("searchbox").fill("delete /keys")
    expect(page.get_by_role("heading", level=3)).to_have_text(["Revoke an API key"])


def test_the_examples_run(new_page, account, sandbox):
    page = new_page()
    page.goto("/docs/api")
    env = {"PATH": os.environ["PATH"], "FORKYARD_API_KEY": account.key, "SANDBOX_ID": sandbox["id"]}

    def run(operation):
        command = page.locator(f"#{operation} pre").inner_text()
        return json.loads(subprocess.check_output(["sh", "-c", command], env=env, timeout=60))

    assert run("create_key")["name"] == "laptop"
    assert run("stop_sandbox")["state"] == "stopped"
    assert run("get_sandbox")["id"] == sandbox["id"]
