// What each pass of a `Case` calls on the CPU.
#include "bench/registry.hpp"
#include "flopgate/attention.hpp"
#include "flopgate/paged.hpp"
#include "reference/spot_check.hpp"

namespace flopgate::attention::bench {
namespace {

class Forward : public Workload {
 public:
  explicit Forward(const Case& bench_case) : sample_(bench_case.sample()) {}

  void run() override { forward(sample_.forward_args()); }

  std::string consume_output() override {
    std::string fault = reference::spot_check_forward(sample_);
    sample_.out.fill(reference::kNaN);
    return fault;
  }

 private:
  reference::Sample sample_;
};

class Backward : public Workload {
 public:
  explicit Backward(const Case& bench_case) : sample_(bench_case.sample()) {
    forward(sample_.forward_args());
    forward_fault_ = reference::spot_check_forward(sample_);
  }

  void run() override { backward(sample_.backward_args()); }

  std::string consume_output() override {
    if (!forward_fault_.empty()) return forward_fault_;
    std::string fault = reference::spot_check_backward(sample_);
    for (auto* gradient : {&sample_.d_q, &sample_.d_k, &sample_.d_v}) {
      gradient->fill(reference::kNaN);
    }
    return fault;
  }

 private:
  reference::Sample sample_;
  std::string forward_fault_;
};

class Paged : public Workload {
 public:
  explicit Paged(const Case& bench_case)
      : stored_(bench_case.stored_sample()), args_(stored_.args()) {}

  void run() override { forward_paged(args_); }

  std::string consume_output() override {
    std::string fault = spot_check_paged(stored_.sample);
    stored_.sample.out.fill(reference::kNaN);
    return fault;
  }

 private:
  reference::StoredSample stored_;
  PagedArgs args_;
};

std::unique_ptr<Workload> prepare(const Case& bench_case) {
  if (bench_case.pass == Pass::forward) return std::make_unique<Forward>(bench_case);
  if (bench_case.pass == Pass::backward) return std::make_unique<Backward>(bench_case);
  return std::make_unique<Paged>(bench_case);
}

}  // namespace

bool add_cases(const std::vector<Case>& cases) {
  for (const Case& one : cases) {
    add_benchmark({one.name(), one.flops(), one.bytes(), [one] { return prepare(one); }});
  }
  return true;
}

}  // namespace flopgate::attention::bench
