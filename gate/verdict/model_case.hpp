// A model at one length: what is checked, and what is stored of it.
#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>

#include "config/model_entry.hpp"
#include "flops/model_flops.hpp"

namespace flopgate {

struct ModelCase {
  std::string model;
  std::string seq;  ///< In decimal digits.

  /// "llama/seq:8192", and with a component "llama/seq:8192/attention".
  std::string name() const { return model + "/seq:" + seq; }
  std::string name(Component component) const {
    return name() + "/" + std::string(name_of(component));
  }

  bool operator==(const ModelCase&) const = default;
  bool operator<(const ModelCase& other) const {
    return std::forward_as_tuple(model, seq.size(), seq) <
           std::forward_as_tuple(other.model, other.seq.size(), other.seq);
  }
};

struct ModelCounts {
  std::map<Component, Count> flops;
  std::set<Component> claimed;  ///< Those that the calculator prints.

  bool operator==(const ModelCounts&) const = default;
};

}  // namespace flopgate
