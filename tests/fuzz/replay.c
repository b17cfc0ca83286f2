/* Runs the fuzz target without libFuzzer: on each file that is named, whole and cut at every byte.
 */
#include "tests/fuzz/readers.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    static uint8_t bytes[1 << 16];
    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "rb");
        if (!file) {
            perror(argv[i]);
            return 1;
        }
        size_t size = fread(bytes, 1, sizeof bytes, file);
        fclose(file);
        for (size_t length = 0; length <= size; length++)
            LLVMFuzzerTestOneInput(bytes, length);
    }
    return argc < 2;
}
