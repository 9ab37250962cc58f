/* Where oneDNN's bytes can be trusted. Elsewhere its own kernels disagree with each other. */
#include "onednn.h"

#include "parameters.h"

#include <math.h>

static bool is_power_of_two(const quant_t *scales) {
    int exponent;
    return !scales || !scales->has_value || frexp(scales->value, &exponent) == 0.5;
}

/* Generated values always suit; only those written in the options can be at fault. */
static const char *find_tensor_mismatch(const problem_t *problem, int index,
                                        const type_t *dst_type) {
    const tensor_t *tensor = &problem->tensors[index];
    const quant_t *scales = tensor->quants[SCALES];
    const quant_t *zero_points = tensor->quants[ZERO_POINTS];
    const settings_t *settings = &problem->settings;
    bool has_attributes =
        settings->quant_count[SCALES] || settings->quant_count[ZERO_POINTS] || settings->beta != 0;
    if (tensor->type->bits == 64) return "a 64-bit type";
    if (tensor->type->bits == 4 &&
        (has_attributes || problem->tensor_count > 2 || !layout_is_dense(&tensor->layout) ||
         problem->text.driver->features & HAS_RANGE))
        return "a 4-bit type with attributes, or in a view";
    /* It accepts these, and writes zeros. */
    if (dst_type->bits == 4 && !is_output(problem, index) && is_integer(tensor->type))
        return "integers to a 4-bit type";
    if (is_output(problem, index) && !is_power_of_two(scales))
        return "a dst scale that is no power of two";
    bool dequantizes = !is_output(problem, index) && is_integer(tensor->type) &&
                       tensor->type->bits == 8 && dst_type->kind == KIND_FLOAT;
    if (scales && scales->type != get_type(PRIM_F32) &&
        !(dequantizes && get_quant_mask(tensor, SCALES) && problem->tensor_count == 2))
        return "these scales, which it would read as f32";
    if (zero_points && (zero_points->mask || fmod(zero_points->value, 2) != 0))
        return "zero points that are odd or many";
    bool to_f8 = dst_type->kind == KIND_FLOAT && dst_type->bits == 8;
    if (to_f8 && (!is_power_of_two(scales) || settings->beta != 0))
        return "f8 results that are not exact in f16";
    /* The data reaches 32, so these bounds keep results inside s32, and f8 ones inside e4m3. */
    double bound = to_f8 ? 2 : 0x1p10;
    if (scales && scales->has_value && (scales->value > bound || scales->value < 1 / bound))
        return "a scale that takes results out of range";
    return NULL;
}

bool onednn_is_reference_for(const problem_t *problem) {
    float beta = problem->settings.beta;
    const char *mismatch = beta != 0 && beta != 1 ? "a sum with a scale other than 1" : NULL;
    for (int i = 0; i < problem->move_count && !mismatch; i++) {
        move_t move = problem->text.driver->move(problem, i);
        if (move.src == NO_SOURCE) continue;
        const type_t *dst_type = problem->tensors[move.dst].type;
        mismatch = find_tensor_mismatch(problem, move.src, dst_type);
        if (!mismatch) mismatch = find_tensor_mismatch(problem, move.dst, dst_type);
    }
    return !mismatch || FAIL("Not compared: oneDNN is no reference for %s", mismatch);
}

bool onednn_compute(const problem_t *problem, uint8_t *const *buffers) {
    onednn_t *onednn = onednn_create(problem, buffers);
    bool ok = onednn && onednn_run(onednn, 1);
    onednn_destroy(onednn);
    return ok || FAIL("Not compared: %s", get_last_failure());
}
