// The modifiers of one pass's scores, which are [key][heads] for whole steps of keys.
#if defined(FLOPGATE_DECODE_MODIFIERS_INL) == \
    defined(HWY_TARGET_TOGGLE)  // Once per instruction set.
#ifdef FLOPGATE_DECODE_MODIFIERS_INL
#undef FLOPGATE_DECODE_MODIFIERS_INL
#else
#define FLOPGATE_DECODE_MODIFIERS_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstdint>
#include <span>

#include "paged/split.hpp"
#include "src/row_terms-inl.hpp"
#include "src/tanh-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace flopgate::attention::detail::HWY_NAMESPACE {

/// The rows of a pass. The last pass of a group may have more than the group has left.
struct PassRows {
  const Head& head;
  std::int64_t first;
  std::int64_t count;
};

inline void add_alibi(const PassRows& rows, std::int64_t first_key, std::span<float> scores) {
  HWY_ALIGN float slopes[kLanes];
  HWY_ALIGN float keys[kLanes];
  for (std::int64_t lane = 0; lane < kLanes; ++lane) {
    const std::int64_t key = lane / rows.count;
    const std::int64_t head = rows.head.head_of(rows.first + lane % rows.count);
    slopes[lane] = rows.head.operation->modifiers.alibi_slopes[head];
    keys[lane] = static_cast<float>(key);
  }
  const Floats d;
  std::int64_t back = rows.head.position_of(0) - first_key;
  for (std::size_t at = 0; at < scores.size(); at += kLanes, back -= kLanes / rows.count) {
    const Vector distance = hn::Sub(hn::Set(d, static_cast<float>(back)), hn::Load(d, keys));
    hn::Store(hn::NegMulAdd(hn::Load(d, slopes), distance, hn::Load(d, &scores[at])), d,
              &scores[at]);
  }
}

/// A hidden score is minus infinity even if it was NaN.
inline void add_pair_terms(const PassRows& rows, KeyRange keys, float* scores) {
  const bool holes = rows.head.operation->modifiers.visible.data != nullptr;
  HWY_ALIGN float terms[kSplitKeys];
  for (std::int64_t i = 0; i < std::min(rows.count, rows.head.group() - rows.first); ++i) {
    load_terms(rows.head, rows.first + i, keys, holes, terms);
    for (std::int64_t key = 0; key < keys.size(); ++key) {
      float& score = scores[key * rows.count + i];
      score = terms[key] == kHiddenScore ? kHiddenScore : score + terms[key];
    }
  }
}

inline void modify_scores(const PassRows& rows, KeyRange steps, std::span<float> scores) {
  const Operation& operation = *rows.head.operation;
  const CheckedModifiers& modifiers = operation.modifiers;
  if (modifiers.soft_cap != 0)
    soft_cap(scores.data(), std::ssize(scores), modifiers.soft_cap, nullptr);
  if (modifiers.alibi_slopes != nullptr) add_alibi(rows, steps.begin, scores);
  if (operation.has_pair_terms()) add_pair_terms(rows, steps, scores.data());
}

}  // namespace flopgate::attention::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
