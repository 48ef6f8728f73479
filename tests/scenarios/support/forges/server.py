"""A stateful stand-in for GitHub or GitLab, on loopback: server.py FOLDER [PORT]

FOLDER/state.json is read before each request and written after it, so a test sets the scene and
sees the result in that file. Each exchange is appended to FOLDER/exchanges.jsonl, and the port goes
to FOLDER/port. FOLDER/acme/demo is served as a private git repository.

Each of the state's "faults" strikes one request, in their order:
  on        the method, then how the route ends: "POST comments"
  skip      how many such requests to let through first
  set       keys of the state to replace beforehand, as if someone else had acted
  done      whether the request takes effect all the same
  status, message or text, headers    the reply
  stall     seconds to wait before the reply
  drop      closes the connection with no reply
"""

import base64
import json
import os
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import TCPServer, ThreadingMixIn

from api import Call, Reply, refusal
from gitlab_api import GitLabCall
from resources import Json

FOLDER = Path(sys.argv[1])
LOCK = threading.Lock()


def replace(name: str, text: str) -> None:
    (FOLDER / "new").write_text(text)
    (FOLDER / "new").replace(FOLDER / name)


def take_fault(state: Json, call: Call) -> Json:
    for fault in state["faults"]:
        method, end = fault["on"].split()
        if method != call.method or not call.route.endswith(end):
            continue
        if fault.get("skip"):
            fault["skip"] -= 1
            break
        state["faults"].remove(fault)
        state.update(fault.get("set", {}))
        return dict(fault)
    return {}


def answer_with_fault(call: Call, headers: dict[str, str], fault: Json) -> Reply:
    if "status" not in fault and "drop" not in fault:
        return call.answer(headers)
    if fault.get("done"):
        call.answer(headers)
    reply = refusal(fault.get("status", 0), fault.get("message", "A fault"))
    body = fault.get("text", "").encode() or reply.body
    return Reply(reply.status, body, fault.get("headers", {}))


class Handler(BaseHTTPRequestHandler):
    def serve(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        with LOCK:
            state = json.loads((FOLDER / "state.json").read_text())
            if self.path.startswith("/acme/demo/"):
                return self.send(self.answer_git(state, body))
            kind = GitLabCall if state["forge"] == "gitlab" else Call
            call = kind(state, self.command, f"http://{headers['host']}{self.path}", body)
            fault = take_fault(state, call)
            reply = answer_with_fault(call, headers, fault)
            replace("state.json", json.dumps(state))
            self.log_exchange(call, reply)
        time.sleep(fault.get("stall", 0))
        if not fault.get("drop"):
            self.send(reply)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = serve

    def answer_git(self, state: Json, body: bytes) -> Reply:
        login = {"github": "x-access-token:", "gitlab": "oauth2:"}[state["forge"]] + state["token"]
        job_login = f"gitlab-ci-token:{state.get('job_token')}"
        sent = [
            base64.b64decode(value.split()[1]).decode()
            for value in self.headers.get_all("Authorization", [])
        ]
        if sent not in ([login], [job_login]):
            return Reply(401, b"", {"WWW-Authenticate": 'Basic realm="git"'})
        if "git-receive-pack" in self.path and (state["read_only"] or sent != [login]):
            return Reply(403, b"")
        path, _, query = self.path.partition("?")
        variables = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(FOLDER),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "token",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            "HTTP_GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
        }
        output = subprocess.check_output(["git", "http-backend"], input=body, env=variables)
        head, _, content = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return Reply(int(headers.pop("Status", "200")[:3]), content, headers)

    def send(self, reply: Reply) -> None:
        if isinstance(reply.body, bytes):
            content = reply.body
        else:
            content = b"" if reply.body is None else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        for name, value in {**reply.headers, "Content-Length": str(len(content))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_exchange(self, call: Call, reply: Reply) -> None:
        exchange = {
            "method": call.method,
            "path": self.path,
            "route": call.route,
            "query": call.query,
            "request": json.loads(call.body or "null"),
            "status": reply.status,
            "reply": None if isinstance(reply.body, bytes) else reply.body,
            "is_garbage": isinstance(reply.body, bytes),
        }
        with (FOLDER / "exchanges.jsonl").open("a") as log:
            print(json.dumps(exchange), file=log)

    def log_message(self, format: str, *args: object) -> None:
        pass


class Server(ThreadingMixIn, TCPServer):
    """Unlike HTTPServer, it looks up no host name."""

    daemon_threads = True


with Server(("127.0.0.1", int(sys.argv[2]) if len(sys.argv) > 2 else 0), Handler) as server:
    replace("port", str(server.server_address[1]))
    server.serve_forever()
