/* The CUDA engine inside someone else's program. These run on the mock driver, or on a real one. */
#include "error_records.h"
#include "gpu/device.h"
#include "mock/mock.h"
#include "support/job.h"

#include <dlfcn.h>

#define CHECK_CU(call) CHECK_INT(call, CUDA_SUCCESS)

static mock_cuda_t *get_mock(void) {
    mock_cuda_t *mock = dlsym(RTLD_DEFAULT, "mock_cuda");
    if (!mock) test_skip("only the mock driver counts calls and fails on request");
    return mock;
}

static void release_engine(void *engine) {
    prim_engine_destroy(engine);
}

static prim_engine_t own_engine(prim_engine_t engine) {
    return own(engine, release_engine);
}

static CUcontext get_context(prim_engine_t engine) {
    void *device, *context;
    CHECK_OK(prim_engine_get_native(engine, &device, &context));
    return context;
}

static CUcontext get_current_context(void) {
    CUcontext context;
    CHECK_CU(cuCtxGetCurrent(&context));
    return context;
}

static CUstream get_native_stream(void) {
    void *native;
    CHECK_OK(prim_stream_get_native(test_stream(), &native));
    return native;
}

static void pop_context(void *) {
    CUcontext popped;
    cuCtxPopCurrent(&popped);
}

static void release_native_stream(void *stream) {
    cuStreamDestroy(stream);
}

static void release_graph(void *graph) {
    cuGraphDestroy(graph);
}

static void release_executable_graph(void *graph) {
    cuGraphExecDestroy(graph);
}

/* Until the case ends. */
static void push_test_context(void) {
    CUcontext context = get_context(test_engine());
    CHECK_CU(cuCtxPushCurrent(context));
    own(context, pop_context);
}

static CUstream new_native_stream(unsigned flags) {
    CUstream stream;
    CHECK_CU(cuStreamCreate(&stream, flags));
    return own(stream, release_native_stream);
}

static prim_stream_t wrap_stream(CUstream native) {
    prim_stream_t stream;
    CHECK_OK(prim_stream_create_from_native(&stream, test_engine(), native));
    return own_stream(stream);
}

