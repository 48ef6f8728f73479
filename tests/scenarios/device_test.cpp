// GPU benchmarks, played by manual-time ones on the CPU.
#include "scenarios/support/project.hpp"

namespace {

const std::string kNoCuda = "no CUDA device: CUDA driver version is insufficient";

// Puts on the PATH an nvidia-smi that answers the query for names and drivers with `script`.
void fit_gpus(Project& project, const std::string& script) {
  flopgate::write_file(project.outside("bin/nvidia-smi"),
                       "#!/bin/sh\n[ \"$*\" = '--query-gpu=name,driver_version "
                       "--format=csv,noheader' ] || exit 2\n" +
                           script + "\n");
  project.shell("chmod +x ../bin/nvidia-smi");
  project.environment["PATH"].insert(0, project.outside("bin").string() + ":");
}

}  // namespace

TEST_CASE("manual-time benchmarks never share the device, whatever a rule says") {
  const Project project;
  const std::string device = ";work=100000;lock=" + project.outside("device").string() +
                             ";clash=" + project.outside("clash").string();
  project.start("a;ms=5" + device + "\nb;ms=5" + device,
                "[[rule]]\nmatch = '*'\nmethod = 'shared-core'");
  project.cases("a;ms=5" + device + "\nb;ms=6" + device);
  const Answer answer = project.check().exits(1);
  CHECK(answer.find("b")["method"] == "alternating");
  CHECK(answer.find("b")["ratio"].asDouble() == Approx(1.2));
  project.accept({"--timings"}).exits(0);
  project.check({"--against", "stored"}).exits(0);
  project.flopgate({"calibrate", "--each", "1ms"}).exits(0);
  CHECK(!fs::exists(project.outside("clash")));
}

TEST_CASE("the device is warm before it is timed, and a rule can give it longer") {
  const auto [cold, rule] = GENERATE(std::pair("40", ""), std::pair("400", "warm_up = '0.8s'"));
  const Project project;
  project.start(std::string("op;ms=0.6;cold_ms=") + cold,
                std::string("[[rule]]\nmatch = '*'\n") + rule);
  project.write("notes", "harmless");
  CHECK(project.check().exits(0).find("op")["head"].asDouble() == Approx(0.6e6));
}

TEST_CASE("a steady device is judged from few launches, its counts as on the CPU") {
  const Project project;
  project.start("op/n:8;ms=0.6;flops=1024",
                "[[rule]]\nmatch = '*'\ntolerance = '2%'\nflops = '2*n^3'");
  project.cases("op/n:8;ms=0.63;flops=1000");
  const Answer answer = project.check().exits(1);
  CHECK(answer.status_of("op/n:8") == "worse");
  CHECK(answer.find("op/n:8")["samples"] == 7);
  CHECK(answer.find("op/n:8", "claimed_flops")["expected"] == "1024");
}

TEST_CASE("benchmarks whose device is missing on both sides are skipped, and the report says why") {
  const auto [how, reason] = GENERATE(
      std::pair<std::string, std::string>("error", kNoCuda),
      std::pair<std::string, std::string>("error", "No GPU found"),
      std::pair<std::string, std::string>("die", "a.cu:7: no CUDA-capable device is detected"));
  const Project project;
  project.start("cpu;ms=1\ngpu;ms=1;" + how + "=" + reason);
  project.write("notes", "harmless");
  const Answer answer = project.check({"--strict"}).exits(0);
  CHECK(answer.status_of("gpu") == "skipped");
  for (const std::string& text :
       {answer.out, answer.markdown, answer.report["notes"].toStyledString()}) {
    CHECK_THAT(text, has("1 benchmark skipped, as the GPU is missing") && has(reason));
  }
  CHECK_THAT(project.check({"--filter", "gpu*"}).exits(2).err,
             has("nothing was compared: every benchmark was skipped") && has(reason));
}

TEST_CASE("another error of the device is no skip") {
  const Project project;
  project.start(std::string("cpu;ms=1\ngpu;ms=1;") +
                GENERATE("error=CUDA: an illegal memory access was encountered",
                         "die=no GPU found, so falling back to the CPU"));
  project.write("notes", "harmless");
  CHECK(project.check().exits(2).status_of("gpu") == "error");
}

TEST_CASE("a device that is missing on one side only never passes") {
  const std::string with = "cpu;ms=1\ngpu;ms=1";
  const std::string without =
      with + GENERATE(";error=" + kNoCuda, std::string("\nmain;die=cudaErrorNoDevice"));
  const bool at_base = GENERATE(true, false);
  const Project project;
  project.start(at_base ? without : with, "allow_errors = ['*']");
  project.cases(at_base ? with : without);
  const Answer answer = project.check().exits(2);
  CHECK(answer.status_of("gpu") == "error");
  CHECK_THAT(answer.err,
             has(at_base ? "missing at the base but not" : "missing at the head but not"));
}

TEST_CASE("an executable that cannot even start without its device is skipped") {
  const Project project;
  const std::string lines = "kernel;ms=1;flops=8\n";
  const std::string no_driver = "main;die=libcuda.so.1: cannot open shared object file\n";
  flopgate::write_file(project.outside("gpu.txt"), lines + no_driver);
  project.start("cpu;ms=1", "[[suite]]\nname = 'gpu'\nexecutable = '{build}/bench'\nargs = '" +
                                project.outside("gpu.txt").string() + "'");
  project.write("notes", "harmless");
  CHECK_THAT(project.check().exits(0).out, has("without a GPU, suite gpu") && has("libcuda.so.1"));
  project.check({"--suite", "gpu"}).exits(2);

  flopgate::write_file(project.outside("gpu.txt"), lines);
  project.accept().exits(0);
  const std::string stored = project.read("baselines/benchmarks.toml");
  project.merge();
  flopgate::write_file(project.outside("gpu.txt"), lines + no_driver);
  CHECK(project.check().exits(0).status_of("kernel") == "skipped");
  project.accept().exits(0);
  CHECK(project.read("baselines/benchmarks.toml") == stored);
}

TEST_CASE("stored timings belong to one GPU and one driver") {
  Project project;
  project.start("op;ms=1");
  fit_gpus(project, "printf 'NVIDIA H100 80GB HBM3, 550.54.15\\n%.0s' 1 2");
  project.accept({"--timings"}).exits(0);
  CHECK_THAT(project.read("baselines/timings.toml"),
             has("GiB, 2 x NVIDIA H100 80GB HBM3 (driver 550.54.15)\""));
  project.merge();
  project.cases("op;ms=2");
  project.check({"--against", "stored"}).exits(1);

  for (const char* other : {"printf 'NVIDIA H100 80GB HBM3, 570.86.10\\n%.0s' 1 2",
                            "printf 'NVIDIA H200, 550.54.15\\n%.0s' 1 2",
                            "echo 'It has failed, as it could not reach the driver'; exit 9"}) {
    fit_gpus(project, other);
    const Answer answer = project.check({"--against", "stored"}).exits(1);
    CHECK(answer.find("op")["method"] == "alternating");
    CHECK_THAT(answer.out, has("another machine") && !has("has failed"));
  }
}

TEST_CASE("a crash is no skip, though a library has said that there is no GPU") {
  const Project project;
  project.start("cpu;ms=1");
  project.write("bench.sh",
                "echo 'W failed call to cuInit: CUDA_ERROR_NO_DEVICE' >&2; kill -SEGV $$");
  project.configure("[[suite]]\nname = 'new'\nharness = 'command'\ncommand = 'sh bench.sh'");
  CHECK_THAT(project.check().exits(2).err, has("crashed"));
}
