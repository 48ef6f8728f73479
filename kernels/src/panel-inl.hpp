// The layout that all vector code shares. A panel holds a few query rows, one per lane, as lines
// of kPanelWidth floats: a line per channel of Q or of the output, or a line per key of the scores.
// Lanes never mix, so the softmax needs no reduction across a vector.
#if defined(FLOPGATE_PANEL_INL) == defined(HWY_TARGET_TOGGLE)  // Once per instruction set.
#ifdef FLOPGATE_PANEL_INL
#undef FLOPGATE_PANEL_INL
#else
#define FLOPGATE_PANEL_INL
#endif

#include <hwy/highway.h>

#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace flopgate::attention::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, 16>;
using Vector = hn::Vec<Floats>;

inline constexpr std::int64_t kLanes = hn::MaxLanes(Floats());
inline constexpr std::int64_t kPanelVectors = 3;
inline constexpr std::int64_t kPanelWidth = kPanelVectors * kLanes;

/// One float for each row of a panel.
struct alignas(kLanes * sizeof(float)) Line {
  float lanes[kPanelWidth];
};

}  // namespace flopgate::attention::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
