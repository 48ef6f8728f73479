"""The part of GitLab's REST API that flopgate uses, as its documentation describes it.

The project is acme/demo, with the id 1. Quick actions that ran are listed in the state.
"""

import json
import re
from operator import itemgetter
from urllib.parse import urlencode, urlsplit

from api import Call, Reply
from resources import Json

PROJECT = r"/api/v4/projects/(1|acme%2Fdemo)/merge_requests/(\d+)"
NOT_FOUND = Reply(404, {"message": "404 Not found"})
# Wider than GitLab's own, which spares code blocks and knows only some names.
QUICK_ACTION = re.compile(r"^/\w+.*", re.MULTILINE)


def note(stored: Json) -> Json:
    author = {"id": 5, "username": stored["login"]}
    return {"id": stored["id"], "body": stored["body"], "author": author, "system": False}


class GitLabCall(Call):
    def __init__(self, state: Json, method: str, url: str, body: bytes) -> None:
        super().__init__(state, method, url, body)
        self.path = urlsplit(url).path
        self.route, self.note_id = "/user" if self.path == "/api/v4/user" else "", 0
        if match := re.fullmatch(PROJECT + r"(/notes(/\d+)?)?", self.path):
            self.number = int(match[2])
            self.note_id = int(match[4][1:]) if match[4] else 0
            self.route = "/note" if match[4] else match[3] or "/merge_request"

    def answer(self, headers: dict[str, str]) -> Reply:
        if headers.get("private-token") != self.state["token"]:
            return Reply(401, {"message": "401 Unauthorized"})
        if self.method != "GET" and self.state["read_only"]:
            return Reply(403, {"error": "insufficient_scope", "scope": "api"})
        if self.route == "/user":
            return Reply(200, {"id": 5, "username": self.state["login"]})
        if str(self.number) not in self.state["pulls"]:
            return NOT_FOUND
        handlers = {
            "GET /merge_request": self.get_pull,
            "GET /notes": self.list_comments,
            "POST /notes": self.create_comment,
            "PUT /note": self.update_comment,
            "DELETE /note": self.delete_comment,
        }
        handler = handlers.get(f"{self.method} {self.route}")
        return handler() if handler else NOT_FOUND

    def url_by_id(self, query: dict[str, str]) -> str:
        return f"{self.origin}{self.path}?{urlencode(query)}"

    def get_pull(self) -> Reply:
        return Reply(200, {"iid": self.number, "sha": self.state["pulls"][str(self.number)]["sha"]})

    def list_comments(self) -> Reply:
        thread = [note(c) for c in self.state["comments"] if c["pull"] == self.number]
        reply = self.page(
            sorted(thread, key=itemgetter("id"), reverse=self.query.get("sort") != "asc")
        )
        # Notes that the reader may not see are dropped after paging, so a page can be short.
        assert isinstance(reply.body, list)
        reply.body = [one for one in reply.body if one["body"] != "internal"]
        return reply

    def write_comment(self, stored: Json, status: int) -> Reply:
        text = json.loads(self.body)["body"].replace("\r", "")
        self.state["quick_actions"] += QUICK_ACTION.findall(text)
        stored["body"] = QUICK_ACTION.sub("", text).rstrip()
        if stored not in self.state["comments"]:
            self.state["comments"].append(stored)
        return Reply(status, note(stored))

    def stored_comment(self) -> Json | None:
        own = (c for c in self.state["comments"] if c["login"] == self.state["login"])
        return next((c for c in own if c["id"] == self.note_id), None)
