#include <fmt/format.h>

#include <set>
#include <tuple>

#include "render/render.hpp"

namespace flopgate {
namespace {

std::string identity_of(const Source& source) {
  return source.commit.empty() ? source.description : source.commit;
}

// What all shards of one check have in common.
std::map<std::string, std::string> common_facts_of(const Report& report) {
  return {{"base", identity_of(report.base)},
          {"head", identity_of(report.head)},
          {"selection", report.shard->selection},
          {"--strict", report.strict ? "on" : "off"}};
}

class ShardJoiner {
 public:
  Report join_all(std::vector<ReportFile>& shards) {
    // A shard that could not judge may have stopped before it knew its commits.
    const auto finished = std::ranges::find_if(
        shards, [](const ReportFile& file) { return file.report.errors.empty(); });
    const ReportFile& model = finished == shards.end() ? shards.front() : *finished;
    whole_ = {.base = model.report.base,
              .head = model.report.head,
              .strict = model.report.strict,
              .reference = model.report.reference};
    for (ReportFile& file : shards) {
      if (belongs(file, model)) add(file);
    }
    require_all(model.report.shard->count);
    if (whole_.errors.empty()) require_a_comparison(whole_);
    return std::move(whole_);
  }

 private:
  template <typename... Args>
  bool refuse(fmt::format_string<Args...> format, Args&&... args) {
    whole_.errors.push_back(fmt::format(format, std::forward<Args>(args)...));
    return false;
  }

  bool belongs(const ReportFile& file, const ReportFile& model) {
    const auto& [index, count, selection] = *file.report.shard;
    if (count != model.report.shard->count) {
      return refuse(
          "{} is one of {} shards, but {} is one of {}; give every job the same N in --shard I/N",
          file.name, count, model.name, model.report.shard->count);
    }
    if (const auto [first, is_new] = files_.emplace(index, file.name); !is_new) {
      return refuse(
          "shard {}/{} is given twice, in {} and in {}; give each once, and in the Action give "
          "each check its own key",
          index, count, first->second, file.name);
    }
    const auto expected = common_facts_of(model.report);
    for (const auto& [fact, value] : common_facts_of(file.report)) {
      if (value == expected.at(fact) || (value.empty() && !file.report.errors.empty())) continue;
      return refuse(
          "{} and {} are not of one check: {} is '{}' in one and '{}' in the other; run all shards "
          "again",
          model.name, file.name, fact, expected.at(fact), value);
    }
    return !conflicts_with_reference(file.report.reference) ||
           refuse("{} has another reference than the other shards; run all shards again",
                  file.name);
  }

  // A shard with nothing to time may have no reference.
  bool conflicts_with_reference(const Source& reference) const {
    const std::string ours = identity_of(whole_.reference);
    return !ours.empty() && !identity_of(reference).empty() && identity_of(reference) != ours;
  }

  void add(ReportFile& file) {
    Report& part = file.report;
    if (identity_of(whole_.reference).empty()) whole_.reference = part.reference;
    for (const std::string& error : part.errors) {
      if (errors_.insert(error).second) whole_.errors.push_back(error);
    }
    for (const std::string& note : part.notes) {
      if (notes_.insert(note).second) whole_.notes.push_back(note);
    }
    for (const auto list : {&Report::policy_changes, &Report::description_changes}) {
      for (const SettingChange& change : part.*list) {
        if (settings_.emplace(change.setting, change.base, change.head).second) {
          (whole_.*list).push_back(change);
        }
      }
    }
    bool overlaps = false;
    for (Check& check : part.checks) {
      const int first = homes_.emplace(check.id, part.shard->index).first->second;
      if (first != part.shard->index && !std::exchange(overlaps, true)) {
        refuse("{} is in both {} and {}; run all shards again, with one version of flopgate",
               check.id.name, files_.at(first), file.name);
      }
      whole_.checks.push_back(std::move(check));
    }
  }

  void require_all(int count) {
    Strings missing;
    for (int index = 1; index <= count; ++index) {
      if (!files_.contains(index)) missing.push_back(fmt::format("{}/{}", index, count));
    }
    if (missing.empty()) return;
    refuse("no report of {} {}; see why its job left none, and run it again",
           missing.size() == 1 ? "shard" : "shards", join(missing, ", "));
  }

  Report whole_;
  std::map<int, std::string> files_;  ///< By the shard's index.
  std::map<BenchmarkId, int> homes_;  ///< The index of the shard that has it.
  std::set<std::string> errors_;
  std::set<std::string> notes_;
  std::set<std::tuple<std::string, std::string, std::string>> settings_;
};

}  // namespace

Report join_reports(std::vector<ReportFile> files) {
  if (files.empty()) return {.errors = {"nothing was compared: there is no report"}};
  const auto whole =
      std::ranges::find_if(files, [](const ReportFile& file) { return !file.report.shard; });
  if (whole == files.end()) {
    std::ranges::stable_sort(files, {}, [](const ReportFile& file) {
      return file.report.shard.value_or(Shard{}).index;
    });
    return ShardJoiner().join_all(files);
  }
  Report report = std::move(whole->report);
  if (files.size() > 1) {
    report.errors.push_back(fmt::format(
        "{} is a whole report, so it joins with no other; only those of check --shard I/N do",
        whole->name));
  }
  return report;
}

}  // namespace flopgate
