#pragma once

#include "forge/forge.hpp"

namespace flopgate {

const Forge& gitlab();

/// The jobs, then the .gitlab-ci.yml that includes them.
std::vector<PipelineFile> gitlab_pipeline(const PipelineSettings& settings);

}  // namespace flopgate
