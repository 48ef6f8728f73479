#pragma once

#include "history/record.hpp"
#include "stages/stages.hpp"

namespace flopgate {

/// A commit cannot be measured, by a fault of its own.
class BrokenCommit : public Error {
 public:
  explicit BrokenCommit(const std::string& cause) : Error("{}", cause) {}

  /// One line, without the log.
  std::string summary() const;
};

/// One commit beside an earlier one, built and run once, for its figures rather than for a verdict.
class CommitPair {
 public:
  /// Without a base, the commit is launched beside itself. Throws BrokenCommit, or NoMatch if it
  /// lacks what the scope selects.
  CommitPair(Scope scope, const std::optional<std::string>& base, const std::string& commit);

  bool base_builds() const;

  /// Leaves out the benchmarks that have none of these ids on either side.
  void keep_only(const std::vector<BenchmarkId>& ids);

  /// Until each time is proven within or beyond the tolerance, which is the policy's by default.
  /// With the policy's, the gated counters are sampled too.
  void time(std::optional<double> tolerance = {});

  /// Where the policy asks for it.
  void count_executed();

  /// All that has been found so far.
  std::vector<RecordedBenchmark> figures() const;

  /// The compilers that made the commit's programs.
  Strings toolchain() const;

  /// One line for each benchmark that crashed or reported an error at the commit.
  Strings failures() const;

 private:
  Repository repository_;
  bool has_base_;
  Evidence evidence_;
};

/// Lets the working tree's flopgate.toml serve the commits from before there was one.
Scope with_spare_config(Scope scope, const fs::path& root);

}  // namespace flopgate
