/* Element values, by way of benchdnn-lite's oracle, which shares no code with the library. */
#ifndef TESTS_UNIT_NUMBER_H
#define TESTS_UNIT_NUMBER_H

#include "check.h"

/* The element at an offset. A 4-bit type has the even offset in the low nibble. */
uint64_t get_element(const uint8_t *bytes, prim_data_type_t type, int64_t offset);
void set_element(uint8_t *bytes, prim_data_type_t type, int64_t offset, uint64_t bits);

uint64_t number_encode(prim_data_type_t type, double value);
double number_decode(prim_data_type_t type, uint64_t bits);

#endif
