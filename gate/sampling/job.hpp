// The sampling of one batch of benchmarks, a launch or a pair of launches at a time.
#pragma once

#include <functional>

#include "sampling/method.hpp"
#include "sampling/sampler.hpp"

namespace flopgate {

/// Looks at a pair's samples so far, and says which kind to take next; nothing once it is settled.
using StoppingRule = std::function<std::optional<Sampling>()>;
using RuleMaker = std::function<StoppingRule(const BenchmarkPair&)>;

class Job {
 public:
  /// Without `layouts`, it launches the head alone.
  Job(const Batch& batch, RuleMaker make_rule, Layouts* layouts);

  /// Those that are not settled. The other functions need at least one.
  Batch open() const;

  /// The kind of its next sample, if that leaves the other cores free.
  std::optional<Sampling> wants_one_core() const;
  bool varies_layout() const { return cases_.front().pair->varies_layout; }

  /// The most memory that a pair of its launches is known to take.
  double bytes() const;

  /// Takes one sample for each job, in the layout of this round. Several jobs must all want the
  /// same of one core, and each gets its own.
  static void take_samples(std::span<Job* const> jobs, std::uint64_t layout, Launcher& launcher);

 private:
  struct Case {
    BenchmarkPair* pair;
    StoppingRule rule;
    std::optional<Sampling> wants;
    int base_failures = 0;
  };
  struct Both {
    Launched base;
    Launched head;

    bool ran() const;
  };

  void arrange(std::uint64_t layout, const Launcher& launcher);
  std::vector<Launch> next_launches(Sampling kind, std::size_t lane);
  Both take_in(Sampling kind, Launched first, Launched second);
  Both launch(Sampling kind, Launcher& launcher);
  Both retry_until_sound(Both both, Sampling& kind, Launcher& launcher);
  bool runs_only_as_built(Both& both, Launcher& launcher);
  bool leaves_its_core(const Both& both);
  void start_again();
  void record(Both both, Launcher& launcher);
  static void take(Case& one, Sampling kind, Result* base, Result& head);
  void drop_settled();

  RuleMaker make_rule_;
  Layouts* layouts_;
  std::uint64_t layout_ = Layouts::kAsBuilt;
  bool is_pinned_;
  SampleLength length_;
  Priority priority_;
  std::vector<Case> cases_;
  std::size_t launches_ = 0;
};

}  // namespace flopgate
