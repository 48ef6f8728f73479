#include "report/calibration.hpp"

#include <map>

#include "text/glob.hpp"
#include "text/printable.hpp"
#include "text/quantity.hpp"
#include "text/toml_table.hpp"

namespace flopgate {

std::string render_calibration(const std::vector<Calibrated>& results, const std::string& machine) {
  std::map<std::pair<std::string, std::string>, const Calibrated*> loosest;
  double seconds = 0;
  for (const Calibrated& result : results) {
    const Calibrated*& known =
        loosest.try_emplace({result.id.suite, result.id.name}, &result).first->second;
    if (known->tolerance && (!result.tolerance || result.tolerance > known->tolerance))
      known = &result;
    seconds += result.seconds;
  }

  std::string text = fmt::format(
      "# The smallest tolerances that this machine holds: {}.\n"
      "# With them, timing a clean change takes about {:.0f} s. Paste them at the end of {}.\n",
      printable(machine), std::max(seconds, 1.0), kConfigFile);
  for (const auto& [key, result] : loosest) {
    text += fmt::format("\n[[rule]]\nsuite = {}\nmatch = {}\n", toml_string(glob_escape(key.first)),
                        toml_string(glob_escape(key.second)));
    text += result->tolerance
                ? fmt::format("tolerance = \"{}\"  # {:.1f} s, {}; now {}\n",
                              format_percent(*result->tolerance), result->seconds, result->method,
                              format_percent(result->current_tolerance))
                : "advisory = true  # too noisy to hold even 100%\n";
  }
  return text;
}

}  // namespace flopgate
