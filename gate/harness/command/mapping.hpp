// How a suite's keys turn a program's output into benchmarks.
#pragma once

#include "harness/command/rows.hpp"
#include "harness/harness.hpp"

namespace flopgate {

class Mapping {
 public:
  static inline const Strings kKeys = {"read", "case",   "time",    "rate",       "pattern",
                                       "rows", "failed", "skipped", "skip_first", "output"};

  /// Throws Error, through the suite's table, for keys that do not fit together.
  explicit Mapping(const Suite& suite);

  bool times_the_process() const { return format_ == "none"; }
  bool reads_a_log() const { return pattern_.has_value(); }

  /// The name of a launch's only benchmark, where it takes no row to know it.
  std::optional<std::string> only_name(const std::optional<std::string>& one_case) const;

  /// At least one, in the order of their first rows. Throws Error, with a message that starts "its
  /// output", showing the row that does not fit.
  std::vector<Benchmark> read(std::string_view output,
                              const std::optional<std::string>& one_case) const;

 private:
  /// Globs by field. Without any, the field marks a row unless it is empty, 0 or false.
  using Marks = std::map<std::string, Strings>;

  OutputRows rows_in(const std::string& text) const;
  std::vector<Benchmark> benchmarks_of(OutputRows rows,
                                       const std::optional<std::string>& one_case) const;
  double time_in(const OutputRow& row) const;
  Result result_of(const std::vector<const OutputRow*>& rows) const;
  Strings needed_fields() const;

  std::string suite_;
  std::string format_ = "json";
  std::string name_;
  std::string figure_;  ///< Empty for the formats that name their own.
  bool is_rate_ = false;
  std::optional<Pattern> pattern_;
  std::string path_;
  std::size_t skip_first_ = 0;
  Marks failed_;
  Marks skipped_;
  bool has_cases_ = false;
};

/// The benchmarks in Bencher's or github-action-benchmark's JSON; none if it is neither.
std::vector<Benchmark> read_interchange(const std::string& text);

struct Printed {
  std::string out;
  std::string err;
};

/// The lines of TOML that would read this output, as far as it shows what it means. What differs
/// in a second run is measured, and so is no part of a name.
std::string propose_mapping(const Printed& first, const Printed& second);

}  // namespace flopgate
