/* rerun TARGET FILE...: gives a target each file, with no need of libFuzzer. */
#include <stdio.h>
#include <stdlib.h>

#include "outputs.h"
#include "util/alloc.h"
#include "util/buffer.h"

int main(int argc, char **argv)
{
    INSIST(argc > 2);
    struct buffer *inputs = xcalloc((size_t)argc, sizeof *inputs);
    for (int i = 2; i < argc; i++)
        INSIST(buffer_read_file(&inputs[i], argv[i]) == 0);
    fuzz_target *target = target_start(argv[1]);
    for (int i = 2; i < argc; i++) {
        fprintf(stderr, "%s\n", argv[i]);
        char *exact = xmemdup(inputs[i].data, inputs[i].length);
        target((struct input_part){exact, inputs[i].length});
        free(exact);
        buffer_free(&inputs[i]);
    }
    free(inputs);
    fprintf(stderr, "%zu stats were seen\n", outputs_stats_seen());
    return 0;
}
