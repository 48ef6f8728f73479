#include "os/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <utility>

#include "os/interrupt.hpp"
#include "text/glob.hpp"

namespace flopgate {
namespace {

int open_output(const std::optional<fs::path>& log) {
  if (!log) return memfd_create("output", MFD_CLOEXEC);
  return open(log->c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
}

int open_input(const std::string& input) {
  if (input.empty()) return open("/dev/null", O_RDONLY | O_CLOEXEC);
  const int buffer = memfd_create("input", MFD_CLOEXEC);
  if (pwrite(buffer, input.data(), input.size(), 0) == std::ssize(input)) return buffer;
  close(buffer);
  return -1;
}

std::string captured(const Descriptor& output, bool drops_middle) {
  const auto part = [&](off_t start, off_t size) {
    std::string text(size, '\0');
    text.resize(std::max<ssize_t>(pread(output.get(), text.data(), text.size(), start), 0));
    return text;
  };
  struct stat status {};
  fstat(output.get(), &status);
  const off_t size = status.st_size;
  if (!drops_middle || size <= 2 * kKeptOutput) return part(0, size);
  return fmt::format("{}\n[{} bytes are left out]\n{}", part(0, kKeptOutput),
                     size - 2 * kKeptOutput, part(size - kKeptOutput, kKeptOutput));
}

std::vector<char*> c_array(Strings& strings) {
  std::vector<char*> pointers;
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::shared_ptr<KeeperReport> shared_report() {
  void* memory = mmap(nullptr, sizeof(KeeperReport), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) fail_to("map", "memory");
  return {new (memory) KeeperReport, [](KeeperReport* report) { munmap(report, sizeof *report); }};
}

void note_mapped_files(const std::string& id, Usage& usage) {
  // Until its exec, it is a copy of this program.
  std::error_code gone;
  const bool has_begun = !fs::equivalent("/proc/" + id + "/exe", "/proc/self/exe", gone);
  const std::string maps = has_begun ? try_read_file("/proc/" + id + "/maps").value_or("") : "";
  for (const std::string& line : split(maps, '\n')) {
    if (contains(line, " r-xp ") && contains(line, "/"))
      usage.mapped_files.insert(line.substr(line.find('/')));
  }
  const auto children = try_read_file(fmt::format("/proc/{0}/task/{0}/children", id));
  for (const std::string& child : split(trim(children.value_or("")), ' '))
    note_mapped_files(child, usage);
}

void watch(pid_t id, Usage& usage) {
  // A folder has two links, and one more for each folder in it.
  std::error_code gone;
  const std::uintmax_t links = fs::hard_link_count(fmt::format("/proc/{}/task", id), gone);
  if (!gone && links > 2) usage.most_threads = std::max<std::size_t>(usage.most_threads, links - 2);

  static const Strings gpus = {"*/dev/nvidia?*", "/dev/kfd", "/dev/dri/render*", "/dev/dxg",
                               "/dev/accel*"};
  for (fs::directory_iterator file(fmt::format("/proc/{}/fd", id), gone), end; file != end;
       file.increment(gone)) {
    usage.opened_gpu |= any_glob_matches(gpus, fs::read_symlink(*file, gone).native());
  }
}

double to_seconds(const timeval& time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) * 1e-6;
}

// No fault of a program's own raises these.
bool comes_from_outside(int signal) {
  return signal == SIGKILL || signal == SIGTERM || signal == SIGHUP || signal == SIGINT ||
         signal == SIGXFSZ;
}

void describe_end(const KeeperReport& report, double time_limit, Finished& finished) {
  const int status = report.end == KeeperReport::End::kUnknown ? SIGKILL : report.status;
  if (report.end == KeeperReport::End::kOutputLimit) {
    finished.failure = fmt::format("printed more than the limit of {} MiB", kLargestOutput >> 20);
  } else if (status != 0 && report.wall_seconds > time_limit) {
    finished.failure = fmt::format("timed out after {:g} s", time_limit);
    finished.timed_out = true;
  } else if (WIFSIGNALED(status)) {
    finished.was_killed = comes_from_outside(WTERMSIG(status));
    finished.failure =
        fmt::format("{} signal {} ({})", finished.was_killed ? "was killed by" : "crashed with",
                    WTERMSIG(status), strsignal(WTERMSIG(status)));
  } else {
    finished.exit_status = WEXITSTATUS(status);
    // A shell reports its child's signal so. But 129 is also how git refuses its arguments.
    finished.was_killed =
        finished.exit_status != 129 && comes_from_outside(finished.exit_status - 128);
    if (status != 0) finished.failure = fmt::format("exited with status {}", finished.exit_status);
  }
}

}  // namespace

Process::Process(const Command& command)
    : command_(command),
      out_(open_output(command.log), command.log.value_or("a buffer").string()),
      err_(open_output(command.log), command.log.value_or("a buffer").string()),
      report_(shared_report()) {
  throw_if_interrupted();
  Strings variables = {"PWD=" + fs::absolute(command.folder).string()};
  for (const auto& [name, value] : command.environment) {
    if (name != "PWD") variables.push_back(fmt::format("{}={}", name, value));
  }
  const std::vector<char*> arguments = c_array(command_.arguments);
  const std::vector<char*> environment = c_array(variables);
  const fs::path program = find_program(arguments[0], command.environment).value_or(arguments[0]);
  const Descriptor in(open_input(command.input), "a buffer");
  std::array<int, 2> ends = {-1, -1};
  done_.emplace(pipe2(ends.data(), O_CLOEXEC) == 0 ? ends[0] : -1, "a pipe");
  const Descriptor done(ends[1], "a pipe");
  const KeeperOrders orders{.program = program.c_str(),
                            .arguments = arguments.data(),
                            .environment = environment.data(),
                            .folder = command.folder.c_str(),
                            .in = in.get(),
                            .out = out_.get(),
                            .err = err_.get(),
                            .done = done.get(),
                            .core = command.core.value_or(-1),
                            .shares_core = command.shares_core,
                            .priority = command.priority,
                            .time_limit = command.time_limit,
                            .drops_middle = command.drops_middle,
                            .parent = getpid()};
  std::signal(SIGCHLD, SIG_DFL);
  // Blocked from its start, a SIGTERM waits until the keeper asks for it.
  sigset_t term;
  sigset_t before;
  sigemptyset(&term);
  sigaddset(&term, SIGTERM);
  sigprocmask(SIG_BLOCK, &term, &before);
  keeper_ = fork();
  if (keeper_ == 0) keep(orders, *report_);
  sigprocmask(SIG_SETMASK, &before, nullptr);
  if (keeper_ < 0) fail_to("start", command.arguments[0]);
}

Process::~Process() {
  if (keeper_ <= 0) return;
  kill(keeper_, SIGTERM);
  waitpid(keeper_, nullptr, 0);
}

Finished Process::wait() {
  Finished finished;
  Usage& usage = finished.usage;
  unsigned looks = 0;
  for (pollfd done{done_->get(), POLLIN}; poll(&done, 1, command_.is_watched ? 2 : 200) <= 0;) {
    throw_if_interrupted();
    if (!command_.is_watched) continue;
    watch(report_->program, usage);
    // This costs more, and most libraries are loaded early.
    if (++looks < 8 || looks % 8 == 0) note_mapped_files(std::to_string(report_->program), usage);
  }
  throw_if_interrupted();
  const KeeperReport& report = *report_;
  if (!report.stays) waitpid(keeper_, nullptr, 0);
  keeper_ = 0;
  if (is_machine_errno(report.start_error)) {
    errno = report.start_error;
    fail_to("start", command_.arguments[0]);
  }
  describe_end(report, command_.time_limit, finished);
  usage.wall_seconds = report.wall_seconds;
  usage.cpu_seconds = to_seconds(report.usage.ru_utime) + to_seconds(report.usage.ru_stime);
  usage.children_cpu_seconds = std::max(usage.cpu_seconds - report.own_cpu_seconds, 0.0);
  usage.main_thread_cpu_seconds = report.main_thread_cpu_seconds;
  usage.queued_seconds = report.queued_seconds;
  usage.peak_bytes = 1024 * static_cast<double>(report.usage.ru_maxrss);
  usage.waits = report.usage.ru_nvcsw;
  if (!command_.log) {
    const bool drops_middle = command_.drops_middle || report.end != KeeperReport::End::kByItself;
    finished.out = captured(out_, drops_middle);
    finished.err = captured(err_, drops_middle);
  }
  if (report.start_error != 0) {
    finished.err = fmt::format("cannot run {}: {}\n", command_.arguments[0],
                               std::strerror(report.start_error));
  }
  return finished;
}

Finished run(const Command& command) {
  return Process(command).wait();
}

std::optional<std::string> machine_fault_in(const Finished& finished, std::string_view said) {
  if (finished.was_killed) return "it was killed, as happens when memory runs out";
  // The C library's words, and then those of compilers and build tools.
  static const Strings signs = {"*no space left on device*",
                                "*disk quota exceeded*",
                                "*input/output error*",
                                "*read-only file system*",
                                "*file too large*",
                                "*file size limit exceeded*",
                                "*cannot allocate memory*",
                                "*too many open files*",
                                "*fork*resource temporarily unavailable*",
                                "*cannot fork*",
                                "*out of memory*",
                                "*memory exhausted*",
                                "*killed signal terminated program*",
                                "*terminated with signal 9*",
                                "*: killed",
                                "*] killed",
                                "killed"};
  for (const std::string& line : split(said, '\n')) {
    // Compilers quote source lines behind a bar, and those may say anything.
    if (contains(line, " | ") || line.size() > 1000) continue;
    if (any_glob_matches(signs, lower_case(trim(line)))) return last_lines(line, 1);
  }
  return std::nullopt;
}

}  // namespace flopgate
