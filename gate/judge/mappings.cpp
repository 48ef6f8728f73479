// A change to how a program's output is read changes what is measured, so the two sides' times may
// not mean the same.
#include "judge/checks.hpp"

namespace flopgate {
namespace {

std::string mapping_text(const Suite& suite) {
  Strings keys;
  for (const auto& [key, value] : suite.mapping) keys.push_back(fmt::format("{} = {}", key, value));
  return printable(keys.empty() ? "none" : join(keys, ", "));
}

}  // namespace

std::optional<Removal> remapping_of(const BenchmarkPair& pair, const Sides& sides) {
  if (!pair.base || !pair.head) return std::nullopt;
  const Suite* head = sides.head.config.find_suite(pair.id().suite);
  // The base's own, even where an ancestor stands in: it is what the change alters.
  const Suite* base = sides.base.config.find_suite(pair.base->id.suite);
  if (base == nullptr || head == nullptr || base->mapping == head->mapping) return std::nullopt;
  return Removal{{head->name, "",
                  fmt::format("the mapping {}; now {}", mapping_text(*base), mapping_text(*head))},
                 Metric::kTime,
                 sides.base_commit};
}

void judge_mapping(Check& time, const BenchmarkPair& pair, const Sides& sides) {
  const std::optional<Removal> old = remapping_of(pair, sides);
  if (!old) return;
  const bool is_accepted =
      adds_removal(old->id, old->metric, sides.base.baselines, sides.head.baselines);
  if (time.status == Status::kSame || time.status == Status::kBetter ||
      (time.status == Status::kInconclusive && !is_accepted)) {
    time.status = is_accepted ? Status::kAccepted : Status::kChanged;
  }
  time.add_detail("its suite's mapping changed, so the two times may not mean the same");
}

}  // namespace flopgate
