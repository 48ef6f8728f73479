#include "flopgate/page_store.hpp"

namespace flopgate::attention {

void PageStore::copy(std::int32_t from, std::int32_t to) {
  restore(*save({&from, 1}), {&to, 1});
}

}  // namespace flopgate::attention
