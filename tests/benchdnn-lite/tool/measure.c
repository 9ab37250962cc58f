#include "measure.h"

#include "engine_timer.h"
#include "onednn.h"

#include <math.h>

#define DEFAULT_MS 3000
#define MIN_MS 10
#define MAX_MS 60000
#define MIN_RUNS 5
#define ROUNDS 3 /* interleaved, so that a period of load affects every benchmark target */
#define MIN_MS_FOR_ROUNDS 60
#define MAX_COPY_SECONDS 0.05 /* in a round */
#define CACHE_LINE 64

/* Broadcast data counts once. Elements skipped by a short step count, since their cache lines are
 * read all the same. */
static double count_bytes_read(const tensor_t *tensor, const dims_t *box, const view_t *view) {
    index_map_t index_map = {&tensor->layout, view, NULL};
    double elements = multiply_dims(box) > 0;
    prim_dim_t pitch = INT64_MAX;
    for (int d = 0; elements > 0 && d < box->rank; d++) {
        prim_dim_t distance = box->at[d] > 1 ? get_step_distance(&index_map, d) : 0;
        if (distance == 0) continue;
        elements *= (double)box->at[d];
        pitch = min64(pitch, distance);
    }
    double element_bytes = tensor->type->bits / 8.0;
    if ((double)pitch * element_bytes <= CACHE_LINE) elements *= (double)pitch;
    return fmin(elements * element_bytes, (double)get_tensor_bytes(tensor));
}

/* Of a table, only the rows that are moved count. Parameters do not. */
static void count_traffic(const problem_t *problem, measurement_t *measurement) {
    for (int i = 0; i < problem->tensor_count; i++) {
        const tensor_t *tensor = &problem->tensors[i];
        double padded = (double)count_bytes(tensor->type, layout_get_padded_count(&tensor->layout));
        view_t identity_view = create_identity_view();
        dims_t visible_dims = get_visible_dims(tensor);
        if (tensor->indexing)
            padded = (double)count_bytes(tensor->type, multiply_dims(&visible_dims));
        if (is_output(problem, i)) {
            measurement->bytes_written += padded;
            if (problem->settings.beta != 0) measurement->bytes_read += padded;
        } else if (problem->text.driver->features & HAS_RANGE) {
            move_t move = problem->text.driver->move(problem, 0);
            measurement->bytes_read += count_bytes_read(tensor, &move.box, &move.src_view);
        } else if (problem->text.driver->features & HAS_BORDERS && i != PAD_VALUE) {
            move_t move = problem->text.driver->move(problem, 0);
            measurement->bytes_read +=
                count_bytes_read(tensor, &move.src_view.window, &identity_view);
        } else {
            measurement->bytes_read +=
                tensor->layout.nblocks || tensor->indexing
                    ? padded
                    : count_bytes_read(tensor, &tensor->layout.dims, &identity_view);
        }
    }
}

bool measure_prepare(instance_t *instance, const config_t *config) {
    measurement_t traffic = {0};
    count_traffic(instance->problem, &traffic);
    double copy_buffers = traffic.bytes_read + traffic.bytes_written;
    /* Profilers count every launch of --mode=R. */
    return instance_allocate(instance, copy_buffers) &&
           instance_fill_for_timing(instance, config_is_timing(config));
}

/* Returns the number of rounds, each of which has that budget. */
static int plan_rounds(const config_t *config, budget_t *budget) {
    int64_t ms = config->max_ms ? min64(max64(config->max_ms, MIN_MS), MAX_MS) : DEFAULT_MS;
    if (config->mode == MODE_FAST) ms = MIN_MS;
    int64_t fixed_calls = config->mode == MODE_SINGLE ? 1 : config->fixed_times;
    int rounds = ms >= MIN_MS_FOR_ROUNDS && !fixed_calls ? ROUNDS : 1;
    *budget = (budget_t){.seconds = 1e-3 * (double)ms / rounds,
                         .min_samples = (MIN_RUNS + rounds - 1) / rounds,
                         .fixed_calls = fixed_calls,
                         .warm_up = config->mode != MODE_SINGLE,
                         .cold_cache = config->cold_cache};
    return rounds;
}

typedef struct {
    instance_t *instance;
    onednn_t *onednn;
} peer_t;

static double time_peer_calls(void *context, int64_t calls) {
    const peer_t *peer = context;
    double start = get_seconds();
    return onednn_run(peer->onednn, calls) ? get_seconds() - start : -1;
}

static void evict_peer(void *context) {
    const peer_t *peer = context;
    evict_host_buffers(peer->instance);
}

bool measure(instance_t *instance, const config_t *config, measurement_t *measurement) {
    *measurement = (measurement_t){.copy = NAN, .peer = NAN, .disturbed = true};
    count_traffic(instance->problem, measurement);
    size_t copy_bytes = (size_t)((measurement->bytes_read + measurement->bytes_written) / 2);
    const target_t *target = instance->target;
    const engine_timer_t *timer = get_engine_timer(target->engine);
    budget_t budget;
    int rounds = plan_rounds(config, &budget);
    budget_t copy_budget = budget;
    copy_budget.seconds = fmin(budget.seconds, MAX_COPY_SECONDS);

    /* The CPU's memory stays where it was mapped, so oneDNN can share the buffers. */
    peer_t peer = {instance, NULL};
    if (config->compare && prim_engine_get_kind(target->engine) == PRIM_CPU)
        peer.onednn = onednn_create(instance->problem, instance->host_data);
    timing_t peer_timing = {0};
    /* An OpenCL device may be the host's processor. */
    bool uses_host_threads = prim_engine_get_kind(target->engine) != PRIM_CUDA;
    bool ok = true;
    for (int round = 0; ok && round < rounds; round++) {
        if (uses_host_threads) wait_for_idle_threads();
        ok = timer->time_instance(instance, &budget, &measurement->prim);
        if (uses_host_threads) wait_for_idle_threads();
        measurement->disturbed = measurement->disturbed && uses_host_threads && machine_is_busy();
        measurement->copy =
            fmin(measurement->copy, timer->time_copy(target, copy_bytes, &copy_budget));
        if (peer.onednn && time_round(&(benchmark_target_t){&peer, time_peer_calls, evict_peer},
                                      &budget, &peer_timing))
            measurement->peer = peer_timing.median;
    }
    onednn_destroy(peer.onednn);
    return ok;
}
