#include "github/pull_request_of_run.hpp"

#include <set>

#include "github/api.hpp"
#include "github/http.hpp"
#include "text/error.hpp"

namespace flopgate {

std::optional<std::int64_t> pull_request_of_run(const Connection& connection,
                                                const std::string& repository,
                                                const Event::WorkflowRun& run,
                                                std::optional<std::int64_t> claimed) {
  if (run.head_repository_id == 0) return std::nullopt;  // the fork was deleted
  // The payload's own list of pull requests is empty for a fork.
  const std::string query =
      fmt::format("/repos/{}/pulls?state=open&per_page=100&head={}", repository,
                  url_encoded(run.head_owner + ":" + run.head_branch));
  std::set<std::int64_t> numbers;
  Api(connection).for_each(query, [&](const Json::Value& pull) {
    if (text_at(pull, "head.sha") == run.head_commit &&
        text_at(pull, "head.ref") == run.head_branch &&
        number_at(pull, "head.repo.id") == run.head_repository_id) {
      numbers.insert(number_at(pull, "number"));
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
