#include <cstring>

#include "store_under_test.hpp"

namespace flopgate::attention::test {

std::vector<DType> store_dtypes() {
  return {DType::f32, DType::bf16, DType::fp16};
}

std::unique_ptr<PageStore> make_store(const StoreLayout& layout) {
  return make_page_store(layout);
}

std::shared_ptr<const void> to_store_memory(std::span<const std::byte> bytes) {
  const auto copy = std::make_shared<std::vector<std::byte>>(bytes.begin(), bytes.end());
  return {copy, copy->data()};
}

void from_store_memory(const void* source, std::span<std::byte> bytes) {
  std::memcpy(bytes.data(), source, bytes.size());
}

}  // namespace flopgate::attention::test
