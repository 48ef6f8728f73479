#include "flops/model_file.hpp"

#include "flops/hf_model.hpp"
#include "flops/toml_model.hpp"
#include "text/error.hpp"

namespace flopgate {

Model parse_model(std::string_view text, const std::string& file) {
  if (lower_case(file).ends_with(".toml")) return read_toml_model(TomlTable::parse(text, file));
  try {
    return read_hf_model(text);
  } catch (const Error& error) {
    throw Error("{}: {}", file, error.what());
  }
}

}  // namespace flopgate