static void begin_capture(CUstream stream) {
    CHECK_CU(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
}

/* Fails if the capture was invalidated. */
static CUgraphExec end_capture(CUstream stream) {
    CUgraph graph;
    CUgraphExec executable;
    CHECK_CU(cuStreamEndCapture(stream, &graph));
    CHECK_CU(cuGraphInstantiate(&executable, own(graph, release_graph), 0));
    return own(executable, release_executable_graph);
}

static void restore_system(void *saved) {
    get_mock()->system = *(struct mock_system *)saved;
}

/* What the mock reports, to be changed until the case ends. */
static struct mock_system *override_system(void) {
    struct mock_system *saved = allocate(1, sizeof *saved);
    *saved = get_mock()->system;
    own(saved, restore_system);
    return &get_mock()->system;
}

/* A concat of s32 vectors, whose elements count up from `first` through all the sources. */
typedef struct {
    prim_primitive_desc_t pd;
    int n, width;
    prim_exec_arg_t *args; /* the sources, then dst */
} concat_t;

static void fill_sources(const concat_t *concat, int32_t first) {
    int32_t *values = allocate((size_t)concat->width, sizeof *values);
    for (int i = 0; i < concat->n; i++) {
        for (int j = 0; j < concat->width; j++)
            values[j] = first++;
        upload(concat->args[i].memory, values);
    }
}

static concat_t new_concat(int n, int width, const char *dst_tag) {
    concat_t concat = {NULL, n, width, allocate((size_t)n + 1, sizeof *concat.args)};
    prim_memory_desc_t src, dst;
    CHECK_OK(prim_memory_desc_init_by_tag(&src, 1, (prim_dim_t[]){width}, PRIM_S32, "a"));
    CHECK_OK(prim_memory_desc_init_by_tag(&dst, 1, (prim_dim_t[]){n * width}, PRIM_S32, dst_tag));
    const prim_memory_desc_t **srcs = allocate((size_t)n, sizeof *srcs);
    for (int i = 0; i < n; i++) {
        srcs[i] = &src;
        concat.args[i] = (prim_exec_arg_t){PRIM_ARG_SRC(i), new_memory(&src, PRIM_MEMORY_ALLOCATE)};
    }
    concat.args[n] = (prim_exec_arg_t){PRIM_ARG_DST(0), new_memory(&dst, PRIM_MEMORY_ALLOCATE)};
    CHECK_OK(prim_concat_primitive_desc_create(&concat.pd, test_engine(), &dst, n, 0, srcs, NULL));
    own_pd(concat.pd);
    fill_sources(&concat, 0);
    return concat;
}

/* One that needs a scratchpad. */
static concat_t new_tentative_concat(void) {
    const concat_t concat = new_concat(2, 3, "A4a");
    CHECK_OK(prim_primitive_desc_next_impl(concat.pd));
    CHECK_TEXT(prim_primitive_desc_get_impl_name(concat.pd), "ref:tentative");
    return concat;
}

static prim_status_t execute_concat_on(const concat_t *concat, prim_stream_t stream) {
    return prim_primitive_execute(new_primitive(concat->pd), stream, concat->n + 1, concat->args);
}

static prim_status_t execute_concat(const concat_t *concat) {
    return execute_concat_on(concat, test_stream());
}

static void check_concat(const concat_t *concat, int32_t first) {
    CHECK_OK(prim_stream_wait(test_stream()));
    const int32_t *values = download(concat->args[concat->n].memory);
    for (int i = 0; i < concat->n * concat->width; i++)
        CHECK_INT(values[i], first + i);
}

TEST(cuda, preserves_the_current_context) {
    const concat_t concat = new_concat(3, 5, "a");
    CHECK_OK(execute_concat(&concat));
    check_concat(&concat, 0);
    CHECK(get_current_context() == NULL);
    if (prim_engine_get_count(PRIM_CUDA) < 2) test_skip("the rest needs a second device");
    prim_engine_t other;
    CHECK_OK(prim_engine_create(&other, PRIM_CUDA, 1));
    CUcontext context = get_context(own_engine(other)), popped;
    CHECK_CU(cuCtxPushCurrent(context));
    fill_sources(&concat, 7);
    CHECK_OK(execute_concat(&concat));
    check_concat(&concat, 7);
    CHECK_CU(cuCtxPopCurrent(&popped));
    CHECK(popped == context && get_current_context() == NULL);
    prim_stream_t stream;
    CHECK_INVALID(prim_stream_create_from_native(&stream, other, get_native_stream()),
                  "another CUDA context");
}

TEST(cuda, takes_the_callers_context_and_default_streams) {
    const CUstream natives[] = {nullptr, CU_STREAM_LEGACY, CU_STREAM_PER_THREAD};
    prim_engine_t engine;
    CHECK_OK(prim_engine_create_from_native(&engine, PRIM_CUDA, NULL, get_context(test_engine())));
    own_engine(engine);
    const concat_t concat = new_concat(2, 9, "a");
    for (int i = 0; i < COUNT_OF(natives); i++) {
        prim_stream_t stream;
        CHECK_OK(prim_stream_create_from_native(&stream, engine, natives[i]));
        fill_sources(&concat, i);
        CHECK_OK(execute_concat_on(&concat, own_stream(stream)));
        CHECK_OK(prim_stream_wait(stream));
        check_concat(&concat, i);
    }
    CHECK_INVALID(prim_engine_create(&engine, PRIM_CUDA, 1000), "1000");
}

static void release_primary_context(void *device) {
    cuDevicePrimaryCtxRelease(*(CUdevice *)device);
}

TEST(cuda, counts_devices_from_sm_80_and_reports_their_ordinals) {
    int device_count;
    size_t index = 0;
    test_engine();
    CHECK_CU(cuDeviceGetCount(&device_count));
    for (int ordinal = 0; ordinal < device_count; ordinal++) {
        CUdevice *device = allocate(1, sizeof *device);
        CUcontext context;
        int major;
        prim_engine_t engine;
        CHECK_CU(cuDeviceGet(device, ordinal));
        CHECK_CU(
            cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, *device));
        CHECK_CU(cuDevicePrimaryCtxRetain(&context, *device));
        own(device, release_primary_context);
        if (major < 8) {
            CHECK_FAILS(prim_engine_create_from_native(&engine, PRIM_CUDA, nullptr, context),
                        PRIM_UNIMPLEMENTED, format("device %d|sm_%d|sm_80", ordinal, major));
            continue;
        }
        CHECK_OK(prim_engine_create_from_native(&engine, PRIM_CUDA, nullptr, context));
        CHECK_INT(prim_engine_get_device_index(own_engine(engine)), ordinal);
        CHECK_OK(prim_engine_create(&engine, PRIM_CUDA, index++));
        CHECK_INT(prim_engine_get_device_index(own_engine(engine)), ordinal);
    }
    CHECK_INT(prim_engine_get_count(PRIM_CUDA), index);
}

