// What git, or pre-commit on its behalf, tells a pre-push hook.
#pragma once

#include <istream>
#include <string>
#include <vector>

#include "os/environment.hpp"
#include "text/strings.hpp"

namespace flopgate {

struct PushedRef {
  std::string name;    ///< On the remote: "refs/heads/main".
  std::string after;   ///< A revision; empty for a deletion.
  std::string before;  ///< Empty for a new ref. This clone may lack it.
};

/// Git's lines. Throws Error for any other, and past 10,000.
std::vector<PushedRef> read_pushed_refs(std::istream& input);

/// The one ref that pre-commit passes on. Where it was run by hand, HEAD as a new branch.
PushedRef pre_commit_ref(const Environment& variables);

struct PushCheck {
  std::string ref;
  std::string base;  ///< Both are short ids.
  std::string head;
  std::string base_is;  ///< Why that commit, as a phrase.
};

struct PushPlan {
  std::vector<PushCheck> checks;  ///< Each pair of commits once.
  Strings skipped;                ///< Each with its ref and the reason.
};

/// The checks that CI would make of these refs: the default branch against what the remote had, and
/// any other against its fork point.
PushPlan plan_push(const fs::path& root, const std::vector<PushedRef>& refs);

}  // namespace flopgate
