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

// Rows that no longer fit the mapping vanish, and may be just those that grew.
bool has_lost_rows(const BenchmarkPair& pair) {
  return pair.both_ran() && 2 * pair.head->result.runs.size() <= pair.base->result.runs.size() &&
         std::ranges::all_of(pair.samples, [](const Sample& sample) {
           return 2 * sample.head.size() <= sample.base.size();
         });
}

}  // namespace

std::optional<Removal> remapping_of(const BenchmarkPair& pair, const Sides& sides) {
  if (!pair.base || !pair.head) return std::nullopt;
  const Suite* head = sides.head.config.find_suite(pair.id().suite);
  if (head == nullptr) return std::nullopt;
  const auto removal = [&](const std::string& what) {
    return Removal{{head->name, "", what}, Metric::kTime, sides.base_commit};
  };
  // The base's is what the change alters, and an ancestor that stands in is read by its own.
  for (const Side* side : {&sides.base, &sides.base_of(pair)}) {
    const Suite* old = side->config.find_suite(pair.base->id.suite);
    if (old != nullptr && old->mapping != head->mapping)
      return removal(
          fmt::format("the mapping {}; now {}", mapping_text(*old), mapping_text(*head)));
  }
  if (!head->mapping.empty() && !sides.are_files && has_lost_rows(pair))
    return removal("half the rows of " + pair.id().name);
  return std::nullopt;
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
  time.add_detail(fmt::format("{}, so the two times may not mean the same",
                              old->id.name.starts_with("the mapping")
                                  ? "its suite's mapping changed"
                                  : "the head gives half the base's rows, or fewer"));
}

}  // namespace flopgate
