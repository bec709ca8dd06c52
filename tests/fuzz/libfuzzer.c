/* What libFuzzer calls. FUZZ_TARGET names the target; paths on the command line must be absolute.
 */
#include <sanitizer/asan_interface.h>
#include <stdint.h>
#include <stdlib.h>

#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* One input frees little, and fresh pages are slow. */
const char *__asan_default_options(void)
{
    return "quarantine_size_mb=16:allocator_release_to_os_interval_ms=-1";
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static fuzz_target *target;
    if (!target) {
        const char *name = getenv("FUZZ_TARGET");
        target = target_start(name ? name : "");
    }
    target((struct input_part){(const char *)data, size});
    return 0;
}
