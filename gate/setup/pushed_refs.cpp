#include "setup/pushed_refs.hpp"

#include "text/commit_id.hpp"
#include "text/error.hpp"
#include "text/strings.hpp"

namespace flopgate {
namespace {

constexpr std::size_t kMostPushedRefs = 10'000;

std::string unless_zeros(const std::string& id) {
  return id.find_first_not_of('0') == std::string::npos ? "" : id;
}

}  // namespace

std::vector<PushedRef> read_pushed_refs(std::istream& input) {
  std::vector<PushedRef> refs;
  for (std::string line; std::getline(input, line);) {
    // From the right: the first field is as the user typed it, and may hold spaces.
    const Strings words = split(trim(line), ' ');
    const std::size_t count = words.size();
    if (trim(line).empty()) continue;
    if (count < 4 || !is_commit_id(words[count - 3]) || !is_commit_id(words[count - 1])) {
      throw Error(
          "expected LOCAL_REF LOCAL_ID REMOTE_REF REMOTE_ID, as git gives a hook, but read: {}",
          last_lines(line, 1));
    }
    if (refs.size() == kMostPushedRefs) {
      throw Error("the hook takes up to {} refs; push fewer, or use --no-verify", kMostPushedRefs);
    }
    refs.push_back(
        {words[count - 2], unless_zeros(words[count - 3]), unless_zeros(words[count - 1])});
  }
  return refs;
}

PushedRef pre_commit_ref(const Environment& variables) {
  const auto variable = [&](const std::string& name, const std::string& otherwise) {
    const auto found = variables.find("PRE_COMMIT_" + name);
    return found == variables.end() || found->second.empty() ? otherwise : found->second;
  };
  // It gives no ids for a push that includes a root commit.
  return {variable("REMOTE_BRANCH", "HEAD"), variable("TO_REF", variable("LOCAL_BRANCH", "HEAD")),
          variable("FROM_REF", "")};
}

}  // namespace flopgate
