#include "builder.h"

#include <inttypes.h>
#include <math.h>

int64_t generate_integer(builder_t *builder, int64_t low, int64_t high) {
    uint64_t count = (uint64_t)(high - low + 1);
    if (!builder->next_byte) return low + (int64_t)(hash64(builder->state++) % count);
    uint64_t value = 0;
    for (uint64_t rest = count - 1; rest > 0 && builder->next_byte < builder->end_byte; rest >>= 8)
        value = value << 8 | *builder->next_byte++;
    return low + (int64_t)(value % count);
}

int64_t generate_log_uniform(builder_t *builder, int64_t low, int64_t high) {
    double fraction = (double)generate_integer(builder, 0, (1 << 20) - 1) / (1 << 20);
    return (int64_t)((double)low * pow((double)(high + 1) / (double)low, fraction));
}

bool generate_bool(builder_t *builder, int percent) {
    int64_t value = generate_integer(builder, 0, 99);
    /* A fuzzer's input gives 0 once it has run out, which must be the plainest choice. */
    return (builder->next_byte ? 99 - value : value) < percent;
}

const char *choose_word(builder_t *builder, const char *words) {
    list_t list = split_text(&builder->arena, words, '|');
    return list.items[generate_integer(builder, 0, list.count - 1)];
}

void generate_permutation(builder_t *builder, int count, int *order) {
    for (int i = 0; i < count; i++) {
        int other = (int)generate_integer(builder, 0, i);
        order[i] = i;
        order[i] = order[other];
        order[other] = i;
    }
}

const char *format_dims(builder_t *builder, const dims_t *dims) {
    constexpr size_t max_entry_bytes = sizeof "x-9223372036854775808";
    char *text = arena_alloc(&builder->arena, (size_t)dims->rank + 1, max_entry_bytes);
    char *end = text;
    for (int d = 0; d < dims->rank; d++)
        end += snprintf(end, max_entry_bytes, "%s%" PRId64, d ? "x" : "", dims->at[d]);
    return text;
}

void print_dims(builder_t *builder, const dims_t *dims) {
    fputs(dims->rank ? format_dims(builder, dims) : "scalar", builder->out);
}

void print_option(builder_t *builder, const char *name, const dims_t *dims) {
    fprintf(builder->out, " --%s=", name);
    print_dims(builder, dims);
}

static dims_t *allocate_side(builder_t *builder, int side, int count) {
    builder->tensor_count[side] = count;
    builder->shapes[side] = arena_alloc(&builder->arena, (size_t)count, sizeof(dims_t));
    return builder->visible_shapes[side] = builder->shapes[side];
}

void set_pair_shapes(builder_t *builder, const dims_t *src, const dims_t *dst) {
    *allocate_side(builder, SRC, 1) = *src;
    *allocate_side(builder, DST, 1) = *dst;
}

void set_all_pair_shapes(builder_t *builder, int pair_count, const dims_t *shapes) {
    for (int side = SRC; side < SIDES; side++)
        memcpy(allocate_side(builder, side, pair_count), shapes,
               (size_t)pair_count * sizeof *shapes);
}

void set_pad_shapes(builder_t *builder, const char *mode, const dims_t *src, const dims_t *before,
                    const dims_t *after) {
    fprintf(builder->out, " --pad-mode=%s", mode);
    print_option(builder, "before", before);
    print_option(builder, "after", after);
    *allocate_side(builder, SRC, strcmp(mode, "constant") == 0 ? 2 : 1) = *src;
    dims_t *dst = allocate_side(builder, DST, 1);
    for (; dst->rank < src->rank; dst->rank++)
        dst->at[dst->rank] = before->at[dst->rank] + src->at[dst->rank] + after->at[dst->rank];
    builder->writes_zeros = strcmp(mode, "zero") == 0;
}

void set_tile_shapes(builder_t *builder, const dims_t *src, const dims_t *repeats) {
    print_option(builder, "repeats", repeats);
    dims_t dst = *src;
    for (int d = 0; d < src->rank; d++)
        dst.at[d] *= repeats->at[d];
    set_pair_shapes(builder, src, &dst);
}

