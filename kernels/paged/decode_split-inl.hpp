// Attention of a group's queries over one split: all scores, their softmax, then the values. Each
// key and value comes from memory once, for 4 x group FLOPs an element.
#if defined(FLOPGATE_DECODE_SPLIT_INL) == defined(HWY_TARGET_TOGGLE)  // Once per instruction set.
#ifdef FLOPGATE_DECODE_SPLIT_INL
#undef FLOPGATE_DECODE_SPLIT_INL
#else
#define FLOPGATE_DECODE_SPLIT_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "paged/decode_integers-inl.hpp"
#include "paged/decode_modifiers-inl.hpp"
#include "paged/decode_products-inl.hpp"
#include "paged/decode_softmax-inl.hpp"
#include "src/convert-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace flopgate::attention::detail::HWY_NAMESPACE {

/// Whether rows of this many channels can be read where they lie, by `load_pair`.
inline bool loads_in_place(DType dtype, std::int64_t channels) {
  return channels % kPairChannels == 0 && (dtype != DType::fp16 || kHasF16c);
}

/// Gives a step's rows: where they lie, or else as floats that zeros pad to whole pairs.
class StepRows {
 public:
  StepRows(DType dtype, std::int64_t channels, float* staged)
      : dtype_(dtype),
        channels_(channels),
        staged_(loads_in_place(dtype, channels) ? nullptr : staged) {}

  /// The dtype of the rows that it gives.
  DType dtype() const { return staged_ == nullptr ? dtype_ : DType::f32; }

  std::int64_t row_bytes() const { return round_up(channels_, kPairChannels) * size_of(dtype()); }

  const Row* of(const Row* rows) { return staged_ == nullptr ? rows : stage(rows); }

 private:
  HWY_NOINLINE const Row* stage(const Row* rows) {
    for (std::int64_t i = 0; i < kStepKeys; ++i) {
      float* const copy = staged_ + i * padded(channels_);
      widen(dtype_, rows[i], channels_, copy);
      std::fill(copy + channels_, copy + round_up(channels_, kPairChannels), 0.0F);
      copies_[i] = reinterpret_cast<Row>(copy);
    }
    return copies_.data();
  }

  DType dtype_;
  std::int64_t channels_;
  float* staged_;
  std::array<Row, kStepKeys> copies_{};
};

class SplitAttention {
 public:
  SplitAttention(const CheckedForward& call, const Split& split, const DecodeScratch& scratch,
                 const Partial* partials)
      : call_(call),
        shape_(call.operation.shape),
        split_(split),
        scratch_(scratch),
        partials_(partials),
        pass_(pass_heads(shape_)),
        rows_(round_up(shape_.heads / shape_.kv_heads, pass_)),
        steps_(split.steps()),
        walk_(call, split),
        ahead_(call, split) {
    for (int i = 0; i < kStepsAhead; ++i) ahead_.advance_prefetching(0);
  }

  void score() {
    StepRows source(call_.k.dtype, shape_.head_dim, scratch_.staged);
    const bool integers = uses_integers(source.dtype(), call_.q.dtype, pass_, shape_.head_dim);
    const auto product = integers ? integer_products(shape_.head_dim).score
                                  : products_for(source.dtype(), pass_, shape_.head_dim).score;
    for (std::int64_t head = 0; head < std::ssize(split_.heads); ++head) {
      load_queries(head, source.dtype());
      for (std::int64_t row = 0; integers && row < rows_; row += pass_) {
        round_queries(queries(head, row), shape_.head_dim);
      }
    }
    for (; walk_.in_keys(); walk_.advance()) {
      Prefetch prefetch = ahead_.advance_prefetching(rows_ / pass_ * source.row_bytes());
      const Row* const keys = source.of(walk_.rows());
      for (std::int64_t row = 0; row < rows_; row += pass_) {
        product(keys, shape_.head_dim, queries(walk_.head(), row), call_.operation.product_scale(),
                scores(walk_.head(), row, walk_.key()), prefetch);
      }
      apply_scales<false>();
    }
  }

  void find_weights() const {
    for (std::int64_t head = 0; head < std::ssize(split_.heads); ++head) {
      for (std::int64_t row = 0; row < rows_; row += pass_) {
        const auto at = [&](std::int64_t key) { return scores(head, row, key); };
        modify_scores({split_.heads[head], row, pass_}, steps_, {at(steps_.begin), at(steps_.end)});
        std::fill(at(steps_.begin), at(split_.keys.begin), kHiddenScore);
        std::fill(at(split_.keys.end), at(steps_.end), kHiddenScore);
        softmax({at(steps_.begin), at(steps_.end)}, pass_, partials_[head].max + row,
                partials_[head].sum + row);
      }
    }
  }

  void weigh() {
    StepRows source(call_.v.dtype, shape_.value_dim, scratch_.staged);
    const bool integers = uses_integers(source.dtype(), call_.q.dtype, pass_, shape_.value_dim);
    const auto product = integers ? integer_products(shape_.value_dim).weigh
                                  : products_for(source.dtype(), pass_, shape_.value_dim).weigh;
    const std::int64_t stride = padded(shape_.value_dim);
    const std::span partials(partials_, split_.heads.size());
    for (const Partial& partial : partials) std::fill_n(partial.values, rows_ * stride, 0.0F);
    for (; walk_.in_values(); walk_.advance()) {
      Prefetch prefetch = ahead_.advance_prefetching(rows_ / pass_ * source.row_bytes());
      const Row* const values = source.of(walk_.rows());
      apply_scales<true>();
      for (std::int64_t row = 0; row < rows_; row += pass_) {
        product(values, shape_.value_dim, scores(walk_.head(), row, walk_.key()),
                partials[walk_.head()].values + row * stride, prefetch);
      }
    }
    // A hidden value may be to blame.
    if (call_.operation.has_pair_terms() && !values_finite()) weigh_guarded(source, product);
    for (const Partial& partial : partials) {
      if (integers) interleave_fours(partial.values, rows_ * stride);
      if (source.dtype() == DType::bf16) interleave(partial.values, rows_ * stride);
    }
  }