#if CUDA_VERSION >= 12050
static void release_green_context(void *context) {
    cuGreenCtxDestroy(context);
}

TEST(cuda, takes_the_stream_of_a_green_context) {
    const CUdevice device = prim_engine_get_device_index(test_engine());
    const concat_t concat = new_concat(3, 50, "a");
    CUdevResource resource;
    CUdevResourceDesc description;
    CUgreenCtx green_context;
    CUstream native;
    push_test_context();
    CHECK_CU(cuDeviceGetDevResource(device, &resource, CU_DEV_RESOURCE_TYPE_SM));
    CHECK_CU(cuDevResourceGenerateDesc(&description, &resource, 1));
    CHECK_CU(cuGreenCtxCreate(&green_context, description, device, CU_GREEN_CTX_DEFAULT_STREAM));
    own(green_context, release_green_context);
    CHECK_CU(cuGreenCtxStreamCreate(&native, green_context, CU_STREAM_NON_BLOCKING, 0));
    prim_stream_t stream = wrap_stream(own(native, release_native_stream));
    CHECK_OK(execute_concat_on(&concat, stream));
    CHECK_OK(prim_stream_wait(stream));
    check_concat(&concat, 0);
}
#endif

/* ---- Graphs ---- */

TEST(cuda, a_graph_replays_after_other_calls) {
    const concat_t captured = new_concat(2500, 3, "a"), other = new_concat(4, 2, "a");
    push_test_context();
    begin_capture(get_native_stream());
    CHECK_OK(execute_concat(&captured));
    CUgraphExec graph = end_capture(get_native_stream());
    CHECK_OK(execute_concat(&other));
    check_concat(&other, 0);
    fill_sources(&captured, 100);
    CHECK_CU(cuGraphLaunch(graph, get_native_stream()));
    check_concat(&captured, 100);
}

TEST(cuda, a_graph_owns_its_scratchpad_and_outlives_the_prim_stream) {
    const concat_t concat = new_tentative_concat();
    push_test_context();
    CUstream native = new_native_stream(CU_STREAM_NON_BLOCKING);
    const size_t mark = owner_mark();
    begin_capture(native);
    CHECK_OK(execute_concat_on(&concat, wrap_stream(native)));
    release_since(mark);
    CUgraphExec graph = end_capture(native);
    for (int replay = 1; replay <= 2; replay++) {
        fill_sources(&concat, 100 * replay);
        CHECK_CU(cuGraphLaunch(graph, get_native_stream()));
        check_concat(&concat, 100 * replay);
    }
}

TEST(cuda, a_graph_needs_a_user_scratchpad_without_memory_pools) {
    override_system()->has_memory_pools = false;
    const concat_t concat = new_tentative_concat();
    push_test_context();
    begin_capture(get_native_stream());
    CHECK_INVALID(execute_concat(&concat), "memory pools|PRIM_SCRATCHPAD_USER");
    end_capture(get_native_stream());
}

TEST(cuda, waiting_allocating_and_mapping_keep_a_capture_valid) {
    const concat_t concat = new_concat(2, 3, "a");
    push_test_context();
    begin_capture(get_native_stream());
    CHECK_OK(execute_concat(&concat));
    CHECK_INVALID(prim_stream_wait(test_stream()), "capturing");
    new_memory(prim_memory_get_md(concat.args[0].memory), PRIM_MEMORY_ALLOCATE);
    fill_sources(&concat, 5);
    CHECK_CU(cuGraphLaunch(end_capture(get_native_stream()), get_native_stream()));
    check_concat(&concat, 5);
}

