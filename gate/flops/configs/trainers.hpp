// The configs that trainers hold. Each function throws Error for one that it cannot read.
#pragma once

#include "flops/configs/family.hpp"

namespace flopgate {

/// MaxText's keys from `file`, over its `base_config`, under its model's file and the overrides.
FamilyConfig maxtext_config(const ConfigKeys& keys, const std::string& file,
                            const ConfigKeys& overrides, const ModelOptions& options);

/// Megatron-LM's arguments, named with underscores and without the leading dashes.
FamilyConfig megatron_config(ConfigKeys arguments, const ConfigKeys& overrides);

/// The --long-flags in a shell script or a list of arguments. The script is not run, so a value
/// that only running it would tell is unclear.
ConfigKeys parse_shell_arguments(std::string_view text);

/// The keys that are written as --long-flags, at any depth.
ConfigKeys arguments_among(const ConfigKeys& keys);

}  // namespace flopgate
