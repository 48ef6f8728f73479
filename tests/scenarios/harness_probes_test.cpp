// Profiles, memory and counts under the harnesses other than Google Benchmark.
#include "scenarios/support/kernel_project.hpp"
#include "scenarios/support/recipes.hpp"

namespace {

constexpr const char* kShop = R"(def price():
    total = 0
    for i in range(200):
        total ^= i & 7
def receipt(size):
    bytes(size)
def ring(size=100):
    price()
    receipt(size)
def hoard():
    return b"x" * 30_000_000
)";

const std::string kAllMemory = "[[rule]]\nmatch = '*'\nmemory_tolerance = '0%'\n";

double head_of(const Answer& answer, const std::string& name, const std::string& metric) {
  return std::stod(answer.find(name, metric)["head"].asString());
}

// The working tree is on the path, so each side must be turned to its own checkout.
void start_shop(Project& project, const std::string& config) {
  project.environment["PATH"].insert(0, "/usr/bin:");  // a version manager's shim starts slowly
  project.environment["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1";
  project.write("src/shop.py", kShop);
  project.environment["PYTHONPATH"] = project.root / "src";
  start_with(project, config);
}

}  // namespace

TEST_CASE("under pytest a slowdown is put down to its line of Python") {
  ProfiledProject project;
  if (!can_trace() || !finds_pytest(project)) return;
  project.write("bench/test_shop.py", R"(import shop
def test_ring(benchmark):
    for _ in range(99): shop.receipt(9999)
    benchmark(shop.ring)
)");
  start_shop(project, recipe("tests") + kFewPairs);
  project.write("src/shop.py", flopgate::replace_all(kShop, "i & 7", "sum(range(40)) & 7"));
  const fs::path stacks = project.outside("stacks.txt");
  CHECK_THAT(project.check({"--stacks", stacks}).exits(1).out,
             has("in shop.price (changed), at src/shop.py:4"));
  CHECK_THAT(flopgate::read_file(stacks), has("shop.ring;shop.price") && !has("_pytest"));
}

TEST_CASE("a command's slowdown is named, and its peak is gated though it has no iterations") {
  ProfiledProject project;
  if (!can_trace()) return;
  project.write("run.py", "import shop\nfor _ in range(1000): shop.ring()\n");
  const std::string suite =
      "[[suite]]\nname = 'run'\nharness = 'command'\ncommand = 'python3 run.py'\nread = 'none'\n";
  start_shop(project, suite + kFewPairs + kAllMemory);
  project.write("src/shop.py", flopgate::replace_all(kShop, "i & 7", "sum(range(80))") + "hoard()");
  const Answer answer = project.check().exits(1);
  INFO(answer.out);
  CHECK(answer.find("run")["causes"][0]["function"] == "shop.price");
  CHECK(answer.status_of("run", "peak_memory") == "worse");

  project.write("flopgate.toml",
                suite + "[[rule]]\nmatch = '*'\nmemory_tolerance.allocations = '0%'");
  project.shell(
      "git checkout -q src && git checkout -q --orphan alone && git branch -D main change");
  project.commit();
  CHECK_THAT(project.check().exits(2).err, has("its harness has no iterations"));
}

TEST_CASE("one more object in Python fails at 0% with its line, and a faster function passes") {
  ProfiledProject project;
  if (!can_trace()) return;
  start_shop(project,
             "[[suite]]\nname = 's'\nharness = 'python'\nfunction = ['shop:ring', 'shop:price']\n"
             "[time]\n" +
                 std::string(kAnyTime) +
                 "[[rule]]\nmatch = '*'\nmemory_tolerance = { allocations = '0%' }");
  project.write("src/shop.py", flopgate::replace_all(flopgate::replace_all(kShop, "200", "2"),
                                                     "bytes(size)", "bytes(size); bytes(7)"));
  const Answer answer = project.check().exits(1);
  const Json::Value check = answer.find("shop:ring", "allocations");
  CHECK(std::stoi(check["head"].asString()) == std::stoi(check["base"].asString()) + 1);
  CHECK_THAT(answer.out, has("in shop.receipt (changed), at src/shop.py:6"));
  CHECK(answer.status_of("shop:price", "allocations") == "same");
}

TEST_CASE("each test has its own memory, without its set-up") {
  ProfiledProject project;
  if (!can_trace() || !finds_pytest(project)) return;
  project.write("shop.py", kShop);
  project.write("test_shop.py", R"(import shop
def test_small(benchmark):
    benchmark.pedantic(shop.receipt, setup=lambda: ((len(bytes(50_000)) // 10,), {}), rounds=3)
def test_large(benchmark):
    benchmark.pedantic(shop.hoard)
)");
  project.environment["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1";
  project.write("flopgate.toml", "[[suite]]\nname = 't'\nharness = 'pytest'\n" + kAllMemory);
  project.commit();
  const Answer answer = project.check().exits(0);
  const std::string small = "test_shop.py::test_small";
  CHECK(head_of(answer, small, "allocations") == 1);
  CHECK(head_of(answer, small, "allocated_bytes") == Approx(5000).margin(64));
  CHECK(head_of(answer, "test_shop.py::test_large", "peak_memory") >
        head_of(answer, small, "peak_memory") + 20e6);
}

TEST_CASE("in Python the changed method is told from its namesake, also on another thread") {
  ProfiledProject project;
  if (!can_trace()) return;
  const std::string code = R"(import concurrent.futures
pool = concurrent.futures.ThreadPoolExecutor(1)
class Linear:
    def forward(self):
        for _ in range(20000): pass
class Block:
    def forward(self):
        for _ in range(1): Linear().forward()
def run(): pool.submit(Block().forward).result()
)";
  project.write("m.py", code);
  start_with(project,
             "[[suite]]\nname = 's'\nharness = 'python'\nfunction = 'm:run'\n" + kFewPairs);
  project.write("m.py", flopgate::replace_all(code, "range(1)", "range(40)"));
  CHECK_THAT(project.check().exits(1).out, has("forward (changed), calling") && has("m.py:8"));
}
