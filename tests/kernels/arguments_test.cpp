#include <limits>

#include "kernels/contract/checks.hpp"
#include "kernels/refusal_of.hpp"

namespace flopgate::attention::test {
namespace {

struct ValidCall {
  Sample sample = make_sample(DType::f32, {2, 4, 2, 3, 5, 8, 6}, Mask::causal(), 1);
  ForwardArgs args = sample.forward_args();

  std::string refusal() const {
    return refusal_of([&] { forward(args); }, sample.out);
  }
};

struct ValidBackward {
  Sample sample = make_sample(DType::bf16, {2, 4, 2, 3, 5, 8, 6}, Mask::causal(), 1);
  BackwardArgs args = sample.backward_args();

  std::string refusal() const {
    return refusal_of([&] { backward(args); }, sample.d_q);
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

TEST_CASE_METHOD(ValidCall, "a bad modifier is named") {
  const std::vector<float> three(3);
  const std::vector<std::uint8_t> entries(47);
  const Buffer halves(DType::fp16, 120);
  const auto with = [&](const Modifiers& modifiers) {
    args.modifiers = modifiers;
    return refusal();
  };
  for (const float cap : {0.0F, -1.0F, kNaN, std::numeric_limits<float>::infinity()}) {
    CHECK_THAT(with({.soft_cap = cap}), has("soft_cap must be positive and finite"));
  }
  CHECK_THAT(with({.soft_cap = 1e-44F}), has("soft_cap is too small"));
  CHECK_THAT(with({.sinks = three}), has("sinks [1][4][1][1] needs 4 elements"));
  CHECK_THAT(with({.sinks = args.lse.first(4)}), has("lse overlaps sinks"));
  CHECK_THAT(with({.alibi_slopes = three}), has("alibi_slopes [1][4][1][1] needs 4 elements"));
  CHECK_THAT(with({.bias = input(three)}), has("bias [2][4][3][5] needs 120 elements"));
  CHECK_THAT(with({.bias = halves.input()}), has("bias is fp16, but q is f32"));
  CHECK_THAT(with({.visible = {.entries = entries, .block_queries = 2, .block_keys = 2}}),
             has("visible [2][4][2][3] needs 48 elements, but its view has 47"));
  CHECK_THAT(with({.visible = {.entries = entries, .block_keys = 0}}), has("block_keys is 0"));
}

TEST_CASE_METHOD(ValidBackward, "a modifier's gradient needs the modifier, and cannot broadcast") {
  std::vector<float> d_sinks(4);
  args.d_sinks = d_sinks;
  CHECK_THAT(refusal(), has("d_sinks needs sinks"));
  args.d_sinks = {};
  const std::vector<float> bias(120);
  Buffer d_bias(DType::f32, 120), halves(DType::bf16, 120);
  args.d_bias = d_bias.output(Strides{0, 15, 5});
  CHECK_THAT(refusal(), has("d_bias needs a bias"));
  args.modifiers.bias = input(bias);
  CHECK_THAT(refusal(), has("the strides of d_bias overlap its rows"));
  args.d_bias = halves.output();
  CHECK_THAT(refusal(), has("d_bias is bf16, but must be f32"));
}

TEST_CASE_METHOD(ValidCall, "KV heads must divide the heads") {
  args.shape.kv_heads = 3;
  CHECK_THAT(refusal(), has("heads (4) must be a multiple of kv_heads (3)"));
  args.shape.kv_heads = 0;
  CHECK_THAT(refusal(), has("kv_heads is 0, but must be at least 1"));
}

TEST_CASE_METHOD(ValidCall, "a dense view must have the size of its shape") {
  args.lse = args.lse.first(23);
  CHECK_THAT(refusal(), has("lse [2][4][3][1] needs 24 elements, but its view has 23"));
  args.out.size -= 1;
  CHECK_THAT(refusal(), has("out [2][4][3][6] needs 144 elements, but its view has 143"));
  args.v.size += 1;
  CHECK_THAT(refusal(), has("v [2][2][5][6] needs 120 elements, but its view has 121"));
  args.k.size -= 1;
  CHECK_THAT(refusal(), has("k [2][2][5][8] needs 160 elements, but its view has 159"));
  args.q = {};
  CHECK_THAT(refusal(), has("q [2][4][3][8] needs 192 elements, but its view has 0"));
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
  args.shape = {1 << 16, 1 << 16, 1, 1 << 16, 1, 1 << 16, 1};
  args.q.size = 0;
  CHECK_THAT(refusal(), has("too large to address"));
}

TEST_CASE_METHOD(ValidCall, "the output may overlap neither itself nor an input") {
  args.v.data = &sample.out.bytes()[96];
  CHECK_THAT(refusal(), has("out overlaps v"));
  args.out.strides = Strides{72, 17, 6};
  CHECK_THAT(refusal(), has("the strides of out overlap its rows"));
}

TEST_CASE_METHOD(ValidCall, "a view must point at elements of the call's dtype") {
  args.k.dtype = DType::fp16;
  CHECK_THAT(refusal(), has("k is fp16, but q is f32"));
  args.q.data = nullptr;
  CHECK_THAT(refusal(), has("q is null"));
  args.q.data = &sample.q.bytes()[1];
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

TEST_CASE_METHOD(ValidBackward, "each tensor of the backward pass is checked") {
  args.d_v.size -= 1;
  CHECK_THAT(refusal(), has("d_v [2][2][5][6] needs 120 elements, but its view has 119"));
  args.d_k.data = sample.k.bytes().data();
  CHECK_THAT(refusal(), has("d_k overlaps k"));
  args.d_k.data = sample.d_q.bytes().data();
  CHECK_THAT(refusal(), has("d_k overlaps d_q"));
  args.lse = {};
  CHECK_THAT(refusal(), has("lse [2][4][3][1] needs 24 elements, but its view has 0"));
  args.d_out.dtype = DType::f32;
  CHECK_THAT(refusal(), has("d_out is f32, but q is bf16"));
}

TEST_CASE("gradients may be slices of one buffer, as long as no element is in two") {
  // [token][q, k, v][head][channel]
  Sample sample = make_sample(DType::f32, {1, 2, 2, 3, 3, 4, 4}, Mask::causal(), 2);
  forward(sample.forward_args());
  backward(sample.backward_args());
  std::vector<float> together(3 * 24);
  const auto slice = [&](std::size_t offset) {
    return output(std::span(together).subspan(offset), Strides{.head = 4, .token = 24});
  };
  BackwardArgs args = sample.backward_args();
  args.d_q = slice(0);
  args.d_k = slice(8);
  args.d_v = slice(16);
  backward(args);
  CHECK(together[24 + 8 + 4] == sample.d_k.get((3 + 1) * 4));
  args.d_v = slice(15);
  CHECK_THROWS_WITH(backward(args), has("d_v overlaps d_k"));
}

TEST_CASE("an empty batch or sequence is no error") {
  for (const Shape& shape : {Shape{0, 2, 1, 3, 3, 4, 4}, Shape{1, 2, 1, 0, 0, 4, 4}}) {
    Sample sample = make_sample(DType::f32, shape, Mask::causal(), 1);
    CHECK_NOTHROW(forward(sample.forward_args()));
    CHECK_NOTHROW(backward(sample.backward_args()));
  }
}

}  // namespace flopgate::attention::test
