// The product that sets the bar on processors for which MKL and oneDNN are not tuned.
#include <cblas.h>

#include <vector>

#include "peer.hpp"

namespace flopgate::attention::peers {

Call openblas_gemm(std::int64_t size) {
  const auto random = [&](std::uint32_t seed) {
    return reference::Buffer::random(DType::f32, size * size, seed).floats();
  };
  return {[n = static_cast<int>(size), a = random(0), b = random(1), c = random(2)]() mutable {
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a.data(), n, b.data(), n, 0,
                c.data(), n);
  }};
}

}  // namespace flopgate::attention::peers
