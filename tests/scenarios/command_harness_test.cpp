// harness = "command", with the manual's recipes.
#include "scenarios/support/recipes.hpp"

namespace {

void print_table(const Project& project, const std::string& rows, const std::string& then = "") {
  write_script(project, "bench",
               "echo >> '" + project.outside("launches").string() +
                   "'\nprintf 'op,n,avg_us,min_us,flops\\n" + rows + "'\n" + then);
}

const std::string kTwoOps = "add,8,2,1,8\\nmul,8,4,1,8\\n";

}  // namespace

TEST_CASE("a program's CSV is gated, counted, accepted, recorded, bisected and compared") {
  const Project project;
  print_table(project, kTwoOps);
  start_with(project, recipe("ops") + "[[rule]]\nmatch = '*'\nflops = 'n'\n");
  project.shell("./bench > ../base.csv");
  project.commit();
  print_table(project, "add,8,2,1,8\\nmul,8,5,1,8\\n");
  const Answer slower = project.check().exits(1);
  CHECK(slower.status_of("add/n:8") == "same");
  CHECK(slower.status_of("add/n:8", "claimed_flops") == "same");
  CHECK(slower.find("mul/n:8")["ratio"].asDouble() == Approx(1.25));

  project.shell("./bench > ../head.csv");
  project.judge("compare", {"../base.csv", "../base.csv", "--config", "flopgate.toml"}).exits(0);
  project.flopgate({"record", "HEAD", "--import", "../base.csv"}).exits(0);
  CHECK_THAT(project.flopgate({"history"}).exits(0).err, !has("damaged"));
  CHECK(project.judge("compare", {"../base.csv", "../head.csv", "--config", "flopgate.toml"})
            .find("mul/n:8")["head"]
            .asDouble() == 5000.0);
  project.commit();
  const std::string guilty = project.id();
  project.commit();
  CHECK_THAT(
      project.flopgate({"bisect", "--good", "main", "--bad", "HEAD", "--filter", "mul/*"}).out,
      has(guilty.substr(0, 7)));
  project.flopgate({"record", "main..HEAD"}).exits(0);
  CHECK_THAT(project.flopgate({"history", "--json", "-"}).exits(0).out, has("mul/n:8"));
  project.accept({"--slower", "mul/*", "--by", "30%", "--reason", "safer"}).exits(0);
  CHECK(project.check().exits(0).status_of("mul/n:8") == "accepted");
}

TEST_CASE("a program that fails quietly does not pass") {
  const Project project;
  print_table(project, kTwoOps);
  start_with(project, recipe("ops"));
  print_table(project, "add,8,2,1,8\\n");
  CHECK(project.check().exits(1).status_of("mul/n:8") == "removed");
  print_table(project, "add,8,2,1,8\\nmul,8,0,1,8\\n");
  CHECK_THAT(project.check().exits(2).err, has("avg_us=0"));
  print_table(project, "");
  CHECK_THAT(project.check().exits(2).err, has("no rows"));
  print_table(project, kTwoOps, "exit 3");
  CHECK_THAT(project.check().exits(2).err, has("status 3"));
  project.write("flopgate.toml", flopgate::replace_all(recipe("ops"), "--csv", "| cat"));
  CHECK_THAT(project.check().exits(2).err, has("status 3"));
  // Its second row goes missing in the fourth launch.
  project.write("flopgate.toml", recipe("ops"));
  print_table(project, "add,8,2,1,8\\n",
              "echo >> count; [ $(wc -l < count) = 4 ] || echo mul,8,4,1,8");
  CHECK_THAT(project.check().exits(2).err, has("gave no result for it"));
}

TEST_CASE("a file that an earlier launch left, or that is committed, is not read") {
  const Project project;
  print_table(project, kTwoOps);
  project.shell("./bench > out.csv");
  start_with(project,
             flopgate::replace_all(recipe("ops"), "--csv", ">> out.csv") + "output = 'out.csv'\n");
  project.write("notes", "");
  project.check().exits(0);
  project.write("flopgate.toml", recipe("ops") + "output = 'out.csv'\n");
  CHECK_THAT(project.check().exits(2).err, has("did not write out.csv"));
  project.write("flopgate.toml", recipe("ops") + "output = '{repo}/out.csv'\n");
  CHECK_THAT(project.check().exits(2).err, has("your working tree"));
  CHECK(fs::exists(project.root / "out.csv"));
}

