// hone bench, hone compare, and their file.

#include "support/csv.hpp"
#include "tests/tuner/console.hpp"
#include "tuner/research/results.hpp"

namespace hone::test {
namespace {

TEST_CASE("bench times a kernel on the device, and gives its rate") {
  const Console console;
  const Document row =
      console.json("research_tool bench columns --n 5000 --rounds 2 --repeats 3 --label one");
  CHECK(row["label"] == "one");
  CHECK(row["device"] == Device("opencl").info().name);
  CHECK(row["config"] == Document{{"guard", true}});
  CHECK(row["repeats"] == 6);
  CHECK(row["gb_per_s"].get<double>() ==
        doctest::Approx(9 * 5000 * 4 / row["time_us"].get<double>() / 1e3).epsilon(0.01));
}

TEST_CASE("bench appends to a file of either kind, through the workload's own run, and pivots it") {
  for (const std::string file : {"r.csv", "r.json"}) {
    const Console console;
    const std::string words = "research_tool bench scripted --results " + file;
    console.expect("export PACE=1; " + words + " --n 10,20 --label old");
    console.expect("export PACE=9; " + words + " --n 20 --label '=1+1'");
    const std::string table =
        "label,scripted n=10,scripted n=20,scripted "
        "n=30\nold,10.000,20.000,\n'=1+1,,40.000,60.000\n";
    CHECK(console.expect("export PACE=2; " + words + " --n 20,30 --label '=1+1' --pivot --csv") ==
          table);
    CHECK(console.expect("research_tool bench --pivot --csv --results " + file) == table);
    CHECK(console.json("research_tool bench --pivot --results " + file)["rows"][1]["label"] ==
          "=1+1");
    CHECK(research::read_results(console.folder / file)->size() == 5);
    check_holds(console.read(file), file == "r.csv" ? "\n'=1+1," : "\"label\": \"=1+1\"");
  }
}

TEST_CASE("a row's error is the larger of what its rounds and its runs show") {
  const Console console;
  // Rounds of 100, 102 and 104 have a standard deviation of 2.
  const Document drifting =
      console.json("export PACE=1 DRIFT=2; research_tool bench scripted --n 100 --rounds 3");
  CHECK(drifting["time_us"] == 102);
  CHECK(drifting["error_us"].get<double>() == doctest::Approx(1.2533 * 2 / 1.7321).epsilon(1e-3));
  const Document steady =
      console.json("export PACE=1; research_tool bench scripted --n 100 --rounds 1 --repeats 4");
  CHECK(steady["error_us"] == 0.063);
}

TEST_CASE("the label is the git revision, and says when the checkout differs from it") {
  const Console console;
  const std::string revision = console
                                   .expect(
                                       "git init -q . && echo 1 > f && git add f && git -c "
                                       "user.name=t -c user.email=t@t commit -qm f"
                                       " && git rev-parse HEAD")
                                   .substr(0, 12);
  CHECK(console.json("research_tool bench scripted --n 1")["label"] == revision);
  CHECK(console.json("echo 2 > f; research_tool bench scripted --n 1")["label"] ==
        revision + "-dirty");
}

TEST_CASE("a file of problems may name several workloads, and a wrong one does not stop the rest") {
  const Console console;
  console.write("p.json", R"({"format": "hone-problems", "version": 1, "problems": [
    {"workload": "scripted", "problem": {"n": 13}, "count": 2},
    {"workload": "columns", "problem": {"n": 10}}]})");
  const Document rows = console.json(
      "research_tool bench --problems p.json --rounds 1 --results r.csv", 1)["results"];
  CHECK(rows[0]["time_us"].is_null());
  CHECK(rows[0]["failure"] == "scripted: 13 is wrong");
  CHECK(rows[1]["time_us"] > 0);
  CHECK(console.json("research_tool compare r.csv r.csv", 1)["failed"] == 1);
}

