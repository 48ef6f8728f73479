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

Side read_base(const fs::path& checkout, const std::string& commit, const Side& head,
               const std::function<std::optional<Config>()>& spare, Strings& notes) {
  Side base{head.config};
  try {
    if (fs::exists(checkout / kConfigFile)) {
      base.config = read_config(checkout / kConfigFile, fmt::format("the base's {}", kConfigFile));
    }
  } catch (const Error& error) {
    const std::optional<Config> earlier = spare();
    base.config = earlier.value_or(head.config);
    notes.push_back(fmt::format("{} {} serves for the base, because of {}",
                                earlier ? "an ancestor's" : "the head's", kConfigFile,
                                error.what()));
  }
  std::map<std::string, std::string> damage;
  base.baselines = read_baselines(checkout, &damage);
  for (const auto& [file, why] : damage) {
    notes.push_back(fmt::format("the base's {} is left out: {}", file, why));
  }
  if (damage.contains(kTimingsFile)) base.baselines.timings_are_lost = true;
  if (damage.contains(kAcceptedFile)) {
    // Any of the head's may be spent, but for those made on this very base.
    Baselines& spent = base.baselines;
    spent.allowances = head.baselines.allowances;
    spent.removals = head.baselines.removals;
    spent.rises = head.baselines.rises;
    std::erase_if(spent.allowances, [&](const auto& a) { return a.first.base_commit == commit; });
    std::erase_if(spent.removals, [&](const Removal& r) { return r.base_commit == commit; });
    std::erase_if(spent.rises, [&](const Rise& r) { return r.base_commit == commit; });
  }
  return base;
}

}  // namespace flopgate
