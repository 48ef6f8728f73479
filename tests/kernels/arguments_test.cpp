#include <cmath>
#include <limits>
#include <stdexcept>

#include "helpers.hpp"

namespace flopgate::attention::test {
namespace {

struct ValidCall {
  Sample sample = random_sample({2, 4, 2, 3, 5, 8, 6}, Mask::causal(), 1);
  ForwardArgs args = sample.args();

  /// Why the call is refused, which must leave the output as it was.
  std::string refusal() const {
    try {
      forward(args);
    } catch (const std::invalid_argument& error) {
      CHECK(std::ranges::all_of(sample.out, [](float value) { return std::isnan(value); }));
      return error.what();
    }
    return "accepted";
  }
};

}  // namespace

TEST_CASE_METHOD(ValidCall, "a bad extent is named") {
  using Field = std::pair<std::string, std::int64_t Shape::*>;
  const Field field =
      GENERATE(Field{"batch", &Shape::batch}, Field{"heads", &Shape::heads},
               Field{"kv_heads", &Shape::kv_heads}, Field{"query_len", &Shape::query_len},
               Field{"key_len", &Shape::key_len}, Field{"head_dim", &Shape::head_dim},
               Field{"value_dim", &Shape::value_dim});
  args.shape.*field.second = -1;
  CHECK_THAT(refusal(), has("attention: " + field.first + " is -1, but must be at least"));
  args.shape.*field.second = std::int64_t{1} << 31;
  CHECK_THAT(refusal(), has(field.first + " is 2147483648, but must be at most 2147483647"));
}

TEST_CASE_METHOD(ValidCall, "KV heads must divide the heads") {
  args.shape.kv_heads = 3;
  CHECK_THAT(refusal(), has("heads (4) must be a multiple of kv_heads (3)"));
  args.shape.kv_heads = 0;
  CHECK_THAT(refusal(), has("kv_heads is 0, but must be at least 1"));
}

TEST_CASE_METHOD(ValidCall, "a dense view must have the size of its shape") {
  args.v.size += 1;
  CHECK_THAT(refusal(), has("v [2][2][5][6] needs 120 elements, but its view has 121"));
  args.k.size -= 1;
  CHECK_THAT(refusal(), has("k [2][2][5][8] needs 160 elements, but its view has 159"));
  args.q = {};
  CHECK_THAT(refusal(), has("q [2][4][3][8] needs 192 elements, but its view has 0"));
  args.out.size -= 1;
  CHECK_THAT(refusal(), has("out [2][4][3][6] needs 144 elements, but its view has 143"));
}

TEST_CASE_METHOD(ValidCall, "strides must stay within the view") {
  args.k.strides = Strides{81, 40, 8};
  CHECK_THAT(refusal(), has("needs 161 elements, but its view has 160"));
  args.k.strides = Strides{80, 40, -8};
  CHECK_THAT(refusal(), has("a stride of k is -8"));
  args.k.strides = Strides{80, 40, std::int64_t{1} << 62};
  CHECK_THAT(refusal(), has("k [2][2][5][8] is too large to address"));
  args.k.strides = Strides{0, 40, 8};
  CHECK(refusal() == "accepted");
}

TEST_CASE_METHOD(ValidCall, "a shape whose size wraps around is refused") {
  args.shape = {1 << 16, 1 << 16, 1, 1 << 16, 1, 1, 1 << 16};
  args.out.size = 0;
  CHECK_THAT(refusal(), has("too large to address"));
}

TEST_CASE_METHOD(ValidCall, "the output may overlap neither itself nor an input") {
  args.v.data = &sample.out[24];
  CHECK_THAT(refusal(), has("out overlaps v"));
  args.out.strides = Strides{72, 17, 6};
  CHECK_THAT(refusal(), has("the strides of out overlap its rows"));
}

TEST_CASE_METHOD(ValidCall, "a view must point at floats") {
  args.q.data = nullptr;
  CHECK_THAT(refusal(), has("q is null"));
  args.q.data = std::as_bytes(std::span(sample.q)).data() + 1;
  CHECK_THAT(refusal(), has("q is not aligned"));
  args.q.dtype = static_cast<DType>(99);
  CHECK_THAT(refusal(), has("q has an unknown dtype"));
}

TEST_CASE_METHOD(ValidCall, "a bad mask is refused") {
  args.mask = Mask::window(0);
  CHECK_THAT(refusal(), has("the mask's size is 0, but must be at least 1"));
  args.mask = Mask::chunked(-4);
  CHECK_THAT(refusal(), has("the mask's size is -4"));
  args.mask = {MaskKind::causal, 16};
  CHECK_THAT(refusal(), has("only window and chunked masks have a size"));
  args.mask = {static_cast<MaskKind>(99)};
  CHECK_THAT(refusal(), has("the mask's kind is unknown"));
}

TEST_CASE_METHOD(ValidCall, "a bad scale or thread count is refused") {
  args.scale = std::numeric_limits<float>::infinity();
  CHECK_THAT(refusal(), has("scale must be finite"));
  args.threads = -1;
  CHECK_THAT(refusal(), has("threads is -1"));
}

TEST_CASE("an empty batch or sequence is no error") {
  CHECK_NOTHROW(run(random_sample({0, 2, 1, 3, 3, 4, 4}, Mask::causal(), 1)));
  CHECK_NOTHROW(run(random_sample({1, 2, 1, 0, 3, 4, 4}, Mask::causal(), 1)));
}

}  // namespace flopgate::attention::test
