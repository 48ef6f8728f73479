// llama.cpp's flash attention, called as llama.cpp calls it: queries in f32, and a mask in fp16.
#include <ggml-cpu.h>
#include <ggml.h>

#include <cstdlib>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <thread>
#include <vector>

#include "peer.hpp"

namespace flopgate::attention::peers {
namespace {

using reference::Buffer;

ggml_tensor* copy_of(ggml_context* context, const Buffer& buffer, std::int64_t batch,
                     std::int64_t heads, std::int64_t tokens) {
  const DType dtype = buffer.dtype();
  const ggml_type type = dtype == DType::f32    ? GGML_TYPE_F32
                         : dtype == DType::bf16 ? GGML_TYPE_BF16
                                                : GGML_TYPE_F16;
  ggml_tensor* const tensor = ggml_new_tensor_4d(
      context, type, buffer.size() / (batch * heads * tokens), tokens, heads, batch);
  std::memcpy(tensor->data, buffer.bytes().data(), buffer.bytes().size());
  return tensor;
}

/// ggml's output is floats, token by token.
void fetch(const ggml_tensor* result, reference::Sample& sample) {
  const Shape& shape = sample.shape;
  const auto* from = static_cast<const float*>(result->data);
  for (std::int64_t token = 0; token < shape.batch * shape.query_len; ++token) {
    for (std::int64_t head = 0; head < shape.heads; ++head, from += shape.value_dim) {
      const std::int64_t row =
          sample.query_row({token / shape.query_len}, head, token % shape.query_len);
      sample.out.set(row * shape.value_dim, std::span(from, shape.value_dim));
    }
  }
}

int thread_count() {
  const char* const setting = std::getenv("OMP_NUM_THREADS");
  return setting != nullptr ? std::stoi(setting)
                            : static_cast<int>(std::thread::hardware_concurrency());
}

}  // namespace

std::string ggml_description() {
  // Its vectors are chosen when it is built.
  const char* const vectors = ggml_cpu_has_avx512() != 0 ? " (AVX-512)"
                              : ggml_cpu_has_avx2() != 0 ? " (AVX2)"
                                                         : " (no AVX2)";
  return std::string("llama.cpp's ggml ") + ggml_version() + vectors;
}

Call ggml_attention(reference::Sample& sample) {
  const Shape& shape = sample.shape;
  const Buffer mask = additive_mask(sample, DType::fp16);
  constexpr std::size_t kOverhead = 16 << 20;
  const std::size_t bytes = sizeof(float) * (sample.q.size() + sample.out.size()) +
                            sample.k.bytes().size() + sample.v.bytes().size() +
                            mask.bytes().size() + kOverhead;
  const std::shared_ptr<ggml_context> context(ggml_init({.mem_size = bytes}), ggml_free);
  ggml_context* const in = context.get();
  ggml_tensor* const result = ggml_flash_attn_ext(
      in, copy_of(in, {DType::f32, sample.q.floats()}, shape.batch, shape.heads, shape.query_len),
      copy_of(in, sample.k, shape.batch, shape.kv_heads, shape.key_len),
      copy_of(in, sample.v, shape.batch, shape.kv_heads, shape.key_len),
      mask.size() == 0 ? nullptr : copy_of(in, mask, 1, 1, shape.query_len),
      static_cast<float>(sample.exact_scale()), 0, sample.modifiers.soft_cap.value_or(0));
  ggml_flash_attn_ext_set_prec(result, GGML_PREC_F32);
  if (!sample.modifiers.sinks.empty()) {
    ggml_flash_attn_ext_add_sinks(result,
                                  copy_of(in, {DType::f32, sample.modifiers.sinks}, 1, 1, 1));
  }
  ggml_cgraph* const graph = ggml_new_graph(in);
  ggml_build_forward_expand(graph, result);
  ggml_cplan plan = ggml_graph_plan(graph, thread_count(), nullptr);
  const auto run = [context, graph, plan,
                    work = std::vector<std::uint8_t>(plan.work_size)]() mutable {
    plan.work_data = work.data();
    if (ggml_graph_compute(graph, &plan) != GGML_STATUS_SUCCESS)
      throw std::runtime_error("ggml failed");
  };
  return {run, [context, result, &sample] { fetch(result, sample); }};
}

}  // namespace flopgate::attention::peers
