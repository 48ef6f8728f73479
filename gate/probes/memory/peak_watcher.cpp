// Reads the most memory that any one process of a program held. The figure that wait() gives is of
// no use: it includes what flopgate held when it forked.
#include <fcntl.h>
#include <sys/personality.h>
#include <sys/prctl.h>

#include "probes/trace/tracer.hpp"

namespace flopgate::trace {
namespace {

class PeakWatcher : public Tracer {
 public:
  using Tracer::Tracer;

  Trace take_trace() override {
    if (orders_.marks && cases_begun_ < orders_.marks->case_number) {
      throw Error("its start cannot be found {}", orders_.marks->if_missing);
    }
    return Tracer::take_trace();
  }

 private:
  // Huge pages and random addresses move the figure by megabytes.
  void prepare_program() const override {
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    personality(ADDR_NO_RANDOMIZE);
  }

  // The harness and the earlier cases have had peaks of their own.
  void at_own_case(Thread& thread) override {
    const std::string path = fmt::format("/proc/{}/clear_refs", thread.id);
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC), path);
    if (write(file.get(), "5", 1) != 1) fail_to("write", path);
    trace_.peak_bytes = 0;
  }

  void at_exit(Thread& thread) override {
    if (thread.image->is_launcher) return;
    const auto kibibytes = static_cast<double>(status_figure(thread.id, "VmHWM"));
    trace_.peak_bytes = std::max(trace_.peak_bytes, 1024 * kibibytes);
  }

  void at_end_of_loop(Thread& /*thread*/, double /*iterations*/) override {
    for (auto& [id, thread] : threads_) at_exit(thread);
  }
};

}  // namespace

std::unique_ptr<Tracer> make_peak_watcher(const Orders& orders, const fs::path& folder) {
  return std::make_unique<PeakWatcher>(orders, folder);
}

}  // namespace flopgate::trace
