/* Lets a script ask the oracle: oracle-convert SRC_TYPE DST_TYPE SATURATE turns each 64-bit word
 * of standard input, which holds one element's bits, into such a word on standard output. */
#include "numbers.h"
#include "util.h"

#include <stdio.h>

int main(int argc, char **argv) {
    conversion_t conversion = {0};
    if (argc != 4 || !parse_type(argv[1], &conversion.src) ||
        !parse_type(argv[2], &conversion.dst) || !parse_bool(argv[3], &conversion.saturate)) {
        fputs("usage: oracle-convert SRC_TYPE DST_TYPE SATURATE\n", stderr);
        return 2;
    }
    operands_t operands = {0};
    while (fread(&operands.src, sizeof operands.src, 1, stdin) == 1) {
        uint64_t bits = convert(&conversion, &operands);
        fwrite(&bits, sizeof bits, 1, stdout);
    }
    return 0;
}
