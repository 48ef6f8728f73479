// The weight matrices of a model. Its parameters and the FLOPs of its weights both follow from
// them.
#pragma once

#include "flops/exact.hpp"
#include "flops/models/model.hpp"

namespace flopgate {

struct Matrix {
  std::string_view name;  ///< Of its row in the table of counts.
  std::string kind;
  Integer inputs;
  Integer outputs;
  Size stored = 1;
  Size active = 1;  ///< Of those stored, how many a token meets.

  Integer size() const { return inputs * outputs; }
};

using Matrices = std::vector<Matrix>;

Matrices matrices_of(const Layer& layer, const Model& model);

/// Those outside the layers that every token meets.
Matrices outer_matrices(const Model& model);

/// Those of the output head. A tied one is active, but not stored.
Matrices head_matrices(const Model& model);

/// "delta net, 32 heads of 128 x 128".
std::string describe(const Recurrent& mixer);

/// The channels of the mixer's convolution.
Integer channels_of(const Recurrent& mixer);

}  // namespace flopgate
