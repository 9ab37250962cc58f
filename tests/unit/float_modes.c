/* Results do not depend on the caller's rounding mode or flush-to-zero flags. */
#include <fenv.h>
#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

#include "support/job.h"

/* The register that holds both the rounding mode and the flush flags, less its sticky flags. */
#if defined(__x86_64__)
enum { FLUSH_FLAGS = 0x8040 };
static unsigned get_control(void) {
    return _mm_getcsr() & ~0x3Fu;
}
static void set_control(unsigned value) {
    _mm_setcsr(value);
}
#elif defined(__aarch64__)
enum { FLUSH_FLAGS = 1 << 24 | 1 << 19 };
static unsigned get_control(void) {
    uint64_t value;
    __asm__ volatile("mrs %0, fpcr" : "=r"(value));
    return (unsigned)value;
}
static void set_control(unsigned value) {
    __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)value));
}
#else
enum { FLUSH_FLAGS = 0 };
static unsigned get_control(void) {
    return (unsigned)fegetround();
}
static void set_control(unsigned value) {
    fesetround((int)value);
}
#endif

typedef struct {
    int rounding;
    bool flush;
} float_mode_t;

static const float_mode_t modes[] = {
    {FE_UPWARD, true}, {FE_DOWNWARD, false}, {FE_TOWARDZERO, false}, {FE_TONEAREST, true}};

static void check_in_mode(const job_t *job, float_mode_t mode,
                          prim_status_t (*run)(const job_t *, prim_stream_t)) {
    prim_stream_t stream = test_stream();
    job_reset(job);
    fenv_t saved;
    fegetenv(&saved);
    fesetround(mode.rounding);
    if (mode.flush) set_control(get_control() | FLUSH_FLAGS);
    unsigned before = get_control();
    prim_status_t status = run(job, stream);
    unsigned after = get_control();
    fesetenv(&saved);
    CHECK_OK(status);
    CHECK_INT(after, before);
    job_check_result(job);
}

static void check_in_every_mode(const problem_t *problem) {
    job_t *job = job_prepare(problem);
    do {
        job_note(job, prim_primitive_desc_get_impl_name(job->pd));
        job_instantiate(job);
        for (int m = 0; m < COUNT_OF(modes); m++)
            check_in_mode(job, modes[m], job_execute);
    } while (prim_primitive_desc_next_impl(job->pd) == PRIM_SUCCESS);
    job_note(job, "the immediate call");
    for (int m = 0; m < COUNT_OF(modes); m++)
        check_in_mode(job, modes[m], job_call);
}

static void check_conversions(int count) {
    uint64_t *any_bits = allocate(count, sizeof *any_bits), *tiny = allocate(count, sizeof *tiny);
    for (int i = 0; i < count; i++) {
        any_bits[i] = hash(i);
        tiny[i] = hash(i) & 0x80FFFFFF; /* half are subnormal in f32 */
    }
    const char *f32 = format("f32 %d", count);
#define CHECK_TO(src, type, ...)                                                                   \
    check_in_every_mode(PROBLEM(REORDER, src, format("%s %d", type, count), __VA_ARGS__))
    CHECK_TO(f32, "s8", .bits = NULL);
    CHECK_TO(f32, "f16", .bits = any_bits);
    CHECK_TO(f32, "f8_e4m3", .bits = any_bits);
    CHECK_TO(f32, "bf16", .bits = tiny);
    CHECK_TO(f32, "f64", .bits = tiny);
    CHECK_TO(f32, "bool", .bits = tiny);
    CHECK_TO(f32, "f32", .bits = tiny, .quants = {SCALES(SRC, "0.7"), SCALES(DST, "3")});
    CHECK_TO(f32, "u8", .quants = {SCALES(DST, "0.7")}, .beta = 0.3f);
    CHECK_TO(format("f16 %d", count), "f32", .bits = any_bits);
    CHECK_TO(format("s32 %d", count), "f32", .bits = any_bits);
    CHECK_TO(format("u64 %d", count), "f64", .bits = any_bits);
}

TEST(float_modes, do_not_matter_on_the_calling_thread) {
    check_conversions(1003);
}

/* The first threaded run happens in an odd mode, which the workers that it starts inherit. */
TEST(float_modes, do_not_matter_on_worker_threads) {
    skip_unless_cpu();
    force_threads();
    check_conversions(20011);
}
