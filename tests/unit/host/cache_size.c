/* The cache size of a hybrid CPU under several affinity masks, from a mock of sysfs.
 * Usage: prim-cache-size-test DIRECTORY */
#include "cpu/cpu_info.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static unsigned affinity_bits;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
int sched_getaffinity(pid_t /*pid*/, size_t size, cpu_set_t *mask) {
    CPU_ZERO_S(size, mask);
    for (size_t cpu = 0; affinity_bits >> cpu; cpu++)
        if (affinity_bits >> cpu & 1) CPU_SET_S(cpu, size, mask);
    return 0;
}

static void write_property(const char *directory, int cpu, int cache_index, const char *property,
                           const char *value) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/cpu%d/cache/index%d/%s", directory, cpu, cache_index,
                   property);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        (void)mkdir(path, S_IRWXU); /* it may exist */
        *slash = '/';
    }
    FILE *file = fopen(path, "we");
    if (file && fprintf(file, "%s\n", value) > 0 && fclose(file) == 0) return;
    perror(path);
    exit(1);
}

/* Two L3 caches of different sizes, whose CPUs alternate, and two cores with only a shared L2. */
static void write_topology(const char *directory) {
    static const struct {
        const char *size, *cpu_list;
    } caches[] = {{"32768K", "0-1,4"}, {"16384K", "2-3,5"}, {"2048K", "6-7"}};
    static const int cache_of_cpu[] = {0, 0, 1, 1, 0, 1, 2, 2};
    for (int cpu = 0; cpu < (int)(sizeof cache_of_cpu / sizeof *cache_of_cpu); cpu++) {
        write_property(directory, cpu, 0, "size", "48K");
        write_property(directory, cpu, 0, "shared_cpu_list", (char[]){(char)('0' + cpu), '\0'});
        write_property(directory, cpu, 1, "size", caches[cache_of_cpu[cpu]].size);
        write_property(directory, cpu, 1, "shared_cpu_list", caches[cache_of_cpu[cpu]].cpu_list);
    }
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    write_topology(argv[1]);
    /* The last mask is a CPU that sysfs does not describe, which gets the default. */
    static const struct {
        unsigned affinity_bits;
        int expected_mebibytes;
    } cases[] = {{0xFF, 50}, {0x01, 32}, {0x13, 32}, {0x20, 16}, {0x18, 48}, {0xC0, 2}, {0x100, 8}};
    int failure_count = 0;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        affinity_bits = cases[i].affinity_bits;
        int cpu_count;
        prim_dim_t bytes;
        prim_query_allowed_cpus(argv[1], &cpu_count, &bytes);
        if (cpu_count == __builtin_popcount(affinity_bits) &&
            bytes == (prim_dim_t)cases[i].expected_mebibytes << 20)
            continue;
        printf("mask %#x: %d CPUs and %lld bytes; expected %d MiB\n", affinity_bits, cpu_count,
               (long long)bytes, cases[i].expected_mebibytes);
        failure_count++;
    }
    return failure_count != 0;
}
