// Gitea, and its fork Forgejo, which differs here only in its names.
#pragma once

#include "forge/actions.hpp"

namespace flopgate {

const Forge& gitea();
const Forge& forgejo();

/// `runner_label` is what the forge's runners answer to unless they are told otherwise.
PipelineFile gitea_workflow(const PipelineSettings& settings, const ForgeWords& words,
                            const std::string& runner_label);

}  // namespace flopgate
