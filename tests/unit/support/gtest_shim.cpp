// Hands the C test cases to GoogleTest. An argument NAME=VALUE sets an environment variable, so
// that the command which CTest prints is enough to repeat a run.
#include <cstdlib>
#include <cstring>

#include <gtest/gtest.h>

#include "registry.h"

namespace {

class CTest : public testing::Test {
  public:
    explicit CTest(const test_case_t *test) : test_(test) {}

  private:
    void TestBody() override {
        const test_outcome_t *outcome = test_run(test_);
        if (outcome->verdict == TEST_SKIPPED) GTEST_SKIP() << outcome->message;
        if (outcome->verdict == TEST_FAILED)
            ADD_FAILURE_AT(outcome->file, outcome->line) << outcome->message;
    }

    const test_case_t *test_;
};

} // namespace

int main(int argc, char **argv) {
    testing::InitGoogleTest(&argc, argv);
    for (int i = 1; i < argc; i++)
        if (argv[i][0] != '-' && std::strchr(argv[i], '=')) putenv(argv[i]);
    for (const test_case_t *test = test_first(); test; test = test->next)
        testing::RegisterTest(test->suite, test->name, nullptr, nullptr, test->file, test->line,
                              [test]() -> CTest * { return new CTest(test); });
    return RUN_ALL_TESTS();
}
