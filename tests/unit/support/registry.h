/* The list of test cases, as the GoogleTest shim sees it. */
#ifndef TESTS_UNIT_REGISTRY_H
#define TESTS_UNIT_REGISTRY_H

#ifdef __cplusplus
extern "C" {
#endif

typedef struct test_case {
    const char *suite, *name, *file;
    int line;
    void (*body)(void);
    struct test_case *next;
} test_case_t;

typedef enum { TEST_PASSED, TEST_FAILED, TEST_SKIPPED } test_verdict_t;

typedef struct {
    test_verdict_t verdict;
    const char *file;
    int line;
    char message[2048];
} test_outcome_t;

void test_register(test_case_t *test);
const test_case_t *test_first(void);
/* The outcome is valid until the next run. */
const test_outcome_t *test_run(const test_case_t *test);

#ifdef __cplusplus
}
#endif

#endif
