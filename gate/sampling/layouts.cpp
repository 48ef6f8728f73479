#include "sampling/layouts.hpp"

#include <boost/interprocess/file_mapping.hpp>
#include <boost/interprocess/mapped_region.hpp>
#include <random>

#include "harness/harness.hpp"
#include "layout/matching.hpp"
#include "workspace/build.hpp"

namespace flopgate {
namespace {

namespace ipc = boost::interprocess;

// A program or a library in a workspace, for which another layout can stand in.
class BuiltFile {
 public:
  BuiltFile(fs::path path, fs::path parked)
      : path_(std::move(path)),
        parked_(std::move(parked)),
        permissions_(fs::status(path_).permissions()),
        region_(ipc::file_mapping(path_.c_str(), ipc::read_only), ipc::read_only) {}

  std::string_view bytes() const {
    return {static_cast<const char*>(region_.get_address()), region_.get_size()};
  }

  const Code& code() { return code_ ? *code_ : code_.emplace(bytes()); }

  // A new file each time, so that its pages lie elsewhere in memory too.
  void replace(std::string_view content) {
    if (!is_parked_) {
      fs::create_directories(parked_.parent_path());
      fs::rename(path_, parked_);
      is_parked_ = true;
    }
    fs::remove(path_);
    write_file(path_, content);
    fs::permissions(path_, permissions_);
  }

  void restore() {
    if (is_parked_) fs::rename(parked_, path_);
    is_parked_ = false;
  }

  std::pair<const void*, std::uint64_t> shown{nullptr, Layouts::kAsBuilt};  // by whom, and which

 private:
  fs::path path_;
  fs::path parked_;
  fs::perms permissions_;
  ipc::mapped_region region_;
  std::optional<Code> code_;
  bool is_parked_ = false;
};

// One file on both sides. Where a side lacks it, the other's is matched with itself.
struct Twins {
  std::array<BuiltFile*, 2> files{};
  std::optional<Matching> matching;
  CodeStudy study;

  const Code& code(std::size_t side) const {
    return (files[side] != nullptr ? files[side] : files[1 - side])->code();
  }
};

fs::path file_of(const Program& program) {
  const Command& command = program.command;
  return fs::weakly_canonical(
      find_program(command.arguments[0], command.environment).value_or(command.arguments[0]));
}

class FileLayouts : public Layouts {
 public:
  // If this fails, the builds stay unrecorded, and are made again.
  ~FileLayouts() override {
    try {
      for (auto& [path, file] : files_) file.restore();
      for (const auto& [folder, build] : builds_) build.resume();
    } catch (const std::exception&) {
    }
  }

  CodeStudy study(const BenchmarkPair& pair, bool varies_identical) override {
    std::map<std::string, std::array<fs::path, 2>> paths;
    for (const auto& [name, path] : files_of(*pair.base)) paths[name][0] = path;
    for (const auto& [name, path] : files_of(*pair.head)) paths[name][1] = path;
    CodeStudy all{.is_identical = true, .has_changes = false};
    std::vector<Twins*>& varied = twins_of_[&pair];
    for (const auto& [name, both] : paths) {
      const auto [found, is_new] = twins_.try_emplace(both);
      Twins& twins = found->second;
      if (is_new) study_twins(twins, both, pair, varies_identical);
      all.is_identical &= twins.study.is_identical;
      if (twins.study.can_vary) varied.push_back(&twins);
      if (all.has_changes && twins.study.has_changes != false)
        all.has_changes = twins.study.has_changes;
      if (all.obstacle.empty()) all.obstacle = twins.study.obstacle;
    }
    all.can_vary = !varied.empty();
    // An interpreter is the same on both sides, whatever became of the code that it runs.
    const Program& program = *pair.head->program;
    const BuiltFile* own = twins_.at(paths[""]).files[1];
    if (program.suite.executables.empty() &&
        (own == nullptr || !own->bytes().starts_with("\177ELF"))) {
      all.is_identical = false;
      all.has_changes.reset();
    }
    return all;
  }

