#include "measure/missing_device.hpp"

#include "text/glob.hpp"

namespace flopgate {

bool runtime_lacks_device(std::string_view message) {
  static const Strings phrases = {"*no cuda-capable device is detected*",
                                  "*cuda driver version is insufficient*",
                                  "*cuda driver is a stub library*",
                                  "*cudaerrornodevice*",
                                  "*cudaerrorinsufficientdriver*",
                                  "*cudaerrorstublibrary*",
                                  "*cuda_error_no_device*",
                                  "*cuda_error_stub_library*",
                                  "*no rocm-capable device is detected*",
                                  "*hiperrornodevice*",
                                  "*libcuda.so.1: cannot open shared object file*",
                                  "*libnvidia-ml.so.1: cannot open shared object file*"};
  return any_glob_matches(phrases, lower_case(message));
}

bool skips_for_device(std::string_view message) {
  static const Strings phrases = {"no cuda device*", "no hip device*", "no gpu",
                                  "no gpu:*",        "no gpu found*",  "no gpu available*"};
  return runtime_lacks_device(message) || any_glob_matches(phrases, lower_case(trim(message)));
}

}  // namespace flopgate
