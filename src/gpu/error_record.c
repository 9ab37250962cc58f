#include "gpu/error_record.h"

#include "common/attr.h"
#include "common/error.h"

#include <inttypes.h>

prim_status_t prim_error_record_get_status(const prim_error_record_t *record, const char *origin) {
    if (record->kind == PRIM_NO_DEVICE_ERROR) return PRIM_SUCCESS;
    prim_arg_t table;
    const bool has_table = prim_arg_decode((int)record->arg, &table);
    table.role = PRIM_DATA;
    const prim_label_t label = has_table ? prim_arg_label(table) : (prim_label_t){"a table"};
    if (record->kind == PRIM_ROW_READ_AND_WRITTEN)
        return PRIM_INVALID("wait: in %s, row %" PRId64 " of %s, at position %" PRId64
                            " of its indices, is both read and written",
                            origin, record->value, label.chars, record->position);
    return PRIM_INVALID("wait: in %s, index %" PRId64 " at position %" PRId64
                        " is out of range for %s, which has %" PRId64 " rows",
                        origin, record->value, record->position, label.chars, record->limit);
}
