"""The pipelines that init writes, against a real Gitea: gitea_test.py FLOPGATE BENCH SCRATCH

Run it on a network that has only loopback. It registers as a runner, so Gitea reads the workflow
and gives each job its real event and token. The steps then run under act.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Any
from urllib.error import URLError
from urllib.request import Request, urlopen

FLOPGATE, BENCH, SCRATCH = sys.argv[1], sys.argv[2], Path(sys.argv[3])
HERE = Path(__file__).parent
URL = "http://127.0.0.1:3000"
SERVER, PROJECT, CHECKOUT = SCRATCH / "gitea", SCRATCH / "project", SCRATCH / "checkout"
REPOSITORY = "/api/v1/repos/acme/demo"
SETTINGS = f"""
[server]
HTTP_ADDR = 127.0.0.1
ROOT_URL = {URL}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Error
"""
CONFIG = f"""
[build]
commands = ["cp '{BENCH}' {{build}}/bench", "env >> '{SCRATCH}/seen'"]
[[suite]]
name = "main"
executable = "{{build}}/bench"
"""


def shell(script: str, folder: Path = PROJECT, **variables: str) -> str:
    return subprocess.check_output(
        ["sh", "-ec", script], cwd=folder, env=os.environ | variables, text=True
    ).strip()


def start_gitea(arguments: str) -> subprocess.Popen[str]:
    """Gitea must not run as root."""
    return subprocess.Popen(
        [SERVER / "gitea", "-w", SERVER, "-c", SERVER / "app.ini", *arguments.split()],
        cwd=SERVER,
        env={"PATH": "/usr/bin:/bin", "HOME": str(SERVER), "USER": "git"},
        user="nobody" if os.geteuid() == 0 else None,
        stdout=sys.stderr if arguments == "web" else subprocess.PIPE,
        text=True,
    )


def gitea(arguments: str) -> str:
    process = start_gitea(arguments)
    output = process.communicate()[0]
    assert process.returncode == 0, output
    return output.split()[-1] if output else ""


def send(path: str, body: object, headers: dict[str, str]) -> Any:
    data = None if body is None else json.dumps(body).encode()
    with urlopen(
        Request(URL + path, data, headers | {"Content-Type": "application/json"})
    ) as reply:
        return json.load(reply)


class Forge:
    """A private repository, its owner, and a runner."""

    def __init__(self, token: str) -> None:
        self.token = token
        self.remote = f"http://acme:{token}@127.0.0.1:3000/acme/demo"
        for _ in range(1200):
            try:
                self.api("/api/v1/version")
                break
            except URLError:
                time.sleep(0.1)
        self.api("/api/v1/user/repos", {"name": "demo", "private": True, "default_branch": "main"})
        self.runner: dict[str, str] = {}
        secret = self.api(REPOSITORY + "/actions/runners/registration-token", {})["token"]
        runner = self.rpc("Register", name="test", token=secret, labels=["ubuntu-latest"])["runner"]
        self.runner = {"x-runner-uuid": runner["uuid"], "x-runner-token": runner["token"]}

    def api(self, path: str, body: object = None) -> Any:
        return send(path, body, {"Authorization": "token " + self.token})

    def rpc(self, method: str, **fields: object) -> Any:
        return send("/api/actions/runner.v1.RunnerService/" + method, fields, self.runner)

    def push(self, cases: str, branch: str) -> str:
        head = commit(cases)
        shell(f"git push -q {self.remote} HEAD:refs/heads/{branch}")
        return head

    def job(self, name: str, head: str) -> Any:
        """The context of that job for that commit, which is then checked out at depth 1."""
        for _ in range(600):
            context = self.rpc("FetchTask").get("task", {}).get("context")
            if context is None:
                time.sleep(0.1)
            elif (context["job"], context["sha"]) == (name, head):
                break
        else:
            sys.exit(f"Gitea started no job {name} for {head}")
        shutil.rmtree(CHECKOUT, ignore_errors=True)
        shell(
            f"""git init -q {CHECKOUT}; cd {CHECKOUT}; git remote add origin {URL}/acme/demo
            git fetch -q --depth=1 {self.remote} {head}:refs/remotes/event
            git checkout -q {head}"""
        )
        (SCRATCH / "event.json").write_text(json.dumps(context["event"]))
        return context

    def only_comment(self) -> Any:
        (comment,) = self.api(REPOSITORY + "/issues/1/comments")
        return comment


def commit(cases: str) -> str:
    (PROJECT / "cases.txt").write_text(cases + "\n")
    return shell("git add -A; git commit -q --allow-empty -m change; git rev-parse HEAD")


def act(context: Any, forge: str, succeeds: bool, workflow: Path | None = None) -> None:
    variables = {"GITEA_ACTIONS": "true", f"{forge.upper()}_ACTIONS": "true"}
    for name in ("api_url", "server_url", "run_id", "run_number", "ref"):
        variables["GITHUB_" + name.upper()] = context[name].rstrip("/")
    variables[f"{forge.upper()}_TOKEN"] = context["token"]
    finished = subprocess.run(
        [
            *("bash", HERE / "act.sh", SCRATCH, URL, context["event_name"]),
            workflow or f".{forge}/workflows/flopgate.yml",
            *("-j", context["job"], "-s", "GITHUB_TOKEN=" + context["token"]),
            *(f"--env={name}={value}" for name, value in variables.items()),
        ],
        cwd=CHECKOUT,
        stdout=subprocess.PIPE,
        text=True,
        check=False,
    )
    print(finished.stdout, file=sys.stderr)
    assert (finished.returncode == 0) == succeeds
    assert context["token"] not in (SCRATCH / "seen").read_text()


def check_record(forge: Forge) -> None:
    # Gitea handles pushes in any order, and the run that it starts last cancels the other.
    forge.job("record", forge.push("a;ms=1;flops=8\nb;ms=1", "main"))
    first = commit("a;ms=1;flops=8\nb;ms=2")
    second = forge.push("a;ms=1;flops=8\nb;ms=1", "main")
    act(forge.job("record", second), "gitea", True)
    shell(f"git fetch -q {forge.remote} refs/notes/flopgate:refs/notes/flopgate")
    assert set(shell("git notes --ref flopgate list").split()[1::2]) == {first, second}


def check_pull_request(forge: Forge) -> None:
    base = shell("git rev-parse HEAD")
    head = forge.push("a;ms=1;flops=9\nb;ms=1", "change")
    shell(f"git checkout -q {base}")
    forge.push("a;ms=1;flops=8\nb;ms=0.5", "main")  # which the change must not be blamed for
    shell(f"git checkout -q {head}")
    forge.api(REPOSITORY + "/pulls", {"base": "main", "head": "change", "title": "A change"})
    context = forge.job("flopgate", head)
    act(context, "gitea", False)
    first = forge.only_comment()
    assert first["user"]["login"] == "gitea-actions", first
    for part in ("flopgate: fail", "8 → 9", f"{head} against {base}"):
        assert part in first["body"], first["body"]
    link = first["body"].split("full report](")[1].split(")")[0]
    assert link == forge.api(f"{REPOSITORY}/actions/runs/{context['run_id']}")["html_url"], link
    assert 'failures="1"' in (SCRATCH / "store/artifacts/flopgate/report.xml").read_text()

    context = forge.job("flopgate", forge.push("a;ms=1;flops=8\nb;ms=1", "change"))
    act(context, "forgejo", True)
    second = forge.only_comment()
    assert second["id"] == first["id"] and "flopgate: pass" in second["body"], second
    assert "Notes" not in second["body"], second["body"]

    context = forge.job("flopgate", forge.push("a;ms=1;flops=8\nb;ms=3", "change"))
    act(context, "gitea", False, HERE / "../../../../docs/examples/gitea-shards.yml")
    third = forge.only_comment()
    assert third["id"] == first["id"] and "**time worse, +200" in third["body"], third["body"]


def check_access_token(forge: Forge, token: str) -> None:
    """This token may not ask whose it is, and must still keep to one comment."""
    for _ in range(2):
        shell(
            f'"{FLOPGATE}" comment ../store/artifacts/flopgate/report.json --forge gitea'
            " --repo acme/demo --pr 1 --key own",
            GITEA_TOKEN=token,
            GITEA_API_URL=URL + "/api/v1",
        )
    comments = forge.api(REPOSITORY + "/issues/1/comments")
    assert [comment["user"]["login"] for comment in comments] == ["gitea-actions", "acme"]


def main() -> None:
    shell("ip link set lo up")
    SERVER.mkdir()
    shutil.copy(str(shutil.which("gitea")), SERVER)  # to where its user can reach it
    (SERVER / "app.ini").write_text(SETTINGS)
    if os.geteuid() == 0:
        shell(f"chmod a+x {SCRATCH}; chown -R nobody {SERVER}")
    gitea("migrate")
    gitea(
        "admin user create --username acme --email acme@example.invalid --random-password"
        " --must-change-password=false"
    )
    new_token = "admin user generate-access-token -u acme --raw"
    token = gitea(new_token + " -t all --scopes all")
    narrow_token = gitea(new_token + " -t narrow --scopes write:issue,read:repository")
    server = start_gitea("web")
    try:
        (PROJECT / "flopgate.toml").write_text(CONFIG)
        commit("a;ms=1;flops=8\nb;ms=1")
        for name in ("gitea", "forgejo"):
            shell(f'"{FLOPGATE}" init --forge {name} --action OWNER/flopgate@REF')
        forge = Forge(token)
        check_record(forge)
        check_pull_request(forge)
        check_access_token(forge, narrow_token)
    finally:
        server.kill()
        server.wait()
    print("all is as expected")


main()