 private:
  float* queries(std::int64_t head, std::int64_t row) const {
    return scratch_.queries + (head * rows_ + row) * padded(shape_.head_dim);
  }

  /// The scores or weights of the pass that starts at `row`, from `key` on.
  float* scores(std::int64_t head, std::int64_t row, std::int64_t key) const {
    return scratch_.scores + (head * rows_ + row) * DecodeScratch::kScoreKeys +
           (key - steps_.begin) * pass_;
  }

  bool values_finite() const {
    const Floats d;
    Vector marks = hn::Zero(d);
    for (const Partial& partial : std::span(partials_, split_.heads.size())) {
      for (std::int64_t at = 0; at < rows_ * padded(shape_.value_dim); at += kLanes) {
        marks =
            hn::Or(marks, hn::MulAdd(hn::Load(d, partial.values + at), hn::Zero(d), hn::Zero(d)));
      }
    }
    return hn::AllTrue(d, hn::Eq(marks, hn::Zero(d)));
  }

  /// Weighs the values again, to the bit, but a row at a time, with zeros for those that the row
  /// gives no weight.
  HWY_NOINLINE void weigh_guarded(StepRows& source, decltype(Products::weigh) product) const {
    const std::int64_t stride = padded(shape_.value_dim);
    float* const zeros = scratch_.guarded + kPassHeads * stride;
    std::fill(scratch_.guarded, zeros + stride, 0.0F);
    StepWalk walk(call_, split_);
    while (walk.in_keys()) walk.advance();
    for (; walk.in_values(); walk.advance()) {
      const Row* const values = source.of(walk.rows());
      for (std::int64_t row = 0; row < rows_; ++row) {
        const std::int64_t place = row % pass_;
        const float* const weights = scores(walk.head(), row - place, walk.key());
        std::array<Row, kStepKeys> seen;
        for (std::int64_t key = 0; key < kStepKeys; ++key) {
          seen[key] =
              weights[key * pass_ + place] == 0 ? reinterpret_cast<Row>(zeros) : values[key];
        }
        float* const sums = partials_[walk.head()].values + row * stride;
        std::copy_n(walk.key() == steps_.begin ? zeros : sums, stride,
                    scratch_.guarded + place * stride);
        Prefetch none{seen.front(), 0};
        product(seen.data(), shape_.value_dim, weights, scratch_.guarded, none);
        std::copy_n(scratch_.guarded + place * stride, stride, sums);
      }
    }
  }

  /// Multiplies the step's scores by the scales of int8 keys, or its weights by those of values.
  template <bool kWeights>
  HWY_INLINE void apply_scales() const {
    float spare[kStepKeys];
    const float* const scales = walk_.scales(spare);
    if (scales == nullptr) return;
    for (std::int64_t row = 0; row < rows_; row += pass_) {
      scale_step<kWeights>(scales, pass_, scores(walk_.head(), row, walk_.key()));
    }
  }

  /// Orders the queries' channels as `load_pair` orders those of keys of `key_dtype`.
  void load_queries(std::int64_t head, DType key_dtype) const {
    std::fill(queries(head, 0), queries(head, rows_), 0.0F);
    for (std::int64_t row = 0; row < split_.heads[head].group(); ++row) {
      const auto query = static_cast<Row>(split_.heads[head].row_in(call_.q, row));
      float* const floats = queries(head, row);
      if (key_dtype != DType::bf16) {
        widen(call_.operation.dtype, query, shape_.head_dim, floats);
        continue;
      }
      for (std::int64_t channel = 0; channel < shape_.head_dim; channel += kPairChannels) {
        Vector even, odd;
        load_pair<DType::bf16>(query, channel, even, odd);
        hn::Store(even, Floats(), floats + channel);
        hn::Store(odd, Floats(), floats + channel + kLanes);
      }
    }
  }

  /// Puts even and odd channels back in order.
  static void interleave(float* floats, std::int64_t count) {
    const Floats d;
    for (float* at = floats; at < floats + count; at += kPairChannels) {
      hn::StoreInterleaved2(hn::Load(d, at), hn::Load(d, at + kLanes), d, at);
    }
  }

  const CheckedForward& call_;
  const Shape& shape_;
  const Split& split_;
  const DecodeScratch& scratch_;
  const Partial* partials_;
  std::int64_t pass_;
  std::int64_t rows_;  ///< The group, in whole passes.
  KeyRange steps_;
  StepWalk walk_;
  StepWalk ahead_;
};

/// Writes a partial for each of the split's heads.
inline void attend_split(const CheckedForward& call, Split split, const DecodeScratch& scratch,
                         const Partial* partials) {
  // Steps that are hidden would add exact zeros.
  if (call.operation.modifiers.visible.data != nullptr)
    split.keys = keys_shown(split.heads, split.keys);
  if (split.keys.size() == 0) {
    for (const Partial& partial : std::span(partials, split.heads.size()))
      partial.clear(call.operation.shape);
    return;
  }
  SplitAttention attention(call, split, scratch, partials);
  attention.score();
  attention.find_weights();
  attention.weigh();
}

}  // namespace flopgate::attention::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
