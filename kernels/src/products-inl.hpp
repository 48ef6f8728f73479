// The two ways to multiply, behind one interface. Operands are 32-bit words, kept in arrays of
// floats. A word holds `kDepth` elements that are neighbours in the sum: one float, or two bf16.
//
// A panel holds a few query rows, one per lane, as lines of `kWidth` words: a line per channel of Q
// or of the output, or a line per key of the scores. Lanes never mix, so the softmax needs no
// reduction across a vector, and a row's bits do not depend on its neighbours.
#if defined(FLOPGATE_PRODUCTS_INL) == defined(HWY_TARGET_TOGGLE)  // Once per instruction set.
#ifdef FLOPGATE_PRODUCTS_INL
#undef FLOPGATE_PRODUCTS_INL
#else
#define FLOPGATE_PRODUCTS_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "convert-inl.hpp"
#include "problem.hpp"
#include "vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace flopgate::attention::detail::HWY_NAMESPACE {

/// The micro-kernel keeps kHeight lines of sums in registers.
template <std::int64_t kLineWidth, std::int64_t kMicroHeight>
struct Geometry {
  static constexpr std::int64_t kWidth = kLineWidth;
  static constexpr std::int64_t kHeight = kMicroHeight;
  static constexpr std::int64_t kVectors = kWidth / kLanes;

  static_assert(kVectors % 2 == 0 && kWidestPanel % kWidth == 0);
  static_assert(kHeight % 2 == 0 && kTileKeys % kHeight == 0);

  /// One float for each row of a panel.
  struct alignas(kLanes * sizeof(float)) Line {
    float lanes[kWidth];
  };
};

/// AVX-512 has room for 16 sums, which hide the latency of its bf16 product; the rest have 12.
using WideGeometry = Geometry<32, 8>;
using NativeGeometry = std::conditional_t<kLanes == 16, WideGeometry, Geometry<2 * kLanes, 6>>;

/// Every dtype, widened to floats.
template <typename Base>
struct FloatProducts : Base {
  static constexpr std::int64_t kDepth = 1;
  static constexpr int kExpDegree = 5;

  static HWY_INLINE Vector dot(Vector a, Vector b, Vector sum) { return hn::MulAdd(a, b, sum); }

  /// `words` with zeros for the elements whose counterpart in `factors` is zero.
  static HWY_INLINE Vector unless_zero(Vector words, Vector factors) {
    return hn::IfThenZeroElse(hn::Eq(factors, hn::Zero(Floats())), words);
  }

  /// The words that hold these elements.
  static HWY_INLINE Vector pack(const float* elements, std::int64_t /*apart*/) {
    return hn::Load(Floats(), elements);
  }

  /// Makes words of a row's neighbouring channels.
  static void words_along(DType dtype, const void* row, std::int64_t channels, float* words) {
    widen(dtype, row, channels, words);
  }

  /// Makes a word for each channel of kDepth rows. A null row is zeros.
  static void words_across(DType dtype, const void* const* rows, std::int64_t channels,
                           float* words) {
    if (rows[0] == nullptr) {
      std::fill_n(words, channels, 0.0F);
    } else {
      widen(dtype, rows[0], channels, words);
    }
  }
};

/// bf16 alone, the first element of a word in its low half. Weights are rounded to bf16 too, which
/// hides the error of a shorter polynomial.
template <typename Base, typename Dot>
struct PairProducts : Base, Dot {
  static constexpr std::int64_t kDepth = 2;
  static constexpr int kExpDegree = 3;

  static HWY_INLINE Vector unless_zero(Vector words, Vector factors) {
    const hn::RebindToUnsigned<Floats> du;
    const auto half = [&](std::uint32_t bits) HWY_ATTR {
      const auto size = hn::And(hn::BitCast(du, factors), hn::Set(du, bits & 0x7FFF7FFF));
      return hn::IfThenZeroElse(hn::Eq(size, hn::Zero(du)), hn::Set(du, bits));
    };
    return hn::And(words, hn::BitCast(Floats(), hn::Or(half(0xFFFF), half(0xFFFF0000))));
  }

  static HWY_INLINE Vector pack(const float* elements, std::int64_t apart) {
    const hn::RebindToUnsigned<Floats> du;
    const auto half_place = hn::Set(du, 0x8000);
    const auto low = hn::Add(hn::BitCast(du, hn::Load(Floats(), elements)), half_place);
    const auto high = hn::Add(hn::BitCast(du, hn::Load(Floats(), elements + apart)), half_place);
    return hn::BitCast(Floats(), hn::OrAnd(hn::ShiftRight<16>(low), high, hn::Set(du, 0xFFFF0000)));
  }

  static void words_along(DType /*dtype*/, const void* row, std::int64_t channels, float* words) {
    words[(channels - 1) / 2] = 0;
    std::memcpy(words, row, channels * sizeof(BFloat16));
  }

  static void words_across(DType /*dtype*/, const void* const* rows, std::int64_t channels,
                           float* HWY_RESTRICT words) {
    const auto* const low = static_cast<const BFloat16*>(rows[0]);
    const auto* const high = static_cast<const BFloat16*>(rows[1]);
    for (std::int64_t c = 0; c < channels; ++c) {
      const std::uint32_t first = low == nullptr ? 0 : low[c].bits;
      const std::uint32_t second = high == nullptr ? 0 : high[c].bits;
      words[c] = std::bit_cast<float>(first | second << 16);
    }
  }
};

#if HWY_TARGET == HWY_AVX3
struct NativePairDot {
  // As assembly, because the intrinsic would need a copy of every caller for one more target.
  static HWY_INLINE Vector dot(Vector a, Vector b, Vector sum) {
    __m512 raw = sum.raw;
    asm("vdpbf16ps %2, %1, %0" : "+v"(raw) : "v"(a.raw), "v"(b.raw));
    return Vector{raw};
  }
};
#endif

}  // namespace flopgate::attention::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
