#include "pipeline/read_side.hpp"

#include "store/baseline_files.hpp"
#include "text/error.hpp"

namespace flopgate {

Config read_config(const fs::path& path, const std::string& name) {
  constexpr std::uint64_t kLargestConfig = 1 << 20;
  return parse_config(read_file(path, kLargestConfig), name);
}

Side read_head(const fs::path& checkout) {
  if (!fs::exists(checkout / kConfigFile)) {
    throw Error(
        "the head has no {} at the repository's root. Run flopgate init, or write one like this, "
        "and see that git does not ignore it:\n"
        "[build]\n"
        "commands = [\"cmake -S . -B {{build}} -DCMAKE_BUILD_TYPE=Release\", "
        "\"cmake --build {{build}}\"]\n"
        "[[suite]]\n"
        "name = \"main\"\n"
        "executable = \"{{build}}/my_bench\"",
        kConfigFile);
  }
  Config config = read_config(checkout / kConfigFile, kConfigFile);
  if (config.suites.empty() && config.models.empty()) {
    throw Error("{} has no [[suite]] and no [[model]], so nothing is compared", kConfigFile);
  }
  return {std::move(config), read_baselines(checkout)};
}

Side read_base(const fs::path& checkout, const Side& head, Strings& notes) {
  Side base{head.config};
  try {
    if (fs::exists(checkout / kConfigFile)) {
      base.config = read_config(checkout / kConfigFile, fmt::format("the base's {}", kConfigFile));
    }
  } catch (const Error& error) {
    notes.push_back(fmt::format("the head's {} serves for both sides, because of {}", kConfigFile,
                                error.what()));
  }
  try {
    base.baselines = read_baselines(checkout);
  } catch (const Error& error) {
    notes.push_back(fmt::format("the base's baselines are left out: {}", error.what()));
  }
  return base;
}

}  // namespace flopgate
