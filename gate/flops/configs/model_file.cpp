#include "flops/configs/model_file.hpp"

#include "flops/configs/description.hpp"
#include "flops/configs/family.hpp"
#include "flops/configs/hf_config.hpp"
#include "flops/configs/trainers.hpp"
#include "text/glob.hpp"

namespace flopgate {
namespace {

FamilyConfig read_config(std::string_view text, const std::string& file,
                         const ModelOptions& options) {
  if (trim(text).empty()) throw Error("it is empty");
  if (text.starts_with("version https://git-lfs")) {
    throw Error("it is a Git LFS pointer; fetch the file with: git lfs pull");
  }
  const ConfigKeys overrides = parse_overrides(options.overrides);
  // JSON is read under any name, as it was before the other formats.
  const std::string name = trim(text).starts_with('{') ? "" : lower_case(file);
  if (any_glob_matches({"*.sh", "*.bash", "*.sbatch", "*.slurm", "*.args", "*.txt"}, name)) {
    return megatron_config(parse_shell_arguments(text), overrides);
  }
  if (!any_glob_matches({"*.yml", "*.yaml"}, name)) return hf_config(text, overrides);
  const ConfigKeys keys = parse_yaml_keys(text);
  if (const ConfigKeys arguments = arguments_among(keys); !arguments.empty()) {
    return megatron_config(arguments, overrides);
  }
  return maxtext_config(keys, file, overrides, options);
}

}  // namespace

ModelFile read_model_file(std::string_view text, const std::string& file,
                          const ModelOptions& options) {
  if (lower_case(file).ends_with(".toml")) {
    if (!options.overrides.empty()) throw Error("{}: a description takes no overrides", file);
    return {read_description(TomlTable::parse(text, file)), std::string(text), "{}"};
  }
  return in_context(file, [&] {
    return read_by_family(read_config(checked_json_text(text), file, options), options.workload);
  });
}

}  // namespace flopgate
