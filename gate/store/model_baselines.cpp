#include "store/model_baselines.hpp"

#include <algorithm>

#include "store/fields.hpp"

namespace flopgate {

std::map<ModelCase, ModelCounts> read_model_baselines(const TomlTable& top) {
  std::map<ModelCase, ModelCounts> models;
  for (const TomlTable& table : top.tables("model")) {
    table.allow_only({"name", "seq", "attention", "weights", "total", "claimed"});
    const auto [entry, is_new] =
        models.try_emplace({needed_text(table, "name"), read_count(table, "seq").digits()});
    if (!is_new)
      table.fail("seq", "this model is listed twice at this length; delete one of the entries");
    for (const Component component : kComponents) {
      entry->second.flops[component] = read_count(table, name_of(component));
    }
    for (const std::string& name : table.texts("claimed")) {
      const auto* component = std::ranges::find_if(
          kComponents, [&](Component c) { return name_of(c) == lower_case(trim(name)); });
      if (component == kComponents.end())
        table.fail("claimed", "expected attention, weights or total");
      entry->second.claimed.insert(*component);
    }
  }
  return models;
}

std::string model_baselines_text(const std::map<ModelCase, ModelCounts>& models) {
  std::string text;
  for (const auto& [id, counts] : models) {
    text += "\n[[model]]\n" + text_line("name", id.model) + text_line("seq", id.seq);
    for (const auto& [component, count] : counts.flops)
      text += text_line(name_of(component), count.digits());
    Strings claimed;
    for (const Component component : counts.claimed)
      claimed.push_back(toml_string(name_of(component)));
    if (!claimed.empty()) text += "claimed = [" + join(claimed, ", ") + "]\n";
  }
  return text;
}

}  // namespace flopgate
