#include "history/permissions.hpp"

#include "text/glob.hpp"
#include "text/quantity.hpp"

namespace flopgate {
namespace {

constexpr std::size_t kCommitsToAccept = 10;

std::map<Allowance, std::string> allowances_in(const Git& git, const std::string& blob) {
  if (blob.find_first_not_of('0') == std::string::npos) return {};
  std::map<std::string, std::string> damage;
  const std::string text = git.answer({"cat-file", "blob", blob}).value_or("");
  return parse_baselines({{"baselines/accepted.toml", text}}, &damage).allowances;
}

}  // namespace

Permissions::Permissions(const Git& git, const Strings& line,
                         const std::vector<Suspects>& slowdowns) {
  std::set<std::size_t> wanted;
  for (const auto& [first, last] : slowdowns) {
    for (std::size_t i = first; i <= last + kCommitsToAccept && i < line.size(); ++i)
      wanted.insert(i);
  }
  if (wanted.empty()) return;
  for (const std::string& commit : line) places_.emplace(commit, places_.size());
  std::string pairs;
  for (const std::size_t i : wanted) {
    const std::optional<std::string> parent =
        i > 0 ? line[i - 1] : git.answer({"rev-parse", "--verify", "--quiet", line[0] + "^"});
    if (parent) pairs += line[i] + " " + *parent + "\n";
  }
  std::string listed;
  try {
    listed = git.output({"diff-tree", "--stdin", "-r", "--no-renames", "--",
                         "baselines/accepted.toml", "baselines/accepted"},
                        pairs);
  } catch (const Error&) {
    return;  // a partial clone may lack the trees
  }
  // A commit's id, and then for each file ":MODE MODE OLD NEW STATUS<tab>PATH".
  std::map<std::size_t, std::map<Allowance, std::string>> before;
  std::size_t place = 0;
  for (const std::string& row : split(listed, '\n')) {
    const Strings words = split(row, ' ');
    if (!row.starts_with(':')) {
      place = places_.at(words.at(0));
      continue;
    }
    before[place].merge(allowances_in(git, words.at(2)));
    added_[place].merge(allowances_in(git, words.at(3)));
  }
  for (const auto& [at, old] : before) {
    for (const auto& [allowance, reason] : old) added_[at].erase(allowance);
  }
}

std::string Permissions::reason_for(const Strings& names, const Suspects& suspects,
                                    std::size_t next) const {
  const std::size_t end =
      std::min(suspects.last + kCommitsToAccept + 1, std::max(next, suspects.last + 1));
  for (auto at = added_.lower_bound(suspects.first); at != added_.lower_bound(end); ++at) {
    for (const auto& [allowance, reason] : at->second) {
      const auto base = places_.find(allowance.base_commit);
      // A base that is not on the line lies before its start.
      const bool is_on_older_base =
          base == places_.end() ? !allowance.base_commit.empty() : base->second < suspects.last;
      const bool covers = at->first <= suspects.last || is_on_older_base;
      const std::string& glob = allowance.match;
      if (covers && allowance.counter.empty() &&
          std::ranges::any_of(names, [&](auto& name) { return glob_matches(glob, name); })) {
        return fmt::format("allowed {}: {}",
                           allowance.amount > 0 ? format_nanoseconds(allowance.amount)
                                                : format_percent(allowance.by),
                           reason);
      }
    }
  }
  return "";
}

}  // namespace flopgate
