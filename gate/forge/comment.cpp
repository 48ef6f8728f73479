#include "forge/comment.hpp"

#include <charconv>
#include <set>

#include "text/glob.hpp"

namespace flopgate {
namespace {

using Outcome = Delivery::Outcome;

constexpr std::size_t kLargestComment = 65'000;  // GitHub's limit, which is the lowest
constexpr std::size_t kMostVanished = 3;

// GitHub works on a request for at most 10 s, so by then a lost one has taken effect or never will.
constexpr int kLooksAfterLostPost = 5;
constexpr double kSecondsBetweenLooks = 2;

std::string marker_of(const Comment& comment) {
  return fmt::format("<!-- flopgate:{} -->", comment.key);
}

std::string body_of(const Comment& comment, const Thread& thread, std::string_view markdown) {
  const std::string body =
      fmt::format("{}\n<!-- format=1 commit={} run={} -->\n{}", marker_of(comment), comment.commit,
                  comment.run, trim(markdown));
  // GitLab runs a line such as /close, with the token's rights, once it has dropped each CR.
  return thread.obeys_slashes ? replace_all(replace_all(body, "\r", ""), "\n/", "\n\\/") : body;
}

// A notice that there is no verdict, with the last report folded away below it.
std::string outdated_text(const Comment& comment, const std::string& old_body) {
  const std::string heading = "## ⏳ flopgate: no verdict yet\n";
  const std::string fold = "\n<details><summary>The report of an earlier run</summary>\n\n";
  std::string old = old_body.substr(std::min(old_body.find("\n## "), old_body.size()));
  if (trim(old).starts_with(heading)) {
    old.erase(0, old.find(fold));
  } else if (!old.empty()) {
    old = fmt::format("{}{}\n\n</details>", fold, trim(old));
  }
  return fmt::format("{}\nThe run for commit {} is still going, or ended without a report.\n{}",
                     heading, comment.commit, old.size() < kLargestComment - 500 ? old : "");
}

std::string footer_text(const Comment& comment, const CommentRequest& request,
                        const Footer& footer) {
  std::string text = fmt::format("For commit {}", comment.commit);
  if (comment.key != kDefaultKey) text = fmt::format("`{}` · {}", comment.key, text);
  if (!request.base_commit.empty()) text += " against " + request.base_commit;
  if (request.accepts && !footer.changes_url.empty()) {
    text += fmt::format(" · [what it accepts]({})", footer.changes_url);
  }
  if (!footer.run_url.empty())
    text += fmt::format(" · [the run and its full report]({})", footer.run_url);
  if (!footer.remark.empty()) text += " · " + footer.remark;
  return fmt::format("\n<sub>{}</sub>\n", text);
}

struct PostedComment {
  std::int64_t id = 0;
  std::string url;
  std::string body;
  std::string commit;
  std::int64_t run = 0;
};

PostedComment read_posted(const JsonField& json, const Thread& thread) {
  // Editing in a browser turns line feeds into CRLF.
  PostedComment posted{json.number_at("id"), printable(json.text_at("html_url")),
                       replace_all(json.text_at("body"), "\r\n", "\n")};
  if (posted.url.empty()) posted.url = fmt::format("{}{}", thread.comment_page, posted.id);
  const Strings lines = split(posted.body.substr(0, 512), '\n');
  const auto stamp =
      glob_rewrite("<!-- format=1 commit=* run=* -->", "*\n*", lines.size() > 1 ? lines[1] : "");
  if (const Strings fields = split(stamp.value_or(""), '\n'); fields.size() == 2) {
    posted.commit = fields[0];
    std::from_chars(fields[1].data(), fields[1].data() + fields[1].size(), posted.run);
  }
  return posted;
}

std::string login_of_token(Api& api, const Thread& thread) {
  const ApiReply reply = api.insist("GET", "/user");
  if (reply.status == 403 && !thread.login_of_jobs.empty()) return thread.login_of_jobs;
  api.expect_status(reply, 200);
  std::string login = reply.body.top().text_at(thread.login_field);
  if (login.empty()) api.doubt_url(reply.account + ", with no login");
  return login;
}

// Each round looks at the thread afresh and writes at most once, so whatever happened during a
// wait, a lost request of our own included, is seen before the next write.
class CommentKeeper {
 public:
  CommentKeeper(const Connection& connection, const Thread& thread, const Comment& comment)
      : api_(connection),
        thread_(thread),
        comment_(comment),
        author_(comment.author.empty() ? login_of_token(api_, thread) : comment.author) {
    if (comment.markdown) body_ = body_of(comment, thread, *comment.markdown);
    if (body_.size() > kLargestComment) {
      throw Error("the comment is over the limit of {} bytes", kLargestComment);
    }
  }

