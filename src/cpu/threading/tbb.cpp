// TBB as the library's pool, with guards for what TBB does not survive: a fork, being unloaded,
// thread cancellation, and a worker that cannot start another.
#include "cpu/threading/thread_pool.h"
#include "cpu/threading/thread_probe.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <dlfcn.h>
#include <ext/atomicity.h>
#include <forward_list>
#include <mutex>
#include <pthread.h>
#include <thread>

namespace {

// A fork copies the locks that other threads hold, TBB's among them, and not those threads. The
// host may have used TBB itself, so any second thread counts.
std::atomic<bool> is_forking_with_threads, is_pool_unusable;
[[maybe_unused]] const int fork_handler_status =
    pthread_atfork([] { is_forking_with_threads = !__gnu_cxx::__is_single_threaded(); }, nullptr,
                   [] { is_pool_unusable = is_pool_unusable || is_forking_with_threads; });

// TBB catches the unwinding of a cancelled thread, which aborts the process.
class CancellationGuard {
  public:
    CancellationGuard() {
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &saved_state);
    }
    CancellationGuard(const CancellationGuard &) = delete;
    CancellationGuard &operator=(const CancellationGuard &) = delete;
    ~CancellationGuard() {
        pthread_setcancelstate(saved_state, nullptr);
    }

  private:
    int saved_state = 0;
};

// Workers outlive every engine, so the shared object that holds this code, and with it libtbb,
// must stay loaded. That may be a plugin that links the static library.
void pin_shared_object() {
    Dl_info info;
    if (dladdr(&is_pool_unusable, &info) != 0 &&
        dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) == nullptr)
        dlerror(); // the main program, which needs no pin
}

// Isolated, so that a caller inside a TBB task does not pick up its own other tasks, which could
// use the same stream, while it waits. Cancelling the caller's tasks must not leave dst half
// written either.
template <typename Body> void run_isolated(int count, const Body &body) {
    tbb::task_group_context group(tbb::task_group_context::isolated);
    tbb::this_task_arena::isolate(
        [&] { tbb::parallel_for(0, count, body, tbb::static_partitioner(), group); });
}

// TBB starts workers on demand. This starts them now, while they are known to fit in the limits.
void start_workers(int thread_count) {
    constexpr std::chrono::milliseconds timeout(10); // workers may be busy in other arenas
    const auto deadline = std::chrono::steady_clock::now() + timeout;
    std::atomic<int> arrived_count = 0;
    run_isolated(thread_count, [&](int) {
        arrived_count++;
        while (arrived_count < thread_count && std::chrono::steady_clock::now() < deadline)
            std::this_thread::yield();
    });
}

// Where one calling thread runs the regions that ask for some number of threads. The calling
// thread's current arena requests all its workers for any work, so fewer need an arena of their
// own.
class Arena {
  public:
    explicit Arena(int requested_count) : requested_count(requested_count) {
        // A worker that fails to start another terminates the process, so ask only for as many as
        // can start. Once a probe has passed for the whole pool, the rest are skipped.
        // One probe at a time, as its threads could take what another's workers are about to.
        static std::mutex probe_mutex;
        static int verified_worker_count;
        const std::scoped_lock lock(probe_mutex);
        using control = tbb::global_control;
        const int pool_size = static_cast<int>(
            std::min<size_t>(control::active_value(control::max_allowed_parallelism),
                             static_cast<size_t>(tbb::info::default_concurrency())));
        thread_count = requested_count;
        const int worker_count = std::min(requested_count, pool_size) - 1;
        if (worker_count == 0 || verified_worker_count >= worker_count) return;
        pin_shared_object();
        const int startable_count = prim_count_startable_threads(
            worker_count, control::active_value(control::thread_stack_size));
        if (startable_count < worker_count) thread_count = startable_count + 1;
        if (startable_count > 0) execute([&] { start_workers(startable_count + 1); });
        if (startable_count == pool_size - 1) verified_worker_count = startable_count;
    }

    [[nodiscard]] int get_requested_count() const {
        return requested_count;
    }
    [[nodiscard]] bool has_workers() const {
        return thread_count > 1;
    }

    template <typename Function> void execute(const Function &function) {
        if (thread_count >= tbb::this_task_arena::max_concurrency()) {
            function();
            return;
        }
        if (!arena.is_active()) arena.initialize(thread_count);
        arena.execute(function);
    }

  private:
    int requested_count, thread_count;
    tbb::task_arena arena;
};

// One for each calling thread, so that callers never wait for each other's slots.
class ArenaCache {
  public:
    ArenaCache() = default;
    ArenaCache(const ArenaCache &) = delete;
    ArenaCache &operator=(const ArenaCache &) = delete;
    ~ArenaCache() {
        if (!is_pool_unusable) delete arenas; // destroying an arena takes TBB's locks
    }

    Arena &get_arena(int thread_count) {
        const auto found = std::ranges::find(*arenas, thread_count, &Arena::get_requested_count);
        return found != arenas->end() ? *found : arenas->emplace_front(thread_count);
    }

  private:
    std::forward_list<Arena> *arenas = new std::forward_list<Arena>;
};

// False if the pool has no workers, and so ran nothing.
template <typename Body> bool run_on_pool(int max_threads, int count, const Body &body) {
    // Inside a task, the host has chosen the arena and started its workers.
    if (tbb::task::current_context() != nullptr) {
        run_isolated(count, body);
        return true;
    }
    thread_local ArenaCache cache;
    Arena &arena = cache.get_arena(std::min(max_threads, tbb::this_task_arena::max_concurrency()));
    if (arena.has_workers()) arena.execute([&] { run_isolated(count, body); });
    return arena.has_workers();
}

} // namespace

int prim_thread_pool_get_size(void) {
    if (is_pool_unusable) return 1;
    const CancellationGuard guard;
    try {
        return std::min<int>(tbb::this_task_arena::max_concurrency(), PRIM_MAX_THREADS);
    } catch (...) {
        return 1;
    }
}

void prim_thread_pool_run(int max_threads, int partition_count,
                          void (*run)(void *job, size_t partition), void *job) {
    constexpr size_t word_bits = 64;
    std::array<std::atomic<uint64_t>, PRIM_MAX_THREADS / word_bits> started_masks;
    const auto run_partition = [&](int partition) {
        const auto index = static_cast<size_t>(partition);
        const uint64_t bit = uint64_t{1} << index % word_bits;
        if ((started_masks[index / word_bits].fetch_or(bit) & bit) == 0) run(job, index);
    };
    const CancellationGuard guard;
    try {
        if (!is_pool_unusable && run_on_pool(max_threads, partition_count, run_partition)) return;
    } catch (...) { // NOLINT(bugprone-empty-catch): out of memory or threads, so finish below
    }
    for (int partition = 0; partition < partition_count; partition++)
        run_partition(partition);
}
