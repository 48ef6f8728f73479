// The benchmarks of attention_bench. A file adds its own while the program starts:
//
//   const bool kRegistered = add_cases({{Pass::decode, DType::bf16, Mask::causal(), ...}});
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "bench/case.hpp"

namespace flopgate::attention::bench {

/// A call with its inputs.
class Workload {
 public:
  virtual ~Workload() = default;

  /// What is timed.
  virtual void run() = 0;

  /// What is wrong with the output, if anything. It spoils the output, so each run is judged anew.
  virtual std::string consume_output() = 0;
};

struct Benchmark {
  std::string name;
  std::int64_t flops = 0;  ///< For each run; 0 if it does no arithmetic.
  std::int64_t bytes = 0;
  std::function<std::unique_ptr<Workload>()> prepare;
};

/// Both return true.
bool add_benchmark(const Benchmark& benchmark);
bool add_cases(const std::vector<Case>& cases);

}  // namespace flopgate::attention::bench