  std::optional<Delivery> round() {
    const std::optional<PostedComment> posted = sole_comment();
    if (!comment_.markdown) {
      if (!posted) return Delivery{Outcome::kOutdated, "there is none to mark as outdated"};
      body_ = body_of(comment_, thread_, outdated_text(comment_, posted->body));
    }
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

  std::string author_of(const JsonField& json) const {
    return json.at(thread_.author_field).text_at(thread_.login_field);
  }

  bool is_by_author(const JsonField& json) const {
    return lower_case(author_of(json)) == lower_case(author_);
  }

  void learn_author(const JsonField& json) {
    if (is_by_author(json) || author_of(json).empty()) return;
    author_ = author_of(json);
    warning_ = fmt::format(
        "the token writes as {0}; give that as the author (--author '{0}'), or every run adds a "
        "comment",
        printable(author_));
  }

  // Two runs at once can each create one. Both then keep the same: the latest run's, or the first.
  std::optional<PostedComment> sole_comment() {
    std::vector<PostedComment> ours;
    api_.for_each(thread_.comments + thread_.list_query, [&](const JsonField& json) {
      if (is_ours(json)) ours.push_back(read_posted(json, thread_));
    });
    if (ours.empty()) return std::nullopt;
    const PostedComment& kept = *std::ranges::max_element(ours, {}, &PostedComment::run);
    for (const PostedComment& other : ours) {
      if (other.id != kept.id) api_.insist("DELETE", path_of(other));
    }
    return kept;
  }

  std::optional<std::string> why_outdated(const std::optional<PostedComment>& posted) {
    const std::string head = api_.get(thread_.pull_request).top().text_at(thread_.head_field);
    if (head.empty()) api_.doubt_url(thread_.pull_request + " has no head");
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
    const ApiReply reply = write("POST", thread_.comments);
    if (reply.is_uncertain()) looks_left_ = kLooksAfterLostPost;
    if (api_.waits_to_retry(reply)) return std::nullopt;
    if (reply.status == 403) return Delivery{Outcome::kForbidden, reply.account};
    api_.expect_status(reply, 201);
    learn_author(reply.body.top());
    created_url_ = read_posted(reply.body.top(), thread_).url;
    return std::nullopt;
  }

  std::optional<Delivery> update(const PostedComment& posted) {
    attempted_ = Outcome::kUpdated;
    const ApiReply reply = write(thread_.update_method, path_of(posted));
    if (api_.waits_to_retry(reply)) return std::nullopt;
    if (reply.status == 403) return Delivery{Outcome::kForbidden, reply.account};
    if (reply.status == 404 && vanished_.size() < kMostVanished) {
      vanished_.insert(posted.id);
      return std::nullopt;
    }
    api_.expect_status(reply, 200);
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
    return fmt::format("{}/{}", thread_.comment, posted.id);
  }

  Api api_;
  const Thread& thread_;
  const Comment& comment_;
  std::string body_;
  std::string author_;
  std::string warning_;
  Outcome attempted_ = Outcome::kUnchanged;
  std::optional<std::string> created_url_;
  std::set<std::int64_t> vanished_;
  int looks_left_ = 0;
};

}  // namespace

Delivery deliver_comment(const Connection& connection, const Thread& thread,
                         const Comment& comment) {
  for (CommentKeeper keeper(connection, thread, comment); true;) {
    if (const std::optional<Delivery> delivery = keeper.round()) return *delivery;
  }
}

Comment comment_for(const CommentRequest& request, const Event& event) {
  const Event::PullRequest own = event.pull_request.value_or(Event::PullRequest());
  Comment comment{.pull_request = request.pull_request.value_or(own.number),
                  .key = request.key.value_or(kDefaultKey),
                  .author = request.author.value_or(""),
                  .commit = request.commit.value_or(event.pull_request ? own.head_commit
                                                                       : request.report_commit),
                  .run = event.run,
                  .markdown = request.markdown};
  if (comment.commit.empty()) throw Error("no report names the commit; give it with --commit");
  return comment;
}

Commented publish_comment(const Connection& connection, const Thread& thread, Comment comment,
                          const CommentRequest& request, const Footer& footer) {
  if (comment.markdown) *comment.markdown += footer_text(comment, request, footer);
  const Delivery delivery = deliver_comment(connection, thread, comment);
  if (delivery.outcome == Outcome::kForbidden) {
    return {.warning = fmt::format("the token may not comment ({}). {}", delivery.detail,
                                   thread.allow_commenting)};
  }
  const Strings openings = {"created ", "updated ", "up to date: ", "no comment: "};
  return {openings.at(static_cast<std::size_t>(delivery.outcome)) + delivery.detail,
          delivery.warning};
}

}  // namespace flopgate
