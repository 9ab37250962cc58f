#include "number.h"

#include "oracle/numbers.h"

uint64_t get_element(const uint8_t *bytes, prim_data_type_t type, int64_t offset) {
    return load_element(bytes, get_type(type)->bits, offset);
}

void set_element(uint8_t *bytes, prim_data_type_t type, int64_t offset, uint64_t bits) {
    int width = get_type(type)->bits;
    store_element(bytes, width, offset, bits & get_low_mask(width));
}

uint64_t number_encode(prim_data_type_t type, double value) {
    return number_from_double(get_type(type), value);
}

double number_decode(prim_data_type_t type, uint64_t bits) {
    return number_to_double(get_type(type), bits);
}
