/* The statistics registers of an Intel NIC that no kernel driver is using. */
#include <stdlib.h>
#include <string.h>

#include "sources/api/found_devices.h"
#include "sources/api/source.h"
#include "sources/pci/pci_registers.h"
#include "util/alloc.h"
#include "util/text.h"

struct pci {
    const char *sys;
    struct short_text address;
    /* Closed after any failure, so that it passes every check again before the next load. */
    struct pci_device device;
    struct error failure;
    bool has_lapsed;
    struct pci_link link;
    struct pci_identity described;
    struct buffer properties;
};

static void *pci_open(const struct source_paths *paths)
{
    struct pci *pci = xcalloc(1, sizeof *pci);
    pci->sys = paths->sys;
    pci->device = PCI_DEVICE_CLOSED;
    return pci;
}

static void pci_close(void *shared)
{
    struct pci *pci = shared;
    pci_device_close(&pci->device);
    buffer_free(&pci->properties);
    free(pci);
}

static bool is_mapped(const struct pci *pci)
{
    return pci->device.bar.start != NULL;
}

/* The flag is asked for only where it would help. */
static int reach(struct pci *pci, bool may_clear)
{
    struct pci_device *device = &pci->device;
    if (pci_device_find(device, pci->sys, pci->address.text, &pci->failure))
        return -1;
    if (!may_clear)
        return FAIL(&pci->failure, "reading its registers clears them, so the program that drives "
                                   "it would lose those counts; --take-counts allows that");
    return pci_device_map(device, pci_registers_size(device->identity.model), &pci->failure);
}

static void let_go(struct pci *pci)
{
    pci_device_close(&pci->device);
    pci->link = (struct pci_link){0};
    pci->has_lapsed = true;
}

static int pci_attach(void *shared, const struct target *target, struct error *error)
{
    struct pci *pci = shared;
    if (!pci_address_parse(target->text, &pci->address))
        return FAIL(error, "pci:%.64s: an address is written like 0000:03:00.1 or 03:00.1",
                    target->text);
    if (reach(pci, target->may_clear) ||
        pci_registers_link(&pci->device, &pci->link, &pci->failure))
        return FAIL(error, "pci:%s: %.900s", pci->address.text, pci->failure.text);
    return 0;
}

static bool pci_includes(const char *text, const char *other)
{
    struct short_text ours;
    struct short_text theirs;
    return pci_address_parse(text, &ours) && pci_address_parse(other, &theirs) &&
           strcmp(ours.text, theirs.text) == 0;
}

static void pci_discover(void *shared, struct found_devices *found_devices)
{
    struct pci *pci = shared;
    const struct short_text name = format_short("pci:%.20s", pci->address.text);
    struct found_device_info entry = {.key = 1, .name = name.text, .category = "pci"};
    if ((is_mapped(pci) ? pci_device_check(&pci->device, &pci->failure) : reach(pci, true)) ||
        pci_registers_link(&pci->device, &pci->link, &pci->failure)) {
        let_go(pci);
        if (pci_address_is_vacant(pci->sys, pci->address.text))
            return;
    } else {
        entry.link = pci->link.up ? FOUND_LINK_UP : FOUND_LINK_DOWN;
        entry.real_speed_mbit = pci->link.speed_mbit;
    }
    found_devices_add(found_devices, &entry);
}

static enum source_status pci_describe(struct source_call *call, struct stat_layout *layout)
{
    struct pci *pci = call->shared;
    const struct pci_identity *identity = &pci->device.identity;
    pci_registers_declare(identity, layout);
    pci->described = *identity;
    buffer_clear(&pci->properties);
    properties_add(&pci->properties, "model", identity->model->name);
    properties_add(&pci->properties, "id",
                   format_short("%04x:%04x", identity->vendor, identity->device).text);
    call->properties = &pci->properties;
    return SOURCE_OK;
}

static void give_details(struct source_call *call, const struct pci *pci)
{
    struct device_details *details = &call->details;
    *details = (struct device_details){.speed_mbit = pci->link.speed_mbit,
                                       .half_duplex = pci->link.half_duplex,
                                       .single_frames = true};
    text_copy(details->bus, sizeof details->bus, pci->address.text);
    if (is_mapped(pci))
        text_copy(details->driver, sizeof details->driver,
                  pci->device.driver[0] ? pci->device.driver : "none");
    call->has_details = true;
}

static enum source_status pci_sample(struct source_call *call, struct stat_reading *readings,
                                     size_t count)
{
    struct pci *pci = call->shared;
    struct pci_history *history = call->state;
    const struct pci_identity *identity = &pci->device.identity;
    give_details(call, pci);
    if (!is_mapped(pci))
        return source_call_say(call, SOURCE_FAILED, "%s", pci->failure.text);
    if (count == 0 || identity->device != pci->described.device ||
        identity->is_qemu != pci->described.is_qemu)
        return SOURCE_CHANGED;

    /* Someone else may have read or reset the registers meanwhile. */
    if (pci->has_lapsed && history->read_at) {
        *history = (struct pci_history){0};
        call->counter_reset = RESET_TO_UNKNOWN;
    }
    pci->has_lapsed = false;
    bool is_first = history->read_at == 0;
    int stuck = pci_registers_take(&pci->device, history, readings, &pci->failure);
    if (stuck < 0) {
        let_go(pci);
        return source_call_say(call, SOURCE_FAILED, "%s", pci->failure.text);
    }
    call->restarted = stuck && !is_first;
    if (call->restarted)
        return source_call_say(
            call, SOURCE_OK, "a register was full, so counts and rates are short; read more often");
    return source_call_say(call, SOURCE_OK,
                           "reading clears the registers: if the NIC's owner reads them too, its "
                           "figures and these are both short");
}

const struct source pci_source = {
    .name = "pci",
    .summary = "registers of an Intel NIC with no kernel driver (pci:ADDRESS)",
    .scope = SCOPE_DEVICE,
    /* The registers are live, so regular steps are real bursts. */
    .counted_by_host = true,
    .is_cheap = true,
    .needs_target = true,
    .state_size = sizeof(struct pci_history),
    .open = pci_open,
    .close = pci_close,
    .attach = pci_attach,
    .includes = pci_includes,
    .discover = pci_discover,
    .describe = pci_describe,
    .sample = pci_sample,
};