TEST(cuda, the_legacy_stream_is_refused_during_a_blocking_streams_capture) {
    const CUstream natives[] = {nullptr, CU_STREAM_LEGACY};
    const concat_t plain = new_concat(2, 3, "a"), tentative = new_tentative_concat();
    push_test_context();
    for (int i = 0; i < COUNT_OF(natives); i++) {
        const size_t mark = owner_mark();
        prim_stream_t stream = wrap_stream(natives[i]);
        CHECK_OK(execute_concat_on(&tentative, stream));
        CHECK_OK(prim_stream_wait(stream));
        begin_capture(get_native_stream());
        CHECK_OK(execute_concat(&plain));
        CHECK_INVALID(execute_concat_on(&plain, stream), "legacy|capturing");
        CHECK_INVALID(execute_concat_on(&tentative, stream), "legacy|capturing");
        CHECK_INVALID(prim_stream_wait(stream), "legacy|capturing");
        wrap_stream(natives[i]);
        release_since(mark);
        end_capture(get_native_stream());
    }
}

TEST(cuda, the_legacy_stream_runs_during_a_non_blocking_streams_capture) {
    const concat_t captured = new_concat(2, 3, "a"), concat = new_concat(2, 3, "a");
    push_test_context();
    CUstream native = new_native_stream(CU_STREAM_NON_BLOCKING);
    prim_stream_t legacy_stream = wrap_stream(nullptr);
    begin_capture(native);
    CHECK_OK(execute_concat_on(&captured, wrap_stream(native)));
    CHECK_OK(execute_concat_on(&concat, legacy_stream));
    CHECK_OK(prim_stream_wait(legacy_stream));
    end_capture(native);
    check_concat(&concat, 0);
}

/* ---- Error records ---- */

static const prim_error_record_t bad_index = {PRIM_INDEX_OUT_OF_RANGE, PRIM_ARG_SRC(0), 1, 77, 8};

TEST(cuda, every_replay_on_any_stream_reports_its_error) {
    prim_memory_t record = new_error_record(&bad_index);
    push_test_context();
    CUstream native = new_native_stream(CU_STREAM_NON_BLOCKING);
    const size_t mark = owner_mark();
    begin_capture(native);
    enqueue_device_error(wrap_stream(native), record);
    release_since(mark);
    CUgraphExec graph = end_capture(native);
    for (int replay = 0; replay < 2; replay++) {
        CHECK_OK(prim_stream_wait(test_stream()));
        CHECK_CU(cuGraphLaunch(graph, get_native_stream()));
        CHECK_INVALID(prim_stream_wait(test_stream()), "graph|index 77");
    }
}

TEST(cuda, an_error_stays_with_the_native_stream) {
    constexpr int STREAM_COUNT = 130; /* more than one page of records */
    prim_memory_t record = new_error_record(&bad_index);
    CUstream natives[STREAM_COUNT];
    push_test_context();
    for (int i = 0; i < STREAM_COUNT; i++) {
        natives[i] = new_native_stream(CU_STREAM_NON_BLOCKING);
        const size_t mark = owner_mark();
        enqueue_device_error(wrap_stream(natives[i]), record);
        release_since(mark);
    }
    for (int i = 0; i < STREAM_COUNT; i++) {
        const size_t mark = owner_mark();
        CHECK_INVALID(prim_stream_wait(wrap_stream(natives[i])), "earlier call|index 77");
        release_since(mark);
    }
}

TEST(cuda, a_wait_is_one_driver_call_and_wrapping_a_stream_allocates_nothing) {
    enqueue_device_error(test_stream(), new_error_record(&(prim_error_record_t){}));
    const long calls = get_mock()->other_calls, objects = get_mock()->live_objects;
    CHECK_OK(prim_stream_wait(wrap_stream(get_native_stream())));
    CHECK_INT(get_mock()->other_calls - calls, 1);
    CHECK_INT(get_mock()->live_objects, objects);
}

/* ---- Launches ---- */

static typeof(((prim_gpu_t *)nullptr)->launch) launch_kernel;
static bool allows_early_launch;

static prim_status_t launch_with_override(prim_gpu_t *gpu, prim_stream_t stream,
                                          const prim_launch_t *launch) {
    prim_launch_t changed = *launch;
    changed.allows_early_launch = allows_early_launch;
    return launch_kernel(gpu, stream, &changed);
}

