#include "setup/switch_search.hpp"

#include <set>

namespace flopgate {
namespace {

class SwitchSearch {
 public:
  SwitchSearch(Configured plain, const TrySwitches& configure)
      : configure_(configure), current_(std::move(plain)) {}

  Strings run() {
    Strings refused;
    while (const auto next = untried()) {
      if (!add(*next)) refused.push_back(*next);
    }
    // One may have needed another that came later.
    if (current_.benchmarks == 0 && !chosen_.empty()) {
      for (const std::string& again : refused) add(again);
    }
    if (current_.benchmarks == 0) return {};
    for (const std::string& one : on_trust_) drop_if_idle(one);
    return chosen_;
  }

 private:
  std::optional<std::string> untried() {
    for (const std::string& one : current_.offered.likely) {
      if (tried_.insert(one).second) return one;
    }
    for (const std::string& one : current_.offered.possible) {
      if (current_.benchmarks == 0 && tried_.insert(one).second) return one;
    }
    return std::nullopt;
  }

  // Says whether the project could be configured with it.
  bool add(const std::string& one) {
    Strings more = chosen_;
    more.push_back(one);
    std::optional<Configured> configured = configure_(more);
    if (!configured) return false;
    const bool helps = configured->benchmarks > current_.benchmarks;
    // Until there is a benchmark, a switch may be the first of two, or bring out the second.
    if (helps || current_.benchmarks == 0) {
      if (!helps) on_trust_.push_back(one);
      chosen_ = std::move(more);
      current_ = std::move(*configured);
    }
    return true;
  }

  void drop_if_idle(const std::string& one) {
    Strings fewer = chosen_;
    std::erase(fewer, one);
    const std::optional<Configured> configured = configure_(fewer);
    if (configured && configured->benchmarks >= current_.benchmarks) chosen_ = std::move(fewer);
  }

  const TrySwitches& configure_;
  Configured current_;
  Strings chosen_;
  Strings on_trust_;
  std::set<std::string> tried_;
};

}  // namespace

Strings search_switches(Configured plain, const TrySwitches& configure) {
  return SwitchSearch(std::move(plain), configure).run();
}

}  // namespace flopgate
