/* What a weaker device is refused. No such device is at hand, so these edit the engine's own
 * record of what its device can do. */
#include "gpu/device.h"
#include "support/job.h"

static prim_gpu_t *device(void) {
    return test_engine()->state;
}

static prim_status_t create(const char *src, const char *dst, prim_primitive_attr_t attr) {
    prim_primitive_desc_t pd = NULL;
    const prim_status_t status = prim_reorder_primitive_desc_create(&pd, desc(src), test_engine(),
                                                                    desc(dst), test_engine(), attr);
    prim_primitive_desc_destroy(pd);
    return status;
}

TEST(device, without_f64_it_only_copies_that) {
    device()->has_f64 = false;
    CHECK_FAILS(create("f64 4", "f32 4", NULL), PRIM_UNIMPLEMENTED, "no f64");
    CHECK_OK(create("f64 4", "f64 4", NULL));
}

TEST(device, without_subnormals_it_only_converts_integers) {
    device()->has_ieee_f32 = false;
    CHECK_FAILS(create("f16 4", "f32 4", NULL), PRIM_UNIMPLEMENTED, "subnormals");
    CHECK_OK(create("s32 4", "s16 4", NULL));
}

TEST(device, without_exact_division_it_takes_no_dst_scales) {
    device()->has_exact_division = false;
    prim_primitive_attr_t attr = new_attr();
    CHECK_OK(prim_primitive_attr_set_scales_mask(attr, PRIM_ARG_SRC(0), 0));
    CHECK_OK(create("s32 4", "f32 4", attr));
    CHECK_OK(prim_primitive_attr_set_scales_mask(attr, PRIM_ARG_DST(0), 0));
    CHECK_FAILS(create("s32 4", "f32 4", attr), PRIM_UNIMPLEMENTED, "division");
}
