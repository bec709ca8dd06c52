#include "options/help.h"

#include "options/table.h"

static void print_option(FILE *out, const struct option_spec *spec)
{
    enum { HELP_COLUMN = 23, GAP = 2 };
    int width =
        fprintf(out, "  %-4s--%s%s%s", spec->letter ? format_short("-%c,", spec->letter).text : "",
                spec->name, spec->argument ? " " : "", spec->argument ? spec->argument : "");
    bool fits = width + GAP <= HELP_COLUMN;
    fprintf(out, "%s%*s%s\n", fits ? "" : "\n", HELP_COLUMN - (fits ? width : 0), "", spec->help);
}

void options_print_help(FILE *out)
{
    fputs("Usage: nicstat-tui [OPTION...] [TARGET...] [-- COMMAND [ARG...]]\n"
          "       nicstat-tui --replay [OPTION...] FILE...\n"
          "       nicstat-tui --compare [OPTION...] BEFORE AFTER\n"
          "Watch network interface counters against a baseline.\n\n"
          "A TARGET is an interface's name, altname or glob; none means all of them. For a\n"
          "NIC driven from userspace it is dpdk:PREFIX, shm:PATH or pci:ADDRESS, and for\n"
          "RDMA it is rdma:DEVICE/PORT. With a COMMAND, run it and report what was lost and\n"
          "counted meanwhile.\n\n"
          "Options:\n",
          out);
    for (const struct option_spec *spec = option_specs; spec < option_specs + option_spec_count;
         spec++)
        print_option(out, spec);
    fputs("\nDefaults, colours, columns and filters (is:NAME) are in ~/.config/nicstat-tui/\n"
          "config. Flags win; --no-wire and the like set a default aside.\n",
          out);
    fputs("\nSources:\n", out);
    for (const struct source *const *source = source_registry; *source; source++)
        if ((*source)->summary)
            fprintf(out, "  %-10s%s\n", (*source)->name, (*source)->summary);
    fputs("\nA filter is words that must all match: text, glob*, /regex/, !word, dev:eth0,\n"
          "source:ethtool, queue:3, dir:rx, trouble:drop, rate>1k, delta>0.\n\n"
          "On screen, r marks a baseline, / filters, ? lists the keys and q quits.\n",
          out);
}
