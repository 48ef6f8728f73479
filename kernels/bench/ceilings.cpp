// What all cores can do at best, as benchmarks that run beside the kernels': nothing but
// multiply-adds in registers, and nothing but reading memory.
//
// Highway includes this file once per instruction set.
#include <omp.h>

#include <bit>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "bench/registry.hpp"
#include "src/dispatch.hpp"
#include "src/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bench/ceilings.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

#include "src/products-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace flopgate::attention::detail::HWY_NAMESPACE {

/// Adds up `count` products of ones. `ones` is a word of them, which the compiler cannot know.
template <typename P>
double add_products(float ones, std::int64_t count) {
  constexpr int kSums = kLanes == 16 ? 16 : 12;
  const Floats d;
  const Vector word = hn::Set(d, ones);
  Vector sums[kSums];
#pragma GCC unroll 16
  for (int i = 0; i < kSums; ++i) sums[i] = hn::Set(d, static_cast<float>(i));
  for (std::int64_t step = 0; step < count / (kSums * kLanes * P::kDepth); ++step) {
#pragma GCC unroll 16
    for (Vector& sum : sums) sum = P::dot(word, word, sum);
  }
  double total = 0;
#pragma GCC unroll 16
  for (int i = 0; i < kSums; ++i) total += (hn::GetLane(sums[i]) - static_cast<float>(i)) * kLanes;
  return total;
}

double multiply_add([[maybe_unused]] bool pairs, float ones, std::int64_t count) {
#if HWY_TARGET == HWY_AVX3
  if (pairs) return add_products<PairProducts<NativeGeometry, NativePairDot>>(ones, count);
#endif
  return add_products<FloatProducts<NativeGeometry>>(ones, count);
}

/// Reads several stretches side by side, which keeps more requests in flight than one does.
double add_up(const float* floats, std::int64_t count) {
  constexpr int kStreams = 4;
  const Floats d;
  const std::int64_t stretch = count / kStreams;
  Vector sums[kStreams];
  for (Vector& sum : sums) sum = hn::Zero(d);
  for (std::int64_t i = 0; i < stretch; i += kLanes) {
    for (int s = 0; s < kStreams; ++s)
      sums[s] = hn::Add(sums[s], hn::LoadU(d, floats + s * stretch + i));
  }
  double total = 0;
  for (const Vector& sum : sums) total += hn::GetLane(hn::SumOfLanes(d, sum));
  return total;
}

}  // namespace flopgate::attention::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace flopgate::attention::detail {
namespace {

HWY_EXPORT(multiply_add);
HWY_EXPORT(add_up);

// A piece is small enough for its sum to be exact in a float.
constexpr std::int64_t kProductsPerPiece = 3 << 22;
constexpr std::int64_t kProductPiecesPerThread = 64;
constexpr std::int64_t kFloatsPerPiece = 1 << 20;
constexpr std::int64_t kReadPieces = 256;

/// Threads take pieces, each of which must add up to its size.
class Pieces : public bench::Workload {
 public:
  Pieces(std::int64_t count, std::int64_t size) : count_(count), size_(size) {}

  void run() override {
    double total = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : total)
    for (std::int64_t i = 0; i < count_; ++i) total += piece(i);
    total_ = total;
  }

  std::string consume_output() override {
    const bool right = std::exchange(total_, 0) == static_cast<double>(count_ * size_);
    return right ? "" : "the sum shows that work was left out";
  }

 private:
  virtual double piece(std::int64_t index) const = 0;

  std::int64_t count_;
  std::int64_t size_;
  double total_ = 0;
};

std::int64_t product_pieces() {
  return kProductPiecesPerThread * omp_get_max_threads();
}

class MultiplyAdd : public Pieces {
 public:
  explicit MultiplyAdd(DType dtype)
      : Pieces(product_pieces(), kProductsPerPiece), pairs_(best_kernels(dtype).pairs) {}

 private:
  double piece(std::int64_t /*index*/) const override {
    const float ones = pairs_ ? std::bit_cast<float>(0x3F803F80) : 1;
    return HWY_DYNAMIC_DISPATCH(multiply_add)(pairs_, ones, kProductsPerPiece);
  }

  bool pairs_;
};

class Read : public Pieces {
 public:
  Read() : Pieces(kReadPieces, kFloatsPerPiece), ones_(kReadPieces * kFloatsPerPiece, 1) {}

 private:
  double piece(std::int64_t index) const override {
    return HWY_DYNAMIC_DISPATCH(add_up)(&ones_[index * kFloatsPerPiece], kFloatsPerPiece);
  }

  std::vector<float> ones_;
};

bool add_ceilings() {
  const std::int64_t flops = 2 * product_pieces() * kProductsPerPiece;
  bench::add_benchmark(
      {"ceiling/f32", flops, 0, [] { return std::make_unique<MultiplyAdd>(DType::f32); }});
  bench::add_benchmark(
      {"ceiling/bf16", flops, 0, [] { return std::make_unique<MultiplyAdd>(DType::bf16); }});
  return bench::add_benchmark({"ceiling/read", 0,
                               kReadPieces * kFloatsPerPiece * size_of(DType::f32),
                               [] { return std::make_unique<Read>(); }});
}

const bool kRegistered = add_ceilings();

}  // namespace
}  // namespace flopgate::attention::detail
#endif
