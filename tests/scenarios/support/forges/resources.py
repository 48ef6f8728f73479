"""GitHub's objects, with every field that its OpenAPI description requires."""

from typing import Any

Json = dict[str, Any]

SITE = "https://github.example"
TIMES = {"created_at": "2026-01-02T03:04:05Z", "updated_at": "2026-01-02T03:04:05Z"}


def urls(kinds: str) -> Json:
    return {f"{kind}_url": f"{SITE}/{kind}" for kind in kinds.split()}


def each(names: str, value: object) -> Json:
    return dict.fromkeys(names.split(), value)


def thing(number: int) -> Json:
    return {"id": number, "node_id": f"N_{number}", "url": SITE, "html_url": SITE}


def user(login: str) -> Json:
    return {
        **thing(1),
        **urls("avatar events followers following gists organizations received_events repos"),
        **urls("starred subscriptions"),
        "login": login,
        "type": "Bot" if login.endswith("[bot]") else "User",
        "gravatar_id": "",
        "site_admin": False,
    }


def profile(login: str) -> Json:
    return {
        **user(login),
        **TIMES,
        **each("bio blog company email hireable location name", None),
        **each("followers following public_gists public_repos", 0),
        "user_view_type": "public",
    }


def repository(full_name: str, number: int) -> Json:
    owner, name = full_name.split("/")
    return {
        **thing(number),
        **TIMES,
        **urls("archive assignees blobs branches clone collaborators comments commits compare"),
        **urls("contents contributors deployments downloads events forks git git_commits git_refs"),
        **urls("git_tags hooks issue_comment issue_events issues keys labels languages merges"),
        **urls("milestones mirror notifications pulls releases ssh stargazers statuses"),
        **urls("subscribers subscription svn tags teams trees"),
        **each("description homepage language license pushed_at", None),
        **each("archived disabled fork has_downloads has_issues has_pages has_projects", False),
        **each("has_wiki private", False),
        **each("forks forks_count open_issues open_issues_count size stargazers_count", 0),
        **each("watchers watchers_count", 0),
        "name": name,
        "full_name": full_name,
        "owner": user(owner),
        "default_branch": "main",
    }


def branch(owner: str, repository_id: int, ref: str, sha: str) -> Json:
    repo = repository(f"{owner}/demo", repository_id)
    return {"label": f"{owner}:{ref}", "ref": ref, "sha": sha, "user": user(owner), "repo": repo}


def pull_request(number: int, stored: Json) -> Json:
    links = "comments commits html issue review_comment review_comments self statuses"
    return {
        **thing(number),
        **TIMES,
        **urls("comments commits diff issue patch review_comment review_comments statuses"),
        **each("assignee auto_merge body closed_at merge_commit_sha mergeable merged_at", None),
        **each("merged_by milestone", None),
        **each("additions changed_files comments commits deletions review_comments", 0),
        **each("locked maintainer_can_modify merged", False),
        "_links": each(links, {"href": SITE}),
        "number": number,
        "title": "A change",
        "state": stored["state"],
        "labels": [],
        "user": user(stored["owner"]),
        "author_association": "CONTRIBUTOR",
        "mergeable_state": "unknown",
        "base": branch("acme", 1, "main", "0" * 40),
        "head": branch(stored["owner"], stored["repository_id"], stored["ref"], stored["sha"]),
    }


def comment(stored: Json) -> Json:
    """A deleted account leaves no user, and the body is optional."""
    return {
        **thing(stored["id"]),
        **TIMES,
        **urls("issue"),
        **({"body": stored["body"]} if "body" in stored else {}),
        "html_url": f"{SITE}/acme/demo/pull/{stored['pull']}#issuecomment-{stored['id']}",
        "user": user(stored["login"]) if stored.get("login") else None,
    }


def error(status: int, message: str) -> Json:
    return {"message": message, "documentation_url": f"{SITE}/docs", "status": str(status)}
