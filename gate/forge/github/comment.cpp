#include <charconv>
#include <set>

#include "forge/github/github.hpp"
#include "text/glob.hpp"

namespace flopgate {
namespace {

using Outcome = Delivery::Outcome;

constexpr std::size_t kLargestComment = 65'000;
constexpr std::size_t kMostVanished = 3;

// GitHub works on a request for at most 10 s, so by then a lost one has taken effect or never will.
constexpr int kLooksAfterLostPost = 5;
constexpr double kSecondsBetweenLooks = 2;

std::string marker_of(const Comment& comment) {
  return fmt::format("<!-- flopgate:{} -->", comment.key);
}

std::string body_of(const Comment& comment) {
  return fmt::format("{}\n<!-- format=1 commit={} run={} -->\n{}", marker_of(comment),
                     comment.commit, comment.run, trim(comment.markdown));
}

struct PostedComment {
  std::int64_t id = 0;
  std::string url;
  std::string body;
  std::string commit;
  std::int64_t run = 0;
};

PostedComment read_posted(const JsonField& json) {
  // Editing in a browser turns line feeds into CRLF.
  PostedComment posted{json.number_at("id"), printable(json.text_at("html_url")),
                       replace_all(json.text_at("body"), "\r\n", "\n")};
  const Strings lines = split(posted.body.substr(0, 512), '\n');
  const auto stamp =
      glob_rewrite("<!-- format=1 commit=* run=* -->", "*\n*", lines.size() > 1 ? lines[1] : "");
  if (const Strings fields = split(stamp.value_or(""), '\n'); fields.size() == 2) {
    posted.commit = fields[0];
    std::from_chars(fields[1].data(), fields[1].data() + fields[1].size(), posted.run);
  }
  return posted;
}

std::string login_of_token(Api& api) {
  const ApiReply reply = api.insist("GET", "/user");
  if (reply.status == 403) return "github-actions[bot]";  // no App's token may ask
  expect_status(reply, 200);
  std::string login = reply.body.top().text_at("login");
  if (login.empty()) throw Error("{}, with no login; is GITHUB_API_URL right?", reply.account);
  return login;
}

// Each round looks at the thread afresh and writes at most once, so whatever happened during a
// wait, a lost request of our own included, is seen before the next write.
class CommentKeeper {
 public:
  CommentKeeper(const Connection& connection, const Comment& comment)
      : api_(connection),
        comment_(comment),
        body_(body_of(comment)),
        repository_("/repos/" + comment.repository),
        thread_(fmt::format("{}/issues/{}/comments", repository_, comment.pull_request)),
        author_(comment.author.empty() ? login_of_token(api_) : comment.author) {}

  std::optional<Delivery> round() {
    const std::optional<PostedComment> posted = sole_comment();
    if (posted && posted->body == body_) return Delivery{attempted_, posted->url, warning_};
    if (const auto reason = why_outdated(posted)) return Delivery{Outcome::kOutdated, *reason};
    if (posted) return update(*posted);
    if (created_url_) return Delivery{Outcome::kCreated, *created_url_, warning_};  // lists lag
    if (looks_left_ == 0) return create();
    --looks_left_;
    api_.pause(kSecondsBetweenLooks);
    return std::nullopt;
  }

 private:
  bool is_ours(const JsonField& json) {
    const std::string body = json.text_at("body");
    if (!body.starts_with(marker_of(comment_)) || vanished_.contains(json.number_at("id"))) {
      return false;
    }
    // Our own lost post, where the token is that of an App that we were not told of.
    if (attempted_ == Outcome::kCreated && body == body_ && json.text_at("user.type") == "Bot") {
      learn_author(json);
    }
    return is_by_author(json);
  }

  bool is_by_author(const JsonField& json) const {
    return lower_case(json.text_at("user.login")) == lower_case(author_);
  }

  void learn_author(const JsonField& json) {
    if (is_by_author(json) || json.text_at("user.login").empty()) return;
    author_ = json.text_at("user.login");
    warning_ = fmt::format(
        "the token writes as {0}; give that as the author (--author '{0}'), or every run adds a "
        "comment",
        printable(author_));
  }

  // Two runs at once can each create one. Both then keep the same: the latest run's, or the first.
  std::optional<PostedComment> sole_comment() {
    std::vector<PostedComment> ours;
    api_.for_each(thread_ + "?per_page=100", [&](const JsonField& json) {
      if (is_ours(json)) ours.push_back(read_posted(json));
    });
    if (ours.empty()) return std::nullopt;
    const PostedComment& kept = *std::ranges::max_element(ours, {}, &PostedComment::run);
    for (const PostedComment& other : ours) {
      if (other.id != kept.id) api_.insist("DELETE", path_of(other));
    }
    return kept;
  }

