// Products of a lower-triangular matrix and a square one, for each instruction set.
#pragma once

#include <cstddef>

struct Product {
  std::size_t n;
  const double* a;
  const double* b;
  double* c;
  std::size_t past_diagonal;  ///< Columns of zeros that are multiplied all the same.
};

/// Adds one row of the product to `c`, in 2 n (row + 1) FLOPs.
[[gnu::always_inline]] inline void add_row(const Product& p, std::size_t row) {
  for (std::size_t k = 0; k < p.n && k <= row + p.past_diagonal; ++k) {
    const double factor = p.a[row * p.n + k];
    for (std::size_t j = 0; j < p.n; ++j) p.c[row * p.n + j] += factor * p.b[k * p.n + j];
  }
}

void row_in_library(const Product& p, std::size_t row);