TEST_CASE("compare fails on a slowdown only beyond both the noise and the threshold") {
  const Console console;
  const std::string heading = "label,workload,problem,time_us,error_us\n";
  console.write("a.csv", heading + "a,w,n=1,100,0.1\na,w,n=2,100,0.1\na,w,n=3,100,3\n" +
                             "a,w,n=4,100,0.1\na,w,n=5,100,0.1\n");
  console.write("b.csv", heading + "b,w,n=1,105,0.1\nb,w,n=2,101,0.1\nb,w,n=3,105,4\n" +
                             "b,w,n=4,90,0.1\nb,w,n=6,100,0.1\n");
  const Document result = console.json("hone compare a.csv b.csv", 1);
  std::vector<std::string> verdicts;
  for (const Document& change : result["changes"]) verdicts.push_back(change["verdict"]);
  CHECK(verdicts == std::vector<std::string>{"slower", "same", "same", "faster", "removed", "new"});
  check_holds(console.expect("hone compare a.csv b.csv", 1), "+5.0% ± 15.3%");
  console.expect("hone compare a.csv b.csv --threshold 6%");
  CHECK(console.json("hone compare a.csv b.csv --threshold 0.5", 1)["slower"] == 2);

  console.expect("cat a.csv b.csv | sed 's/^a,/abc,/; s/^b,/abd,/' > both.csv");
  CHECK(console.json("hone compare abc abd --results both.csv", 1)["slower"] == 1);
  console.refuses("hone compare ab abd --results both.csv",
                  "'ab' is ambiguous; valid labels: abc, abd");
  console.refuses("hone compare a.csv", "two files");
  console.refuses("hone compare a.csv c.csv", "c.csv: there is no such file");
  console.write("c.csv", heading + "c,other,n=1,100,1\n");
  console.refuses("hone compare a.csv c.csv", "no problem in common");
}

TEST_CASE("the stored samples read alike, and so does what a spreadsheet saves") {
  const std::string folder = HONE_SOURCE_DIR "/tests/released/formats/";
  const auto summary = [](const std::string& text) {
    std::string all;
    for (const research::BenchRow& row : research::parse_results(text, "file")) {
      all += row.label + "|" + row.problem_key() + "|" + row.conditions + "|" + row.config + "|" +
             std::to_string(row.time_us.value_or(-1)) + "|" + std::to_string(row.error_us) + "\n";
    }
    return all;
  };
  const std::string csv = read_text(folder + "bench-v1.csv");
  const std::string expected = summary(csv);
  check_holds(expected, "=tiled|gemv cols=933, rows=851");
  CHECK(summary(read_text(folder + "bench-v1.json")) == expected);
  CHECK(summary("\xEF\xBB\xBFResults\r\n\r\n" +
                replaced(replaced(csv, "\n", "\r\n,,\r\n"), "time_us", " Time_US")) == expected);
  std::string european;
  for (detail::CsvRow& row : detail::parse_csv(csv, ',')) {
    for (std::size_t i = 9; i < 12; ++i) std::ranges::replace(row.cells.at(i), '.', ',');
    european += detail::csv_line(row.cells, ';') + "\n";
  }
  CHECK(summary(european) == expected);
}

TEST_CASE("any text survives a trip through CSV, and none starts as a formula") {
  const std::vector<std::string> cells{"=A1",  "'=A1",      "'a",   "+1", "@x",
                                       "a;=b", "\"q\", \"", "a\nb", ""};
  const std::string line = detail::csv_line(cells);
  CHECK(line == "'=A1,''=A1,'a,'+1,'@x,\"a;=b\",\"\"\"q\"\", \"\"\",\"a\nb\",");
  CHECK(detail::parse_csv(line, ',').at(0).cells == cells);
}

TEST_CASE("a file that is not bench's is refused with its place, and left as it is") {
  const Console console;
  const std::string heading = "label,workload,problem,time_us,error_us,version\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"name,size\nx,1\n", "r: expected the results of `hone bench`"},
      {heading + "\na,w,n=1,fast,1\n", "r:3: time_us"},
      {heading + "a,w,n=1,-5,1\n", "r:2: time_us is -5"},
      {heading + "a,w,n=1,5\n", "r:2: it has a time_us and no error_us"},
      {heading + "a,w,m=1,n=1,5,1,1\n", "r:2: expected 6 cells, found 7"},
      {heading + "a,w,\"n=1,5,1\n", "r:2: a quote is never closed"},
      {heading + "a,w,n=1,5,1,2\n", "from a newer hone"},
      {R"({"format": "hone-bench", "version": 1, "rows": [3]})", "r: row 1: it is not an object"},
      {R"({"format": "hone-problems", "version": 1})", "hone-bench"}};
  for (const auto& [text, cause] : cases) {
    console.write("r", text);
    console.refuses("research_tool bench scripted --n 1 --results r", cause);
    CHECK(console.read("r") == text);
  }
}

TEST_CASE("a row takes the columns and the form of the file that it joins") {
  const Console console;
  const std::string start = "time_us;note;error_us;label;workload;problem\r\n1,5;mine;0;a;w;n=1";
  console.write("r.csv", start);
  console.expect("export PACE=1; research_tool bench scripted --n 7 --label b --results r.csv");
  CHECK(console.read("r.csv") == start + "\r\n7.0;;0.012;b;scripted;n=7\r\n");
}

}  // namespace
}  // namespace hone::test
