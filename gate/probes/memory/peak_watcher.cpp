// Reads the most memory that any one process of a program held. The figure that wait() gives is of
// no use: it includes what flopgate held when it forked.
#include <sys/personality.h>
#include <sys/prctl.h>

#include "probes/trace/tracer.hpp"

namespace flopgate::trace {
namespace {

class PeakWatcher : public Tracer {
 public:
  using Tracer::Tracer;

 private:
  // Huge pages and random addresses move the figure by megabytes.
  void prepare_program() const override {
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    personality(ADDR_NO_RANDOMIZE);
  }

  void at_exit(Thread& thread) override {
    const auto kibibytes = static_cast<double>(status_figure(thread.id, "VmHWM"));
    trace_.peak_bytes = std::max(trace_.peak_bytes, 1024 * kibibytes);
  }

  void at_end_of_loop(Thread& thread, double /*iterations*/) override { at_exit(thread); }
};

}  // namespace

std::unique_ptr<Tracer> make_peak_watcher(const Orders& orders, const fs::path& folder) {
  return std::make_unique<PeakWatcher>(orders, folder);
}

}  // namespace flopgate::trace
