#include "verdict/pairing.hpp"

#include <algorithm>
#include <functional>

#include "text/printable.hpp"

namespace flopgate {
namespace {

using Key = std::function<std::optional<BenchmarkId>(const Benchmark&)>;

class Matching {
 public:
  Matching(const std::vector<Benchmark>& base, const std::vector<Benchmark>& head)
      : base_of_head(head.size()), base_taken(base.size()), base_(base), head_(head) {}

  // Pairs those still free whose key is unique on both sides.
  void match(const Key& base_key, const Key& head_key) {
    std::map<BenchmarkId, std::pair<std::vector<std::size_t>, std::vector<std::size_t>>> groups;
    for (std::size_t i = 0; i < base_.size(); ++i) {
      if (!base_taken[i]) groups[*base_key(base_[i])].first.push_back(i);
    }
    for (std::size_t i = 0; i < head_.size(); ++i) {
      if (base_of_head[i]) continue;
      if (const auto key = head_key(head_[i])) groups[*key].second.push_back(i);
    }
    for (const auto& [key, group] : groups) {
      if (group.first.size() != 1 || group.second.size() != 1) continue;
      base_of_head[group.second[0]] = group.first[0];
      base_taken[group.first[0]] = true;
    }
  }

  std::vector<std::optional<std::size_t>> base_of_head;
  std::vector<bool> base_taken;

 private:
  const std::vector<Benchmark>& base_;
  const std::vector<Benchmark>& head_;
};

Key anywhere(const Key& key) {
  return [key](const Benchmark& benchmark) {
    std::optional<BenchmarkId> id = key(benchmark);
    if (id) id->suite = id->executable = "";
    return id;
  };
}

Policy policy_of(const Subject& subject, const Sides& sides) {
  if (subject.base) return policy_for(sides.base.config, target_of(*subject.base));
  // A broken base cannot say what it has, so its policy covers its whole suite.
  const bool base_may_have_it = sides.breakage_of(subject.id()) != nullptr &&
                                sides.base.config.find_suite(subject.id().suite) != nullptr;
  return policy_for((base_may_have_it ? sides.base : sides.head).config, target_of(*subject.head));
}

// The label takes the place of the index, which is the first all-digit segment.
std::string name_with_label(const Benchmark& benchmark) {
  Strings segments = split(benchmark.listed_name, '/');
  const auto index = std::ranges::find_if(segments, all_digits);
  (index == segments.end() ? segments.emplace_back() : *index) = benchmark.result.label;
  return printable(join(segments, "/"));
}

}  // namespace

std::vector<Subject> pair_up(std::vector<Benchmark> base, std::vector<Benchmark> head,
                             const Sides& sides) {
  const Key own = [](const Benchmark& benchmark) { return benchmark.id; };
  const Key former = [&](const Benchmark& benchmark) -> std::optional<BenchmarkId> {
    const auto name = description_for(sides.head.config, target_of(benchmark)).former_name;
    if (!name) return std::nullopt;
    BenchmarkId id = benchmark.id;
    id.name = *name;
    return id;
  };
  Matching matching(base, head);
  matching.match(own, own);
  matching.match(own, former);
  matching.match(anywhere(own), anywhere(own));
  matching.match(anywhere(own), anywhere(former));

  std::vector<Subject> subjects;
  for (std::size_t i = 0; i < head.size(); ++i) {
    Subject& subject = subjects.emplace_back(Subject{.head = std::move(head[i])});
    if (const auto partner = matching.base_of_head[i]) subject.base = std::move(base[*partner]);
  }
  for (std::size_t i = 0; i < base.size(); ++i) {
    if (!matching.base_taken[i]) subjects.push_back({.base = std::move(base[i])});
  }
  for (Subject& subject : subjects) subject.policy = policy_of(subject, sides);
  return subjects;
}

std::vector<Benchmark> stand_ins(const Sides& sides) {
  // The head's baselines speak for a base that has none.
  const auto& recorded = sides.base.baselines.benchmarks ? sides.base.baselines.benchmarks
                                                         : sides.head.baselines.benchmarks;
  std::vector<Benchmark> benchmarks;
  if (!recorded) return benchmarks;
  for (const auto& [id, counts] : *recorded) {
    if (sides.breakage_of(id) != nullptr) benchmarks.push_back({id, id.name});
  }
  return benchmarks;
}

void add_unlisted(std::vector<Benchmark>& listed, const std::string& suite,
                  const std::string& executable, const std::vector<Benchmark>& other_side,
                  const Baselines& baselines) {
  const auto is_its_own = [&](const BenchmarkId& id) {
    return id.suite == suite && id.executable == executable;
  };
  const std::size_t before = listed.size();
  std::ranges::copy_if(other_side, std::back_inserter(listed), is_its_own, &Benchmark::id);
  if (listed.size() > before || !baselines.benchmarks) return;
  for (const auto& [id, counts] : *baselines.benchmarks) {
    if (is_its_own(id)) listed.push_back({id, id.name});
  }
}

bool is_identified_by_label(const Benchmark& benchmark, const Sides& sides) {
  return description_for(sides.head.config, target_of(benchmark)).identify_by_label;
}

std::vector<Subject> pair_by_label(std::vector<Subject> subjects, const Sides& sides) {
  const auto take = [&](std::optional<Benchmark> Subject::*side) {
    std::vector<Benchmark> benchmarks;
    for (Subject& subject : subjects) {
      if (!(subject.*side)) continue;
      Benchmark& benchmark = benchmarks.emplace_back(std::move(*(subject.*side)));
      if (benchmark.result.label.empty() || !is_identified_by_label(benchmark, sides)) continue;
      benchmark.id.name = name_with_label(benchmark);
    }
    number_occurrences(benchmarks);
    return benchmarks;
  };
  return pair_up(take(&Subject::base), take(&Subject::head), sides);
}

}  // namespace flopgate
