// What the contract's tests need from a test program.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "flopgate/attention.hpp"
#include "flopgate/paged.hpp"

namespace flopgate::attention::test {

/// One implementation. Every view lies in host memory. Outputs may have gaps, which must keep
/// their bytes.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::string name() const = 0;
  virtual void forward(const ForwardArgs& args) const = 0;
  virtual void backward(const BackwardArgs& args) const = 0;
  virtual void forward_paged(const PagedArgs& args) const = 0;
};

/// What all backends of the program support.
struct Abilities {
  std::vector<DType> dtypes;
  /// Unless empty, head_dim and value_dim are equal, and one of these.
  std::vector<std::int64_t> dims;
  /// Strides are multiples of this many elements.
  std::int64_t stride_multiple = 1;
  /// Whether the `threads` field does anything.
  bool threads = false;
  /// The most queries or keys that are computed together. Lengths go up to 5.5 times this.
  std::int64_t tile = 0;
  /// Sizes of page to try.
  std::vector<std::int64_t> page_tokens = {16, 1, 48, 256};
};

const Abilities& abilities();

/// Empty if this machine can run none; the tests then say that they are skipped.
const std::vector<std::unique_ptr<Backend>>& backends();

}  // namespace flopgate::attention::test
