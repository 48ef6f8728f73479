#include "verdict/idle_settings.hpp"

#include <algorithm>

namespace flopgate {

Strings idle_settings(const std::vector<Subject>& subjects, const Config& config) {
  std::vector<RuleTarget> targets;
  for (const Subject& subject : subjects) {
    if (subject.head) targets.push_back(target_of(*subject.head));
  }
  for (const ModelEntry& model : config.models) {
    for (const Workload& workload : model.workloads) {
      const ModelCase id{model.name, workload.seq.digits()};
      for (const Component part : kComponents)
        targets.push_back({kModelSuite, id.name(part), id.name()});
    }
  }
  Strings notes;
  for (const Suite& suite : config.suites) {
    if (std::ranges::count(targets, suite.name, &RuleTarget::suite) == 0) {
      notes.push_back("suite " + suite.name + " selects no benchmark");
    }
  }
  for (const Rule& rule : config.rules) {
    if (std::ranges::none_of(targets, [&](const RuleTarget& t) { return applies_to(rule, t); })) {
      notes.push_back(describe(rule) + " matches no selected benchmark");
    }
  }
  return notes;
}

}  // namespace flopgate
