/* A call, planning included, uses at most 64 KiB of stack. */
#include <pthread.h>
#include <string.h>

#include "support/job.h"

enum { STACK_BUDGET = 64 << 10, STACK_BYTES = 1 << 20, FILL_BYTE = 0xA5 };

#define CHECK_STACK_USE(...) check_stack_use(PROBLEM(__VA_ARGS__))

typedef struct {
    const job_t *job;
    prim_stream_t stream;
    prim_status_t status;
    const uint8_t *caller_frame;
} call_t;

static void *make_call(void *argument) {
    call_t *call = argument;
    call->caller_frame = __builtin_frame_address(0);
    call->status = job_call(call->job, call->stream);
    return nullptr;
}

static void check_stack_use(const problem_t *problem) {
    const job_t *job = job_ready(problem);
    job_note(job, "the immediate call");
    uint8_t *stack = memset(allocate(STACK_BYTES, 1), FILL_BYTE, STACK_BYTES);
    call_t call = {.job = job, .stream = test_stream(), .caller_frame = stack + STACK_BYTES};
    pthread_attr_t attributes;
    pthread_t thread;
    CHECK_INT(pthread_attr_init(&attributes), 0);
    const int error = pthread_attr_setstack(&attributes, stack, STACK_BYTES) ||
                      pthread_create(&thread, &attributes, make_call, &call) ||
                      pthread_join(thread, nullptr);
    pthread_attr_destroy(&attributes);
    CHECK_INT(error, 0);
    CHECK_INT(call.status, PRIM_SUCCESS);
    job_check_result(job);
    while (*stack == FILL_BYTE)
        stack++;
    if (call.caller_frame - stack > STACK_BUDGET)
        FAIL("the call used %td bytes of stack", call.caller_frame - stack);
}

static void check_deep_plans(void) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || !defined(__OPTIMIZE__)
    test_skip("the budget is for optimized builds without sanitizers");
#endif
    const char *const pairs[][2] = {{"s4", "s64"},  {"f64", "u4"},  {"u4", "u4"},
                                    {"f32", "f32"}, {"u8", "bf16"}, {"f4_e2m1", "f64"}};
    for (int p = 0; p < COUNT_OF(pairs); p++) {
        const char *from = pairs[p][0], *to = pairs[p][1];
        CHECK_STACK_USE(REORDER, format("%s 191x3x95", from), format("%s 191x3x95 cba", to));
        CHECK_STACK_USE(REORDER, format("%s 256x192", from), format("%s 256x192 ba", to), .beta = 1,
                        .quants = {SCALES(SRC, NULL, .mask = 3, .type = PRIM_F16),
                                   SCALES(DST, NULL, .mask = 3, .groups = "2x1")});
        CHECK_STACK_USE(STACK, format("%s 24x20x20 bca *3", from), format("%s 24x20x20x3", to),
                        .axis = 3, .quants = {SCALES(DST, NULL, .mask = 1)});
        CHECK_STACK_USE(CONCAT, format("%s 300x3 ba *40", from), format("%s 300x120", to),
                        .axis = 1, .quants = {SCALES(DST, NULL, .mask = 2)});
    }
    CHECK_STACK_USE(REORDER, "u8 256x1024", "u8 256x1024 ba");
    /* The deepest recursion of the splitter: a block in each of many dimensions. */
    CHECK_STACK_USE(REORDER, "u8 3x3x3x3x3x3x3x3x3x3",
                    "f16 3x3x3x3x3x3x3x3x3x3 ABCDEFGHIJ2a2b2c2d2e2f2g2h2i2j",
                    .quants = {SCALES(DST, "2")});
}

TEST(stack_budget, holds_on_the_calling_thread) {
    skip_unless_cpu();
    CHECK_OK(prim_stream_set_max_threads(test_stream(), 1));
    check_deep_plans();
}

TEST(stack_budget, holds_with_the_pool_and_nontemporal_stores) {
    skip_unless_cpu();
    force_threads();
    check_deep_plans();
}
