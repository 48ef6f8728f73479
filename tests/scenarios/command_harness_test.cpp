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

TEST_CASE("a base that fails or leaves out a row only once is listed again") {
  const Project project;
  const std::string once = "mkdir '" + project.outside("once").string() + "' 2>/dev/null";
  const std::string stumble = GENERATE("exit 1", "exit 0");
  print_table(project, "add,8,2,1,8\\n",
              "if " + once + "; then " + stumble + "; fi; echo mul,8,4,1,8");
  start_with(project, recipe("ops"));
  print_table(project, "add,8,2,1,8\\nmul,8,12,1,8\\n");
  CHECK(project.check().exits(1).status_of("mul/n:8") == "worse");
}

TEST_CASE("rows that stop fitting the mapping are no pass, until that is accepted") {
  const Project project;
  write_script(project, "bench", "for i in 1 2 3 4 5; do echo 900 ms; done");
  start_with(project,
             "[[suite]]\nname = 's'\nharness = 'command'\ncommand = './bench'\n"
             "pattern = '(?<t>\\d+) ms'\ntime = '{t} ms'\n");
  write_script(project, "bench", "echo 900 ms; for i in 2 3 4 5; do echo 2.7 s; done");
  CHECK(project.check().exits(1).status_of("s") == "changed");
  project.accept().exits(0);
  CHECK(project.check().exits(0).status_of("s") == "accepted");
}

TEST_CASE("an older commit is not compared by another mapping unseen") {
  const Project project;
  print_table(project, kTwoOps);
  project.write("flopgate.toml", flopgate::replace_all(recipe("ops"), "} us", "} ms"));
  project.commit();
  const std::string old = project.id();
  SECTION("as a stand-in") {
    write_script(project, "bench", "exit 1");
    start_with(project, recipe("ops"));
    print_table(project, kTwoOps);
    CHECK(project.check().exits(1).status_of("add/n:8") == "changed");
  }
  SECTION("as the reference") {
    start_with(project, recipe("ops"));
    project.accept({"--reference", old}).exits(0);
    project.merge();
    project.write("notes", "");
    CHECK(project.check().status_of("add/n:8", "drift") == "inconclusive");
  }
}

TEST_CASE("cases that give one name are refused") {
  const Project project;
  print_table(project, kTwoOps);
  start_with(project,
             flopgate::replace_all(recipe("ops"), "--csv", "{case}") + "cases = ['a', 'b']");
  CHECK_THAT(project.check().exits(2).err, has("put {case} in the key case"));
}

TEST_CASE("the base never runs what was built in the working tree") {
  Project project;
  project.write(".gitignore", "build\n");
  project.write("make.sh",
                "cc -shared -fPIC k.c -o libk.so\n"
                "cc b.c -L. -lk -Wl,-rpath,'$ORIGIN',--enable-new-dtags -o b\n"
                "mkdir -p \"$1\"; mv b libk.so \"$1\"\n");
  project.write("k.c", "int k() { return 1; }");
  project.write("b.c",
                "#include <stdio.h>\n#include <unistd.h>\nint k();\n"
                "int main() { usleep(100000); printf(\"t\\n%d\\n\", k()); }");
  const std::string command =
      GENERATE("{build}/b", "b", "nice {repo}/build/b", "cd {repo} && build/b");
  start_with(project,
             "[build]\ncommands = ['sh make.sh {build}']\n[[suite]]\nname = 's'\nharness = "
             "'command'\nread = 'csv'\ntime = '{t} us'\ncommand = '" +
                 command + "'\n");
  project.write("k.c", "int k() { return 3; }");
  project.shell("sh make.sh build");
  project.shell("cp -r build ../installed");
  project.environment["LD_LIBRARY_PATH"] = project.outside("installed");
  project.environment["PATH"] += ":" + (project.root / "build").string();
  if (command == "{build}/b") {
    CHECK(project.check().exits(1).find("s")["ratio"].asDouble() == Approx(3));
  } else {
    CHECK_THAT(project.check().exits(2).err, has("compares nothing"));
  }
}

TEST_CASE("a whole process that gains one wait is worse") {
  const Project project;
  const auto write_program = [&](const std::string& more) {
    project.write("b.c",
                  "#include <unistd.h>\nint main() { for (volatile int i = 0; i < 3000000; i++); " +
                      more + " }");
  };
  write_program("");
  start_with(project,
             "[build]\ncommands = ['cc b.c -o {build}/b']\n[[suite]]\nname = 's'\nharness = "
             "'command'\ncommand = '{build}/b'\nread = 'none'\n");
  write_program("usleep(200000);");
  CHECK(project.check().exits(1).status_of("s") == "worse");
}

TEST_CASE("two logs that round a rate in opposite ways claim the same") {
  const Project project;
  write_script(project, "bench", "echo 0.0595 100");
  start_with(project,
             "[[suite]]\nname = 's'\nharness = 'command'\ncommand = './bench'\ntime = '{t} s'\n"
             "pattern = '(?<t>\\S+) (?<r>\\S+)'\n[[rule]]\nmatch = '*'\nflops = '6 * 10^12'\n"
             "flops_rate = '{r} TFLOP/s'");
  write_script(project, "bench", "echo 0.0605 100");
  CHECK(project.check().exits(0).status_of("s", "claimed_flops") == "same");
}

TEST_CASE("init --command builds a program behind a setting, and prints its names as text") {
  const Project project;
  project.write("Makefile", "bench:\n\tcp bench.in bench\n");
  write_script(project, "bench.in", "echo op,us; echo '##[error]a,1'");
  project.commit();
  const Answer answer =
      project.flopgate({"init", "--command", "OMP_NUM_THREADS=1 ./bench"}).exits(0);
  CHECK_THAT(answer.out + answer.err, has("error]a") && !has("##[error]"));
}