  std::optional<std::string> why_outdated(const std::optional<PostedComment>& posted) {
    const std::string pull = fmt::format("{}/pulls/{}", repository_, comment_.pull_request);
    const std::string head = api_.get(pull).top().text_at("head.sha");
    if (head.empty()) throw Error("{} has no head; is GITHUB_API_URL right?", pull);
    if (head != comment_.commit) {
      return fmt::format("the report is of {:.7}, and the pull request is now at {:.7}",
                         comment_.commit, printable(head));
    }
    if (posted && posted->commit == head && comment_.run != 0 && posted->run > comment_.run) {
      return fmt::format("the later run {} has reported on this commit", posted->run);
    }
    return std::nullopt;
  }

  std::optional<Delivery> create() {
    attempted_ = Outcome::kCreated;
    const ApiReply reply = write("POST", thread_);
    if (reply.is_uncertain()) looks_left_ = kLooksAfterLostPost;
    if (api_.waits_to_retry(reply)) return std::nullopt;
    if (reply.status == 403) return Delivery{Outcome::kForbidden, reply.account};
    expect_status(reply, 201);
    learn_author(reply.body.top());
    created_url_ = read_posted(reply.body.top()).url;
    return std::nullopt;
  }

  std::optional<Delivery> update(const PostedComment& posted) {
    attempted_ = Outcome::kUpdated;
    const ApiReply reply = write("PATCH", path_of(posted));
    if (api_.waits_to_retry(reply)) return std::nullopt;
    if (reply.status == 403) return Delivery{Outcome::kForbidden, reply.account};
    if (reply.status == 404 && vanished_.size() < kMostVanished) {
      vanished_.insert(posted.id);
      return std::nullopt;
    }
    expect_status(reply, 200);
    return Delivery{created_url_ ? Outcome::kCreated : Outcome::kUpdated, posted.url, warning_};
  }

  ApiReply write(const std::string& method, const std::string& path) {
    JsonWriter json({});
    return api_.send(method, path, json.document([&] {
      json.key("body");
      json.put_text(body_);
    }));
  }

  std::string path_of(const PostedComment& posted) const {
    return fmt::format("{}/issues/comments/{}", repository_, posted.id);
  }

  Api api_;
  const Comment& comment_;
  std::string body_;
  std::string repository_;
  std::string thread_;
  std::string author_;
  std::string warning_;
  Outcome attempted_ = Outcome::kUnchanged;
  std::optional<std::string> created_url_;
  std::set<std::int64_t> vanished_;
  int looks_left_ = 0;
};

}  // namespace

Delivery deliver_comment(const Connection& connection, const Comment& comment) {
  if (body_of(comment).size() > kLargestComment) {
    throw Error("the comment is over GitHub's limit of {} bytes", kLargestComment);
  }
  for (CommentKeeper keeper(connection, comment); true;) {
    if (const std::optional<Delivery> delivery = keeper.round()) return *delivery;
  }
}

std::optional<std::int64_t> pull_request_of_run(const Connection& connection,
                                                const std::string& repository,
                                                const GitHubEvent::WorkflowRun& run,
                                                std::optional<std::int64_t> claimed) {
  if (run.head_repository_id == 0) return std::nullopt;  // the fork was deleted
  // The payload's own list of pull requests is empty for a fork.
  const std::string query =
      fmt::format("/repos/{}/pulls?state=open&per_page=100&head={}", repository,
                  url_encoded(run.head_owner + ":" + run.head_branch));
  std::set<std::int64_t> numbers;
  Api(connection).for_each(query, [&](const JsonField& pull) {
    if (pull.text_at("head.sha") == run.head_commit &&
        pull.text_at("head.ref") == run.head_branch &&
        pull.number_at("head.repo.id") == run.head_repository_id) {
      numbers.insert(pull.number_at("number"));
    }
  });
  if (numbers.empty()) return std::nullopt;
  if (claimed && !numbers.contains(*claimed)) {
    throw Error("the report claims pull request {}, which is not what run {} judged", *claimed,
                run.id);
  }
  if (!claimed && numbers.size() > 1) {
    throw Error("{} pull requests have the head that run {} judged; name one with --pr",
                numbers.size(), run.id);
  }
  return claimed.value_or(*numbers.begin());
}

}  // namespace flopgate