void set_subtensor_shapes(builder_t *builder, dims_t joined, int axis, int tensor_count,
                          const prim_dim_t *extents) {
    bool joins = builder->driver->features & JOINS;
    bool new_axis = builder->driver->features & NEW_AXIS;
    dims_t *subtensors = allocate_side(builder, joins ? SRC : DST, tensor_count);
    builder->axis = axis;
    joined.at[axis] = 0;
    for (int i = 0; i < tensor_count; i++) {
        for (int d = 0; d < joined.rank; d++)
            if (d != axis || !new_axis)
                subtensors[i].at[subtensors[i].rank++] = d == axis ? extents[i] : joined.at[d];
        joined.at[axis] += new_axis ? 1 : extents[i];
    }
    *allocate_side(builder, joins ? DST : SRC, 1) = joined;
}

void set_table_shape(builder_t *builder, side_id_t side, int index, const indexing_t *indexing) {
    size_t count = (size_t)builder->tensor_count[side];
    const dims_t *visible_shapes = builder->visible_shapes[side];
    if (builder->shapes[side] == visible_shapes)
        builder->shapes[side] = memcpy(arena_alloc(&builder->arena, count, sizeof(dims_t)),
                                       visible_shapes, count * sizeof(dims_t));
    const dims_t *extents = &indexing->table_extents;
    builder->shapes[side][index] =
        replace_dims(&visible_shapes[index], indexing->axis, indexing->index_rank, extents);
    builder->index_dims = select_dims(&visible_shapes[index], indexing->axis, indexing->index_rank);
    if (side == SRC) return;
    if (!builder->dst_table_masks)
        builder->dst_table_masks = arena_alloc(&builder->arena, count, sizeof(uint32_t));
    builder->dst_table_masks[index] = (uint32_t)(get_low_mask(extents->rank) << indexing->axis);
}

static void print_shapes(builder_t *builder, int side) {
    const dims_t *shapes = builder->visible_shapes[side];
    for (int i = 0, run; i < builder->tensor_count[side]; i += run) {
        for (run = 1; i + run < builder->tensor_count[side]; run++)
            if (!dims_equal(&shapes[i], &shapes[i + run])) break;
        if (i) fputc(':', builder->out);
        print_dims(builder, &shapes[i]);
        if (run > 1) fprintf(builder->out, "*%d", run);
    }
}

static void print_problem(builder_t *builder) {
    unsigned features = builder->driver->features;
    fprintf(builder->out, " --%s ", builder->driver->name);
    if (features & (HAS_RANGE | BROADCASTS | HAS_INDEX_SHAPE)) {
        print_dims(builder, builder->shapes[features & SCATTERS ? DST : SRC]);
        fputc(':', builder->out);
    }
    if (features & HAS_INDEX_SHAPE)
        print_dims(builder, &builder->index_dims);
    else if (features & (HAS_BORDERS | HAS_REPEATS))
        print_dims(builder, builder->shapes[SRC]);
    else
        print_shapes(builder, features & JOINS ? SRC : DST);
}

static char *run_generator(generator_t generator, builder_t *builder) {
    char *text = nullptr;
    size_t size;
    builder->out = require_allocation(open_memstream(&text, &size));
    fputs("--reset", builder->out);
    generator(builder);
    print_problem(builder);
    fclose(builder->out);
    arena_free(&builder->arena);
    return require_allocation(text);
}

char *generate_from_seed(generator_t generator, uint64_t seed, int64_t index,
                         const driver_t *driver) {
    builder_t builder = {.state = hash64(hash64(seed) + (uint64_t)index), .driver = driver};
    return run_generator(generator, &builder);
}

char *generate_from_bytes(generator_t generator, const uint8_t *bytes, size_t size) {
    return run_generator(generator, &(builder_t){.next_byte = bytes, .end_byte = bytes + size});
}
