#include "measure/result_origin.hpp"

#include <fmt/format.h>

#include <cmath>

#include "flops/json_text.hpp"
#include "measure/result_rows.hpp"
#include "text/printable.hpp"

namespace flopgate {
namespace {

// Rows leave lists out. The context, which comes first, names no processor: its caches stand in.
Strings cache_sizes(std::string_view json) {
  const std::size_t list = json.find('[', json.find("\"caches\""));
  if (list == std::string_view::npos) return {};
  const LeadingJson caches = parse_leading_json(json.substr(list));
  Strings sizes;
  if (!caches.fault.empty()) return sizes;
  for (const rapidjson::Value& cache : caches.value.GetArray()) {
    if (cache.IsObject() && cache.HasMember("size")) sizes.push_back(spelling_of(cache["size"]));
  }
  return sizes;
}

}  // namespace

ResultOrigin origin_of_results(std::string json) {
  const Strings caches = cache_sizes(json);
  const ResultRow context = parse_rows(json).context;
  Strings parts = {fmt::format("imported: {} CPUs", context.get("num_cpus", 0.0))};
  if (!caches.empty()) parts.push_back("caches " + join(caches, "/"));
  for (const char* key : {"library_version", "library_build_type"}) {
    if (!context.text(key).empty()) parts.emplace_back(context.text(key));
  }
  const std::string_view executable = context.text("executable");
  const double megahertz = std::round(context.get("mhz_per_cpu", 0.0) / 100) * 100;
  return {printable(executable.substr(executable.find_last_of("/\\") + 1)),
          printable(join(parts, ", ")),
          {"host " + printable(context.text("host_name")), fmt::format("{} MHz", megahertz)}};
}

}  // namespace flopgate
