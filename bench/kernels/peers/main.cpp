// Usage: attention_peers onednn|ggml SECONDS
//
// Prints the library's version. Then, for each case named on standard input, it prints the seconds
// of one call, or "-" if the library has no such call. Wrong output is an error.
#include <algorithm>
#include <chrono>
#include <iostream>
#include <limits>
#include <stdexcept>

#include "bench/case.hpp"
#include "peer.hpp"
#include "reference/reference.hpp"
#include "reference/spot_check.hpp"

namespace flopgate::attention::peers {
namespace {

constexpr std::int64_t kGemmSize = 2048;

// ggml sums fp16 values in fp16.
constexpr double kSlack = 32;

std::string seconds_of(const Call& call, double least) {
  if (!call.run) return "-";
  const auto once = [&] {
    const auto start = std::chrono::steady_clock::now();
    call.run();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  // The first call warms up, unless it is long enough to need none.
  const double first = once();
  int calls = first > 10 * least ? 1 : 0;
  double total = calls * first;
  for (; total < least; ++calls) total += once();
  return std::to_string(total / calls * 1e9) + "e-9";
}

std::string answer(bool onednn, const std::string& name, double least) {
  if (name.starts_with("gemm/")) {
    const DType dtype = name == "gemm/bf16" ? DType::bf16 : DType::f32;
    if (onednn) return seconds_of(onednn_gemm(dtype, kGemmSize), least);
    // ggml can leave large products to a BLAS.
    return seconds_of(dtype == DType::f32 ? openblas_gemm(kGemmSize) : Call{}, least);
  }
  const std::vector<bench::Case> cases = bench::all_cases();
  const auto found = std::ranges::find(cases, name, &bench::Case::name);
  if (found == cases.end()) throw std::invalid_argument("there is no case " + name);
  using bench::Variant;
  const bool modified = found->variant == Variant::softcap || found->variant == Variant::sinks;
  const bool offered = found->variant == Variant::plain || (modified && !onednn);
  if (found->pass == bench::Pass::backward || !offered) return "-";

  reference::Sample sample = found->sample();
  sample.lse.clear();
  const Call call = onednn ? onednn_attention(sample) : ggml_attention(sample);
  std::string seconds = seconds_of(call, least);
  if (!call.run) return seconds;
  call.fetch();
  const std::string fault =
      reference::spot_check_forward(sample, sample.dtype() == DType::bf16 ? 2 : kSlack);
  if (!fault.empty()) throw std::runtime_error(name + ": " + fault);
  return seconds;
}

}  // namespace

reference::Buffer additive_mask(const reference::Sample& sample, DType dtype) {
  const Shape& shape = sample.shape;
  std::vector<float> terms;
  for (std::int64_t query = 0; query < shape.query_len; ++query) {
    for (std::int64_t key = 0; key < shape.key_len; ++key) {
      const bool seen = reference::sees(sample.mask, shape, query, key);
      terms.push_back(seen ? 0 : -std::numeric_limits<float>::infinity());
    }
  }
  return std::ranges::min(terms) == 0 ? reference::Buffer() : reference::Buffer(dtype, terms);
}

}  // namespace flopgate::attention::peers

int main(int argc, char** argv) try {
  namespace peers = flopgate::attention::peers;
  const std::string library = argc == 3 ? argv[1] : "";
  if (library != "onednn" && library != "ggml") {
    throw std::invalid_argument("give onednn or ggml, then the least seconds for each case");
  }
  const bool onednn = library == "onednn";
  std::cout << (onednn ? peers::onednn_version() : peers::ggml_description()) << std::endl;
  for (std::string name; std::getline(std::cin, name);) {
    std::cout << peers::answer(onednn, name, std::stod(argv[2])) << std::endl;
  }
} catch (const std::exception& error) {
  std::cerr << "attention_peers: " << error.what() << '\n';
  return 1;
}