TEST(cuda, an_early_launch_needs_the_request_sm_90_code_and_driver_12_3) {
    static const struct {
        bool is_requested;
        int architecture, ptx_architecture, driver_version, expected_count;
    } cases[] = {{true, 90, 90, 12030, 1}, {true, 120, 120, 13000, 1}, {false, 90, 90, 13000, 0},
                 {true, 89, 90, 13000, 0}, {true, 100, 80, 13000, 0},  {true, 90, 90, 12020, 0}};
    struct mock_system *system = override_system();
    for (int c = 0; c < COUNT_OF(cases); c++) {
        test_note("case %d", c);
        system->architectures[0] = cases[c].architecture;
        system->ptx_architecture = cases[c].ptx_architecture;
        system->driver_version = cases[c].driver_version;
        close_test_engine();
        prim_gpu_t *gpu = test_engine()->state;
        launch_kernel = gpu->launch;
        gpu->launch = launch_with_override;
        allows_early_launch = cases[c].is_requested;
        const concat_t concat = new_concat(2, 3, "a");
        const long before = get_mock()->early_launches;
        CHECK_OK(execute_concat(&concat));
        CHECK_INT(get_mock()->early_launches - before, cases[c].expected_count);
    }
}

TEST(cuda, a_thousand_sources_take_one_launch_and_nothing_else) {
    const concat_t concat = new_concat(1000, 17, "a");
    const long launches = get_mock()->launches, others = get_mock()->other_calls;
    CHECK_OK(execute_concat(&concat));
    CHECK_INT(get_mock()->launches - launches, 1);
    CHECK_INT(get_mock()->other_calls - others, 0);
    check_concat(&concat, 0);
}

TEST(cuda, a_primitive_takes_one_launch) {
    const job_t *jobs[] = {
        JOB(MULTI_REORDER, "f32 5x7 *500", "f32 5x7 *500"),
        JOB(MULTI_REORDER, "u8 40x50 *200", "u8 40x50 ba *200"),
        JOB(STACK, "f32 2x9 *1000", "f32 2x9x1000", .axis = 2),
        JOB(CONCAT, "f32 64x3, f32 64x5, f32 64x80 ba, f32 64x100", "f32 64x188", .axis = 1)};
    for (int j = 0; j < COUNT_OF(jobs); j++) {
        const long launches = get_mock()->launches;
        job_note(jobs[j], "a primitive");
        CHECK_OK(job_execute(jobs[j], test_stream()));
        CHECK_INT(get_mock()->launches - launches, 1);
        job_check_result(jobs[j]);
    }
}

TEST(cuda, a_large_source_in_place_takes_no_block) {
    enum { WIDTH = 1 << 14 };
    const concat_t concat = new_concat(2, WIDTH, "a");
    const long before = get_mock()->blocks;
    CHECK_OK(execute_concat(&concat));
    const long for_both = get_mock()->blocks - before;
    CHECK_OK(prim_memory_set_data_handle(concat.args[0].memory,
                                         get_memory_handle(concat.args[2].memory)));
    CHECK_OK(execute_concat(&concat));
    CHECK_INT(get_mock()->blocks - before, for_both + for_both / 2);
    check_concat(&concat, 0);
}

TEST(cuda, sources_in_place_take_no_launch) {
    const concat_t concat = new_concat(3, 40, "a");
    int32_t *dst = get_memory_handle(concat.args[3].memory);
    const long launches = get_mock()->launches;
    CHECK_OK(execute_concat(&concat));
    for (int i = 0; i < 3; i++) {
        CHECK_OK(prim_memory_set_data_handle(concat.args[i].memory, dst + 40 * i));
        CHECK_OK(execute_concat(&concat));
        check_concat(&concat, 0);
    }
    CHECK_INT(get_mock()->launches - launches, 3);
}

TEST(cuda, failures_carry_the_drivers_text_and_leak_nothing) {
    const long live = get_mock()->live_objects;
    prim_engine_t engine;
    get_mock()->next_failure = CUDA_ERROR_NO_BINARY_FOR_GPU;
    CHECK_FAILS(prim_engine_create(&engine, PRIM_CUDA, 0), PRIM_RUNTIME_ERROR,
                "cuModuleLoadData|MOCK_ERROR (209)|the mock refuses");
    test_stream();
    close_test_engine();
    CHECK_INT(get_mock()->live_objects, live);
    const concat_t concat = new_concat(2, 3, "a");
    get_mock()->next_failure = CUDA_ERROR_OUT_OF_MEMORY;
    CHECK_FAILS(execute_concat(&concat), PRIM_OUT_OF_MEMORY,
                "concat|cuLaunchKernelEx|the mock refuses");
    CHECK(get_current_context() == NULL);
}
