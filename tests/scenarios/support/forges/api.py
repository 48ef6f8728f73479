"""The part of GitHub's REST API that flopgate uses, for the repository acme/demo."""

import json
import re
from dataclasses import dataclass, field
from operator import itemgetter
from urllib.parse import parse_qsl, urlencode, urlsplit

import resources
from resources import Json

LONGEST_BODY = 65536
FIRST_ID = 2**33  # real ids no longer fit 32 bits
REPOSITORY = "/(repos/acme/(demo|old)|repositories/1)(/.*)"  # it was once called acme/old
ROUTES = (
    "/pulls",
    "/pulls/{pull_number}",
    "/issues/{issue_number}/comments",
    "/issues/comments/{comment_id}",
)


@dataclass
class Reply:
    status: int
    body: object = None
    headers: dict[str, str] = field(default_factory=dict)


def refusal(status: int, message: str) -> Reply:
    return Reply(status, resources.error(status, message))


NOT_FOUND = refusal(404, "Not Found")
FORBIDDEN = refusal(403, "Resource not accessible by integration")


class Call:
    """One request. `route` is its path as the OpenAPI description spells it."""

    def __init__(self, state: Json, method: str, url: str, body: bytes) -> None:
        self.state, self.method, self.body = state, method, body
        parts = urlsplit(url)
        self.origin = f"{parts.scheme}://{parts.netloc}"
        self.query = dict(parse_qsl(parts.query))
        self.route, self.number, self.rest, self.is_renamed = "", 0, "", False
        prefix = re.escape(state["prefix"])
        if re.fullmatch(prefix + "/user", parts.path):
            self.route = "/user"
        elif match := re.fullmatch(prefix + REPOSITORY, parts.path):
            self.is_renamed, self.rest = match[2] == "old", match[3]
            for route in ROUTES:
                if found := re.fullmatch(re.sub("{.*}", r"(\\d+)", route), self.rest):
                    self.route = "/repos/{owner}/{repo}" + route
                    self.number = int(found[1]) if found.groups() else 0

    def answer(self, headers: dict[str, str]) -> Reply:
        if "user-agent" not in headers:
            return refusal(403, "Please make sure your request has a User-Agent header")
        if headers.get("authorization") != "Bearer " + self.state["token"]:
            return refusal(401, "Bad credentials")
        if headers.get("x-github-api-version") != "2022-11-28":
            return refusal(400, "Unsupported API version")
        if self.is_renamed:
            moved = refusal(301 if self.method == "GET" else 307, "Moved Permanently")
            return Reply(moved.status, moved.body, {"Location": self.url_by_id(self.query)})
        if self.method != "GET" and self.state["read_only"]:
            return FORBIDDEN
        handlers = {
            "GET /user": self.get_user,
            "GET /pulls": self.list_pulls,
            "GET /{pull_number}": self.get_pull,
            "GET /comments": self.list_comments,
            "POST /comments": self.create_comment,
            "PATCH /{comment_id}": self.update_comment,
            "DELETE /{comment_id}": self.delete_comment,
        }
        handler = handlers.get(f"{self.method} /{self.route.split('/')[-1]}")
        return handler() if handler else NOT_FOUND

    def url_by_id(self, query: dict[str, str]) -> str:
        url = f"{self.origin}{self.state['prefix']}/repositories/1{self.rest}"
        return f"{url}?{urlencode(query)}" if query else url

    def page(self, items: list[Json]) -> Reply:
        size = min(int(self.query.get("per_page", 30)), 100)
        number = int(self.query.get("page", 1))
        neighbours = {"prev": number - 1} if number > 1 else {}
        if number * size < len(items):
            neighbours["next"] = number + 1
        links = ", ".join(
            f'<{self.url_by_id({**self.query, "page": str(page)})}>; rel="{relation}"'
            for relation, page in neighbours.items()
        )
        shown = items[(number - 1) * size : number * size]
        return Reply(200, shown, {"Link": links} if links else {})

    def get_user(self) -> Reply:
        login = self.state["login"]
        return FORBIDDEN if login.endswith("[bot]") else Reply(200, resources.profile(login))

    def list_pulls(self) -> Reply:
        pulls = [resources.pull_request(int(n), p) for n, p in self.state["pulls"].items()]
        pulls = [p for p in pulls if p["state"] == self.query.get("state", "open")]
        return self.page([p for p in pulls if self.query.get("head") in (None, p["head"]["label"])])

    def get_pull(self) -> Reply:
        stored = self.state["pulls"].get(str(self.number))
        return Reply(200, resources.pull_request(self.number, stored)) if stored else NOT_FOUND

    def list_comments(self) -> Reply:
        if str(self.number) not in self.state["pulls"]:
            return NOT_FOUND
        thread = [c for c in self.state["comments"] if c["pull"] == self.number]
        return self.page([resources.comment(c) for c in sorted(thread, key=itemgetter("id"))])

    def write_comment(self, stored: Json, status: int) -> Reply:
        text = json.loads(self.body)["body"].strip()
        if not 0 < len(text) <= LONGEST_BODY:
            return refusal(422, "Validation Failed")
        stored["body"] = text
        if stored not in self.state["comments"]:
            self.state["comments"].append(stored)
        return Reply(status, resources.comment(stored))

    def create_comment(self) -> Reply:
        if str(self.number) not in self.state["pulls"]:
            return NOT_FOUND
        last = max([FIRST_ID] + [c["id"] for c in self.state["comments"]])
        stored = {"id": last + 1, "pull": self.number, "login": self.state["login"]}
        return self.write_comment(stored, 201)

    def stored_comment(self) -> Json | None:
        return next((c for c in self.state["comments"] if c["id"] == self.number), None)

    # As on GitHub, a token that may write can change anyone's comment.
    def update_comment(self) -> Reply:
        stored = self.stored_comment()
        return self.write_comment(stored, 200) if stored else NOT_FOUND

    def delete_comment(self) -> Reply:
        if not (stored := self.stored_comment()):
            return NOT_FOUND
        self.state["comments"].remove(stored)
        return Reply(204)
