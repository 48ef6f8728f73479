// The expressions in the table of families. families/common.toml explains them.
#pragma once

#include "flops/models/model.hpp"

namespace flopgate {

struct FamilyRule {
  enum Kind {
    kNumber,
    kWord,
    kName,      ///< Of another rule, or a fact such as `i`.
    kKey,       ///< Of the config; `sign` is #, $ or @, and an operand is an index.
    kOperator,  ///< Or a function.
  };

  Kind kind = kNumber;
  std::string text;
  Size number = 0;
  char sign = 0;
  std::vector<FamilyRule> operands;
};

/// Throws std::logic_error, as rules are part of the program.
FamilyRule parse_family_rule(std::string_view text);

}  // namespace flopgate