  void arrange(const BenchmarkPair& pair, std::uint64_t layout) override {
    for (Twins* twins : twins_of_[&pair]) {
      for (const std::size_t side : {0, 1}) {
        BuiltFile* file = twins->files[side];
        const decltype(file->shown) wanted(twins, layout);
        if (file == nullptr || std::exchange(file->shown, wanted) == wanted) continue;
        if (layout == kAsBuilt || (layout == kTrapped && side == 0)) {
          file->restore();
          continue;
        }
        const Workspace& workspace = *(side == 0 ? pair.base : pair.head)->program->workspace;
        builds_.try_emplace(workspace.folder(), workspace);
        file->replace(rewrite(
            file->code(), twins->matching->draw(seed_ + layout)[side],
            layout == kTrapped ? Traps{twins->matching->changed(), sign_of(pair)} : Traps()));
      }
    }
  }

  bool has_trapped(const BenchmarkPair& pair) override { return fs::remove(sign_of(pair)); }

 private:
  static fs::path sign_of(const BenchmarkPair& pair) {
    return pair.head->program->scratch / "trapped";
  }

  static std::string place_of(const fs::path& path, const Program& program) {
    const std::string folder = fs::canonical(program.scratch).string() + "/";
    return path.native().starts_with(folder) ? path.native().substr(folder.size()) : "";
  }

  // By a name that both sides share: none for the executable, and a library's without its version.
  std::map<std::string, fs::path> files_of(const Benchmark& benchmark) {
    const Program& program = *benchmark.program;
    const auto [known, is_new] = libraries_.try_emplace(&program);
    // The loader's own list, as a short launch may end before it is seen to map them.
    if (is_new) known->second = libraries_of(program.command);
    Strings used = known->second;
    used.insert(used.end(), benchmark.mapped_files.begin(), benchmark.mapped_files.end());
    std::map<std::string, fs::path> files = {{"", file_of(program)}};
    for (const std::string& file : used) {
      if (!fs::is_regular_file(file)) continue;
      const fs::path path = fs::canonical(file);
      const std::string place = place_of(path, program);
      if (!place.empty() && path != files.at("")) files[place.substr(0, place.rfind(".so"))] = path;
    }
    return files;
  }

  void study_twins(Twins& twins, const std::array<fs::path, 2>& paths, const BenchmarkPair& pair,
                   bool varies_identical) {
    CodeStudy& study = twins.study;
    study.is_identical = paths[0] == paths[1];
    try {
      for (const std::size_t side : {0, 1}) {
        if (paths[side].empty()) continue;
        const Program& program = *(side == 0 ? pair.base : pair.head)->program;
        if (place_of(paths[side], program).empty())
          throw Error("lies outside the checkout and {{build}}");
        const fs::path parked = program.scratch / "as-built" / std::to_string(files_.size());
        twins.files[side] = &files_.try_emplace(paths[side], paths[side], parked).first->second;
      }
      const bool has_both = twins.files[0] != nullptr && twins.files[1] != nullptr;
      study.is_identical = has_both && twins.files[0]->bytes() == twins.files[1]->bytes();
      if (!study.is_identical || varies_identical) match(twins, has_both);
    } catch (const Error& error) {
      if (!study.is_identical)
        study.obstacle =
            printable(paths[paths[1].empty() ? 0 : 1].filename().string()) + " " + error.what();
    }
    if (study.is_identical) study.has_changes = false;
  }

  static void match(Twins& twins, bool has_both) {
    const Matching& matching = twins.matching.emplace(twins.code(0), twins.code(1));
    const std::array<Layout, 2> trial = matching.draw(0);
    for (const std::size_t side : {0, 1}) rewrite(twins.code(side), trial[side]);
    twins.study.can_vary = true;
    if (has_both) twins.study.has_changes = false;
    for (std::size_t i = 0; i < matching.changed().size() && twins.study.has_changes; ++i) {
      if (matching.changed()[i])
        twins.study.has_changes = trial[1].places[i] != 0 ? std::optional(true) : std::nullopt;
    }
    if (has_both && !twins.study.has_changes)
      throw Error("has a changed function that cannot be moved");
  }

  // A second check then sees other layouts than the first.
  std::uint64_t seed_ = std::uint64_t{std::random_device()()} << 16;
  std::map<const Program*, Strings> libraries_;
  std::map<fs::path, BuiltFile> files_;
  std::map<std::array<fs::path, 2>, Twins> twins_;
  std::map<const BenchmarkPair*, std::vector<Twins*>> twins_of_;
  std::map<fs::path, SuspendedBuild> builds_;
};

}  // namespace

std::unique_ptr<Layouts> layouts_of_files() {
  return std::make_unique<FileLayouts>();
}

}  // namespace flopgate
