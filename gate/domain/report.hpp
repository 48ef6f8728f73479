// The one value from which every output is made.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "domain/benchmark.hpp"
#include "flops/count.hpp"
#include "stats/estimate.hpp"
#include "text/json.hpp"
#include "text/strings.hpp"

namespace flopgate {

enum class Status {
  kSame,
  kBetter,
  kWorse,
  kChanged,
  kInconclusive,
  kAdded,
  kRemoved,
  kSkipped,
  kAccepted,
  kError,
};

inline constexpr std::array kStatuses = {
    Status::kSame,  Status::kBetter,  Status::kWorse,   Status::kChanged,  Status::kInconclusive,
    Status::kAdded, Status::kRemoved, Status::kSkipped, Status::kAccepted, Status::kError};

enum class Verdict { kPass, kFail, kError };

/// Nothing, a measured figure (times are in nanoseconds), or a count.
using Value = std::variant<std::monostate, double, Count>;

/// Something to do about a check.
struct NextStep {
  std::string purpose;
  std::string command;
};

/// The instructions that one function executes in an iteration.
struct FunctionChange {
  std::string name;
  Count base;
  Count head;
};

/// A recorded commit that holds some of a drift.
struct CommitShare {
  std::string commit;
  std::string subject;
  double ratio = 1;  ///< To its parent.
};

struct Check {
  BenchmarkId id;
  Metric metric = Metric::kTime;
  std::string counter;  ///< Its name, for Metric::kCounter.
  Status status = Status::kError;
  Value base;
  Value head;
  std::optional<Count> expected;  ///< The formula's count, where the head's contradicts it.
  std::optional<double> ratio;
  std::optional<Interval> interval;
  /// Of drift: the base against the reference. The change's own share is `ratio` over this.
  std::optional<double> ratio_before;
  std::optional<double> tolerance;
  std::string method;
  std::size_t samples = 0;
  double seconds = 0;  ///< Spent on its benchmark.
  bool advisory = false;
  bool base_broken = false;  ///< Inconclusive only because the base does not build or run.
  std::string detail;
  std::vector<FunctionChange> functions;  ///< Those that moved most, where this check moved.
  std::vector<CommitShare> commits;       ///< Of drift: the largest before this change.
  std::vector<Cause> causes;              ///< The largest first.
  std::vector<StackChange> stacks;        ///< Of time, where it was profiled.
  std::vector<NextStep> next;
  std::vector<double> trend;  ///< Its recorded figures up to the base, oldest first, on any scale.

  void add_detail(const std::string& more) { detail += (detail.empty() ? "" : "; ") + more; }
};

/// What was checked on one side: a commit, the working tree or a file.
struct Source {
  std::string description;
  std::string commit;  ///< Empty if there is none.
};

inline constexpr int kMostShards = 1000;

/// One job's part of a check that is split over several.
struct Shard {
  int index = 1;  ///< From 1 to `count`.
  int count = 1;
  /// Whatever else the jobs must agree on for their parts to make a whole, such as the filters.
  std::string selection;
};

/// One setting that differs between two commits. A value is empty where the setting is absent.
struct SettingChange {
  std::string setting;
  std::string base;
  std::string head;
};

/// Starts a note that needs no action. A comment leaves those out, unless there is an error.
inline const std::string kForInformation = "info: ";

struct Report {
  Source base;
  Source head;
  bool strict = false;
  Strings errors;  ///< Why it could not judge, apart from any one benchmark.
  Strings notes;
  std::vector<SettingChange> policy_changes;
  std::vector<Check> checks;
  Source reference;  ///< What drift is held against; empty if it was not measured.
  std::optional<Shard> shard;
  std::vector<SettingChange> description_changes;  ///< In force already, on the head's side.
};

/// Whether it is a noisy figure, and no count.
inline bool is_noisy(const Check& check) {
  return row_of(check.metric).kind == MetricKind::kNoisy;
}

/// Whether this check fails the gate. An error is no failure: it stops the gate from judging.
bool fails_gate(const Check& check, bool strict);

/// Adds an error if no check compared anything. A shard may be empty, so it is left alone: the
/// rule holds for the joined report.
void require_a_comparison(Report& report, bool broken_base_counts = true);

Verdict verdict_of(const Report& report);

/// The words of the JSON report.

std::string_view name_of(Status status);
std::string_view name_of(Verdict verdict);
std::string_view name_of(Activity activity);

/// In JSON a count is a string of digits, and an interval a list of two.
void write_json(JsonWriter& json, const Count& count);
void write_json(JsonWriter& json, const Interval& interval);
void write_json(JsonWriter& json, const Value& value);
void write_json(JsonWriter& json, const NextStep& step);
void write_json(JsonWriter& json, const StackChange& stack);
Count read_count(const JsonField& json);

/// Adds the four fields of an id to the open object.
void add_fields(JsonWriter& json, const BenchmarkId& id);

}  // namespace flopgate
