// Small models, and short ways to count them.
#pragma once

#include <string>

#include "flops/claims/claim.hpp"
#include "flops/configs/model_file.hpp"
#include "support/catch.hpp"

namespace samples {

using namespace flopgate;

inline Model from_toml(const std::string& text) {
  return parse_model(text, "model.toml");
}

/// One layer of one head of size 1 and no MLP: forward, attention costs 4 for each pair.
inline Model one_head(const std::string& mask = "") {
  return from_toml(
      "hidden_size = 1\nvocab_size = 0\n[[layer]]\ncount = 1\nheads = 1\n"
      "mlp_width = 0\n" +
      mask);
}

inline Workload training(int seq) {
  return {.seq = Count(seq)};
}

inline Workload forward(int seq, Convention pairs = Convention::kExact) {
  return {.seq = Count(seq), .pass = Pass::kForward, .pairs = pairs};
}

/// The FLOPs of all parts with this name.
inline std::int64_t part(const ModelFlops& flops, const std::string& name) {
  std::int64_t sum = 0;
  for (const FlopsPart& one : flops.parts)
    sum += one.name == name ? std::stoll(one.flops.digits()) : 0;
  return sum;
}

inline ClaimFinding judged(const std::string& output, const Model& model, const Workload& workload,
                           double tolerance = 0.001) {
  const std::vector<ClaimFinding> findings =
      judge_claim(parse_claim(output), model, workload, tolerance);
  REQUIRE(findings.size() == 1);
  return findings[0];
}

inline Model llama2_7b() {
  return from_toml(R"(
    hidden_size = 4096
    vocab_size = 32000
    layer = [{count = 32, heads = 32, mlp_width = 11008, gated = true}])");
}

inline Model llama4_scout() {
  return from_toml(R"(
    hidden_size = 5120
    vocab_size = 202048
    heads = 40
    kv_heads = 8
    mlp_width = 8192
    gated = true
    layer = [{count = 36, experts = 16, active_experts = 1, shared_experts = 1, chunk = 8192},
             {count = 12, experts = 16, active_experts = 1, shared_experts = 1}])");
}

}  // namespace samples
