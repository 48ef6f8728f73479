#pragma once

#include <string>
#include <vector>

#include "setup/pushed_refs.hpp"
#include "text/strings.hpp"

namespace flopgate {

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
