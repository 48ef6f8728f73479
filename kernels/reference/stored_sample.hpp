// A paged sample whose keys and values lie in a page store.
#pragma once

#include <memory>

#include "flopgate/page_store.hpp"
#include "reference/paged_sample.hpp"

namespace flopgate::attention::reference {

struct StoredSample {
  /// Writes the pages of `given` to a new store. Unless that holds them as they are, the sample's
  /// `k` and `v` become floats of what it does hold.
  StoredSample(PagedSample given, bool quantized, bool latent);

  /// The sample's arguments, with the store's pool.
  PagedArgs args();

  PagedSample sample;
  std::unique_ptr<PageStore> store;
};

}  // namespace flopgate::attention::reference
