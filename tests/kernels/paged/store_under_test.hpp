// The store that store_test.cpp, cache_test.cpp and cache_model_test.cpp run against. A test
// program links those with one definition of these functions.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "flopgate/page_store.hpp"

namespace flopgate::attention::test {

/// The dtypes that the store takes. The tests' channel counts are multiples of 8.
std::vector<DType> store_dtypes();

std::unique_ptr<PageStore> make_store(const StoreLayout& layout);

/// A copy of `bytes` in the store's kind of memory.
std::shared_ptr<const void> to_store_memory(std::span<const std::byte> bytes);

/// Fills `bytes` from the store's kind of memory, once all earlier work is done.
void from_store_memory(const void* source, std::span<std::byte> bytes);

}  // namespace flopgate::attention::test
