#include "counted_library.hpp"

void row_in_library(const Product& p, std::size_t row) {
  add_row(p, row);
}
