// Shell commands that the pipelines of all forges share.
#pragma once

#include "forge/forge.hpp"

namespace flopgate {

/// The image for a job that must name one.
std::string container_image(const PipelineSettings& settings);

/// Installs git, the usual build tools, the project's packages and `more`, as root.
std::string install_in_container(const PipelineSettings& settings, const Strings& more = {});

/// How a job that cannot run the Action gets flopgate. Both are for the repository's root.
struct ProgramSource {
  Strings commands;
  std::string folder;  ///< Where they leave it, as a shell reads that within double quotes.
};

ProgramSource program_source(const PipelineSettings& settings, const ForgeWords& words);

}  // namespace flopgate
