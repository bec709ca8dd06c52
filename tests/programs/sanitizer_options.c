/* Linked into every program in build/checked. ASAN_OPTIONS adds to these. */

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
const char *__asan_default_options(void);

/* UBSan only traps. ASan then prints the stack, even where cmocka would catch the signal. */
const char *__asan_default_options(void)
{
    return "handle_sigill=2:handle_sigtrap=2:allocator_release_to_os_interval_ms=-1";
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
