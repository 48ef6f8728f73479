// The one comment that flopgate keeps on a pull request, on any forge.
#pragma once

#include "forge/api.hpp"
#include "forge/forge.hpp"

namespace flopgate {

/// Where a forge's API has a pull request and its comments, and what it calls their fields.
struct Thread {
  std::string pull_request;  ///< A path, as are `comments` and `comment`.
  std::string head_field;
  std::string comments;
  std::string list_query;  ///< Asks for long pages, with the oldest comment first.
  std::string comment;     ///< A slash and a comment's id follow it.
  std::string update_method;
  std::string author_field;
  std::string login_field;    ///< Of an author, and of /user.
  std::string login_of_jobs;  ///< Assumed where the token may not read /user.
  std::string comment_page;   ///< A comment's id follows it, where the API gives no link.
  bool obeys_slashes = false;
  std::string allow_commenting;  ///< What to do about a 403.
};

inline constexpr const char* kDefaultKey = "default";

struct Comment {
  std::int64_t pull_request = 0;
  std::string key = kDefaultKey;        ///< Each key has a comment of its own.
  std::string author;                   ///< The login that the token writes as; found out if empty.
  std::string commit;                   ///< The pull request's head that the text is about.
  std::int64_t run = 0;                 ///< Later runs have greater numbers; zero if there is none.
  std::optional<std::string> markdown;  ///< Nothing marks the comment, if any, as outdated.
};

struct Delivery {
  enum class Outcome { kCreated, kUpdated, kUnchanged, kOutdated, kForbidden };

  Outcome outcome = Outcome::kUnchanged;
  std::string detail;   ///< The comment's URL, or why nothing was written.
  std::string warning;  ///< Of something that the user should set.
};

/// Creates the comment or updates it, unless a newer push or a later run has overtaken this one.
/// Only a comment that starts with the key's marker and is by the token's own login counts. No
/// forge has a conditional update, so a push just before the write is seen only by its own run.
Delivery deliver_comment(const Connection& connection, const Thread& thread,
                         const Comment& comment);

/// What the user asked for, and the rest from the event. One of them must name a pull request.
Comment comment_for(const CommentRequest& request, const Event& event);

/// For the comment's last line. Each may be empty.
struct Footer {
  std::string changes_url;
  std::string run_url;
  std::string remark;
};

/// Delivers it with that line, and says how it went.
Commented publish_comment(const Connection& connection, const Thread& thread, Comment comment,
                          const CommentRequest& request, const Footer& footer);

}  // namespace flopgate