TEST_CASE("a changed mapping fails until it is accepted, and for that mapping alone") {
  const Project project;
  print_table(project, kTwoOps);
  start_with(project, recipe("ops"));
  for (const std::string time : {"{avg_us} ns", "{min_us} us"}) {
    project.write("flopgate.toml", flopgate::replace_all(recipe("ops"), "{avg_us} us", time));
    const Answer answer = project.check().exits(1);
    CHECK(answer.status_of("add/n:8") == "changed");
    CHECK_THAT(answer.markdown, has("mapping changed"));
    project.shell("'" FLOPGATE "'" +
                  answer.find("add/n:8")["next"][0]["command"].asString().substr(8));
    CHECK(project.check().exits(0).status_of("add/n:8") == "accepted");
  }
  project.merge();
  project.write("flopgate.toml", recipe("ops"));
  project.check().exits(1);
}

TEST_CASE("with a list of cases each runs alone, and a whole process can be timed") {
  const Project project;
  write_script(project, "run",
               "echo \"$1\" >> '" + project.outside("ran").string() + "'; sleep $(cat seconds)");
  project.write("seconds", "0.01");
  start_with(project,
             "[[suite]]\nname = 's'\nharness = 'command'\ncommand = './run {case}'\nread = "
             "'none'\ncases = ['a $b', 7]\n[time]\ntolerance = '50%'\n");
  project.write("seconds", "0.1");
  CHECK(project.check({"--filter", "a*"}).exits(1).status_of("a $b") == "worse");
  CHECK(project.shell("sort -u ../ran") == "a $b\n");
}

TEST_CASE("a logged TFLOP/s is held against a model, and a changed formula is no speed-up") {
  const Project project;
  project.write("config.json",
                R"({"model_type": "llama", "hidden_size": 4096, "intermediate_size": 11008,
    "num_hidden_layers": 32, "num_attention_heads": 32, "vocab_size": 32000})");
  project.flopgate({"flops", "--model", "config.json", "--seq", "2048", "--json", "../flops.json"})
      .exits(0);
  // Six FLOPs for each weight and token, and the causal pairs.
  const auto write_trainer = [&](const std::string& pairs) {
    project.write("train.py",
                  "flops = 6 * 2048 * (32 * (4 * 4096**2 + 3 * 4096 * 11008) + 4096 * 32000) + 12 "
                  "* 32 * 4096 * " +
                      pairs + R"(
for seconds in 9, 3, 0.5, 0.5, 0.5:
    print(f"seconds: {seconds:.3f}, TFLOP/s/device: {flops / 8 / seconds / 1e12:.1f}"))");
  };
  write_trainer("2048 * 2049 // 2");
  start_with(project, recipe("train"));
  project.write("notes", "");
  CHECK(project.check().exits(0).status_of("train", "claimed_flops") == "same");
  write_trainer("2048 * 2048");
  const Answer answer = project.check({"--suite", "train"}).exits(1);
  CHECK(answer.status_of("train") == "same");
  CHECK(answer.status_of("train", "claimed_flops") == "changed");
  project.accept();
  project.check().exits(1);
}

TEST_CASE("init --command builds a program, proposes its mapping and shows its cases") {
  const Project project;
  print_table(project, kTwoOps);
  project.shell("mv bench bench.sh");
  project.write("Makefile", "bench:\n\tcp bench.sh bench\n");
  project.commit();
  CHECK_THAT(project.flopgate({"init", "--command", "./bench --csv"}).exits(0).out,
             has("time = \"{avg_us} us\"") && has("mul  4 us"));
  project.check().exits(0);
  const std::string config = project.read("flopgate.toml");
  CHECK_THAT(project.flopgate({"init", "--command", "true"}).exits(0).out,
             has("read = \"none\"") && has("add this suite"));
  CHECK(project.read("flopgate.toml") == config);
}
