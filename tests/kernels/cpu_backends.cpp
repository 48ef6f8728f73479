// The contract runs on each instruction set of this machine, and on AVX-512 in emulation.
#include "kernels/contract/backend.hpp"
#include "kernels/emulation.hpp"
#include "kernels/only_target.hpp"
#include "src/passes.hpp"
#include "src/schedule.hpp"

namespace flopgate::attention::test {
namespace {

class InstructionSet : public Backend {
 public:
  explicit InstructionSet(std::int64_t target) : target_(target) {}

  std::string name() const override { return hwy::TargetName(target_); }

  void forward(const ForwardArgs& args) const override {
    const OnlyTarget only(target_);
    attention::forward(args);
  }

  void backward(const BackwardArgs& args) const override {
    const OnlyTarget only(target_);
    attention::backward(args);
  }

  void forward_paged(const PagedArgs& args) const override {
    const OnlyTarget only(target_);
    attention::forward_paged(args);
  }

 private:
  std::int64_t target_;
};

class Emulation : public Backend {
 public:
  Emulation(const detail::Kernels& floats, const detail::Kernels& pairs)
      : floats_(floats), pairs_(pairs) {}

  std::string name() const override { return "emulated AVX-512 with bf16 products"; }

  void forward(const ForwardArgs& args) const override {
    detail::run_forward(detail::check(args), args.threads, kernels(args.q));
  }

  void backward(const BackwardArgs& args) const override {
    detail::run_backward(detail::check(args), args.threads, kernels(args.q));
  }

  void forward_paged(const PagedArgs& args) const override {
    const detail::CheckedPaged paged = detail::check(args);
    detail::run_prefill(paged.call, detail::heads_of(paged), args.threads, kernels(args.q));
  }

 private:
  const detail::Kernels& kernels(const InputView& q) const {
    return q.dtype == DType::bf16 ? pairs_ : floats_;
  }

  detail::Kernels floats_;
  detail::Kernels pairs_;
};

}  // namespace

const Abilities& abilities() {
  static const Abilities cpu{
      .dtypes = {DType::f32, DType::bf16, DType::fp16}, .threads = true, .tile = detail::kTileKeys};
  return cpu;
}

const std::vector<std::unique_ptr<Backend>>& backends() {
  static const auto all = [] {
    std::vector<std::unique_ptr<Backend>> made;
    for (const std::int64_t target : detail::usable_targets()) {
      made.push_back(std::make_unique<InstructionSet>(target));
    }
    const std::vector<detail::Kernels> emulated = emulated_kernels();
    if (!emulated.empty()) made.push_back(std::make_unique<Emulation>(emulated[0], emulated[1]));
    return made;
  }();
  return all;
}

}  // namespace flopgate::attention::test
