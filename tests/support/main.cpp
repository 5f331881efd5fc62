// Exits with CTest's skip code if every case that the command line selects is skipped.

#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <vector>

namespace {

constexpr int skip_exit_status = 77;

unsigned selected_cases = 0;

/// Notes how many cases a run or a query has selected.
struct CaseCounter : doctest::IReporter {
  explicit CaseCounter(const doctest::ContextOptions& /*options*/) {}

  void test_run_end(const doctest::TestRunStats& stats) override {
    selected_cases = stats.numTestCasesPassingFilters;
  }
  void report_query(const doctest::QueryData& query) override {
    if (query.run_stats != nullptr) test_run_end(*query.run_stats);
  }
  void test_run_start() override {}
  void test_case_start(const doctest::TestCaseData&) override {}
  void test_case_reenter(const doctest::TestCaseData&) override {}
  void test_case_end(const doctest::CurrentTestCaseStats&) override {}
  void test_case_exception(const doctest::TestCaseException&) override {}
  void test_case_skipped(const doctest::TestCaseData&) override {}
  void subcase_start(const doctest::SubcaseSignature&) override {}
  void subcase_end() override {}
  void log_assert(const doctest::AssertData&) override {}
  void log_message(const doctest::MessageData&) override {}
};

REGISTER_LISTENER("case counter", 0, CaseCounter);

}  // namespace

int main(int argc, char** argv) {
  doctest::Context tests(argc, argv);
  const int status = tests.run();
  if (status != 0 || tests.shouldExit() || selected_cases != 0) return status;
  // No case has run. If none is even skipped, the selection is a mistake.
  std::vector<const char*> query(argv, argv + argc);
  query.insert(query.end(), {"--no-skip", "--count"});
  doctest::Context(static_cast<int>(query.size()), query.data()).run();
  return selected_cases != 0 ? skip_exit_status : EXIT_FAILURE;
}
