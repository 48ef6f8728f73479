// Flash attention for one block of rows.
//
// A block reads its queries and writes its output once, and each visible key and value once from
// beyond L2: 4 (dk + dv) bytes for 2 (dk + dv) kBlockRows FLOPs, or 96 FLOPs a byte. The scores
// exist only for one panel and one tile at a time.
//
// Tiles start at multiples of kTileKeys, and a masked key adds an exact zero, so the bits of a row
// do not depend on which rows it is computed with.
#if defined(FLOPGATE_ATTEND_INL) == defined(HWY_TARGET_TOGGLE)  // Once per instruction set.
#ifdef FLOPGATE_ATTEND_INL
#undef FLOPGATE_ATTEND_INL
#else
#define FLOPGATE_ATTEND_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <numbers>

#include "panel-inl.hpp"
#include "problem.hpp"
#include "product-inl.hpp"
#include "softmax-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace flopgate::attention::detail::HWY_NAMESPACE {

static_assert(kBlockRows % kPanelWidth == 0);

/// Up to kPanelWidth rows on their way through the keys.
struct Panel {
  Block rows;
  KeyRange seen_by_any;
  KeyRange seen_by_all;
  float* queries = nullptr;  ///< [head_dim][kPanelWidth], scaled
  float* output = nullptr;   ///< [value_dim][kPanelWidth], not yet normalised
  OnlineSoftmax softmax;
};

inline Panel start_panel(const Problem& problem, const Block& rows, float* scratch) {
  const Shape& shape = problem.shape;
  std::fill_n(scratch, kPanelWidth * (shape.head_dim + shape.value_dim), 0.0F);
  const float scale = problem.scale * std::numbers::log2e_v<float>;
  for (std::int64_t lane = 0; lane < rows.end - rows.begin; ++lane) {
    const float* const query = problem.row_in(problem.q, rows, rows.begin + lane);
    for (std::int64_t channel = 0; channel < shape.head_dim; ++channel) {
      scratch[channel * kPanelWidth + lane] = scale * query[channel];
    }
  }
  return {.rows = rows,
          .seen_by_any = problem.keys_of_any_row(rows),
          .seen_by_all = problem.keys_of_every_row(rows),
          .queries = scratch,
          .output = scratch + kPanelWidth * shape.head_dim};
}

/// Sets the score of each of `keys` to minus infinity in the rows that do not see it.
inline void mask_scores(const Problem& problem, const Block& rows, KeyRange keys, float* scores) {
  constexpr float kHidden = -std::numeric_limits<float>::infinity();
  for (std::int64_t lane = 0; lane < rows.end - rows.begin; ++lane) {
    const auto hide = [&](KeyRange hidden) {
      for (std::int64_t key = hidden.begin; key < hidden.end; ++key) {
        scores[(key - keys.begin) * kPanelWidth + lane] = kHidden;
      }
    };
    const KeyRange visible = problem.keys_of_row(rows.begin + lane);
    hide(intersect(keys, {keys.begin, visible.begin}));
    hide(intersect(keys, {visible.end, keys.end}));
  }
}

/// Folds the keys of `tile` that any of its rows sees into the panel.
inline void attend_tile(const Problem& problem, Panel& panel, KeyRange tile) {
  const KeyRange keys = intersect(tile, panel.seen_by_any);
  if (keys.size() == 0) return;
  const Block& rows = panel.rows;

  HWY_ALIGN float scores[kTileKeys * kPanelWidth];
  const Matrix k{.data = problem.k.at(rows.batch, rows.kv_head, keys.begin),
                 .rows = keys.size(),
                 .columns = problem.shape.head_dim,
                 .row_stride = problem.k.strides.token,
                 .column_stride = 1};
  multiply(k, panel.queries, Overwrite{scores});

  if (intersect(keys, panel.seen_by_all).size() < keys.size()) {
    mask_scores(problem, rows, keys, scores);
  }
  const Line factors = panel.softmax.absorb(scores, keys.size());

  const Matrix v_transposed{.data = problem.v.at(rows.batch, rows.kv_head, keys.begin),
                            .rows = problem.shape.value_dim,
                            .columns = keys.size(),
                            .row_stride = 1,
                            .column_stride = problem.v.strides.token};
  multiply(v_transposed, scores, RescaleAndAdd{panel.output, &factors});
}

inline void finish_panel(const Problem& problem, const Panel& panel) {
  const Block& rows = panel.rows;
  panel.softmax.normalise(panel.output, problem.shape.value_dim);
  for (std::int64_t lane = 0; lane < rows.end - rows.begin; ++lane) {
    float* const out = problem.row_in(problem.out, rows, rows.begin + lane);
    for (std::int64_t channel = 0; channel < problem.shape.value_dim; ++channel) {
      out[channel] = panel.output[channel * kPanelWidth + lane];
    }
  }
}

/// Writes the block's rows of the output.
inline void attend(const Problem& problem, const Block& block, float* scratch) {
  std::array<Panel, kBlockRows / kPanelWidth> panels;
  int count = 0;
  for (std::int64_t row = block.begin; row < block.end; row += kPanelWidth) {
    const Block rows{block.batch, block.kv_head, row, std::min(row + kPanelWidth, block.end)};
    panels[count++] = start_panel(problem, rows, scratch);
    scratch += kPanelWidth * (problem.shape.head_dim + problem.shape.value_dim);
  }
  const KeyRange keys = problem.keys_of_any_row(block);
  for (std::int64_t key = keys.begin - keys.begin % kTileKeys; key < keys.end; key += kTileKeys) {
    for (int i = 0; i < count; ++i) attend_tile(problem, panels[i], {key, key + kTileKeys});
  }
  for (int i = 0; i < count; ++i) finish_panel(problem, panels[i]);
}

}  // namespace flopgate::attention::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
