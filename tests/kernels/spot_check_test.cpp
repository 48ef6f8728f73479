// The benchmarks' check of their own output, and their account of their work.
#include "reference/spot_check.hpp"

#include "bench/case.hpp"
#include "kernels/contract/checks.hpp"

namespace flopgate::attention::test {
namespace {

Sample with_scaled(Sample sample, Buffer Sample::*tensor, float factor) {
  std::vector<float> values = (sample.*tensor).floats();
  for (float& value : values) value *= factor;
  (sample.*tensor).set(0, values);
  return sample;
}

}  // namespace

TEST_CASE("a spot check passes right outputs and finds any that is off by a twentieth") {
  using bench::Variant;
  using reference::spot_check_backward;
  using reference::spot_check_forward;
  const Variant variant = GENERATE(Variant::plain, Variant::packed, Variant::softcap,
                                   Variant::sinks, Variant::alibi, Variant::bias, Variant::boolean);
  for (const DType dtype : dtypes()) {
    for (const Mask& mask : every_mask(40)) {
      const bench::Case one{bench::Pass::backward, dtype, mask, 1, 4, 2, 120, 16, variant};
      INFO(one.name());
      Sample right = run(*backends().back(), one.sample());
      CHECK(spot_check_forward(right) == kNone);
      CHECK(spot_check_backward(right) == kNone);
      CHECK_THAT(spot_check_forward(with_scaled(right, &Sample::out, 1.05F)), has("of out is off"));
      CHECK_THAT(spot_check_backward(with_scaled(right, &Sample::d_q, 1.05F)), has("of d_q"));
      CHECK_THAT(spot_check_backward(with_scaled(right, &Sample::d_k, 1.05F)), has("of d_k"));
      CHECK_THAT(spot_check_backward(with_scaled(right, &Sample::d_v, kNaN)), has("of d_v"));
      right.lse.back() += 0.05F;
      CHECK_THAT(spot_check_forward(right), has("of lse"));
    }
  }
}

TEST_CASE("a case states its name and its work") {
  const bench::Case window{bench::Pass::backward, DType::bf16, Mask::window(2), 2, 4, 1, 3, 8};
  CHECK(window.name() == "backward/bf16/window/b:2/h:4/kv:1/s:3/d:8/w:2");
  CHECK(window.flops() == 10 * 2 * 4 * 8 * (1 + 2 + 2));
  CHECK(window.bytes() == 4 * (24 + 6) * 8 * 2 + 24 * 4);

  const bench::Case decode{bench::Pass::decode, DType::f32, Mask::window(5), 1, 2, 1, 100, 8};
  CHECK(decode.name() == "decode/f32/window/b:1/h:2/kv:1/s:100/d:8/w:5/p:16");
  CHECK(decode.flops() == 4 * 2 * 8 * 5);
  CHECK(decode.bytes() == 2 * (2 + 5) * 8 * 4 + 2 * 4);
}

}  // namespace flopgate::attention::test
