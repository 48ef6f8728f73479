#include "pipeline/read_models.hpp"

#include <utility>

#include "flops/model_file.hpp"

namespace flopgate {
namespace {

Model read_model(const ModelEntry& entry, const fs::path& checkout) {
  try {
    if (!fs::exists(checkout / entry.config)) {
      throw Error("the checkout has no {}; see that git does not ignore it", entry.config);
    }
    return parse_model(read_file(checkout / entry.config, kLargestModelText), entry.config);
  } catch (const Error& error) {
    throw Error("model {} ({}): {}", entry.name, entry.where, error.what());
  }
}

// Where there is none the stored baselines alone judge, so that a broken base can be mended.
std::optional<Model> read_base_model(const ModelEntry& entry,
                                     const std::optional<fs::path>& checkout) {
  try {
    if (checkout) return read_model(entry, *checkout);
    return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

std::vector<ModelSubject> read_models(const Sides& sides, const std::optional<fs::path>& base,
                                      const fs::path& head) {
  std::map<ModelCase, ModelSubject> cases;
  const auto add = [&](std::optional<ModelSide> ModelSubject::*side, ModelEntry entry,
                       const std::optional<Model>& model) {
    for (const Workload& workload : std::exchange(entry.workloads, {})) {
      cases[{entry.name, workload.seq.digits()}].*side = {entry, workload, model};
    }
  };
  for (const ModelEntry& entry : sides.head.config.models)
    add(&ModelSubject::head, entry, read_model(entry, head));
  for (ModelEntry entry : sides.base.config.models) {
    if (!base) entry.claim.reset();
    add(&ModelSubject::base, entry, read_base_model(entry, base));
  }
  for (const Side* side : {&sides.base, &sides.head}) {
    if (!side->baselines.models) continue;
    for (const auto& [id, counts] : *side->baselines.models) cases.try_emplace(id);
  }

  std::vector<ModelSubject> subjects;
  for (auto& [id, subject] : cases) subjects.emplace_back(std::move(subject)).id = id;
  return subjects;
}

Strings names_of(const ModelCase& id) {
  Strings names = {id.name()};
  for (const Component component : kComponents) names.push_back(id.name(component));
  return names;
}

Strings short_length_notes(const std::vector<ModelSubject>& subjects, const Config& config) {
  Strings notes;
  std::set<std::string> seen;
  for (const ModelSubject& subject : subjects) {
    if (!subject.head || !seen.insert(subject.id.model).second) continue;
    for (const std::string& warning : short_length_warnings(
             *subject.head->model, config.find_model(subject.id.model)->workloads)) {
      notes.push_back(fmt::format("warning for {}: {}", subject.id.model, warning));
    }
  }
  return notes;
}

}  // namespace flopgate
