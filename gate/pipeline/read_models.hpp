#pragma once

#include <optional>
#include <vector>

#include "system/files.hpp"
#include "verdict/model_subject.hpp"
#include "verdict/subject.hpp"

namespace flopgate {

/// Every case of a model that either side has or has stored, with the models read from the
/// checkouts; `base` is absent on a first commit. Throws Error if one of the head's cannot be read.
std::vector<ModelSubject> read_models(const Sides& sides, const std::optional<fs::path>& base,
                                      const fs::path& head);

/// The names by which --filter selects a case: its own, and its components'.
Strings names_of(const ModelCase& id);

/// A warning for each of these models whose lengths are all too short to show a fault in its masks.
Strings short_length_notes(const std::vector<ModelSubject>& subjects, const Config& config);

}  // namespace flopgate
