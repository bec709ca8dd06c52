#include "sources/pci/pci_device.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/pci_regs.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/text.h"

enum { QEMU_SUBSYSTEM_VENDOR = 0x1af4, MAX_CAPABILITIES = 48 };

/* These hold a device for a program, and leave its registers alone. */
static const char *const passive_drivers[] = {"vfio-pci", "uio_pci_generic", "igb_uio", "pci-stub"};

bool pci_address_parse(const char *text, struct short_text *address)
{
    static const char pattern[] =
        "^([[:xdigit:]]{4,8}:)?([[:xdigit:]]{2}):([01][[:xdigit:]])[.]([0-7])$";
    regex_t form;
    regmatch_t parts[5];
    if (regcomp(&form, pattern, REG_EXTENDED) != 0)
        out_of_memory();
    bool matches = regexec(&form, text, COUNT_OF(parts), parts, 0) == 0;
    regfree(&form);
    if (!matches)
        return false;
    unsigned long numbers[COUNT_OF(parts)] = {0};
    for (size_t i = 1; i < COUNT_OF(parts); i++)
        if (parts[i].rm_so >= 0)
            numbers[i] = strtoul(text + parts[i].rm_so, NULL, 16);
    *address =
        format_short("%04lx:%02lx:%02lx.%lx", numbers[1], numbers[2], numbers[3], numbers[4]);
    return true;
}

static const char *path_of(char path[PATH_MAX], const char *sys, const char *address)
{
    snprintf(path, PATH_MAX, "%s/bus/pci/devices/%s", sys, address);
    return path;
}

bool pci_address_is_vacant(const char *sys, const char *address)
{
    char path[PATH_MAX];
    return access(path_of(path, sys, address), F_OK) < 0 && errno == ENOENT;
}

/* Its first line; empty if it cannot be read. */
static struct short_text attribute(const struct pci_device *device, const char *name)
{
    struct short_text line = {0};
    int file = openat(device->directory, name, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return line;
    if (read(file, line.text, sizeof line.text - 1) > 0)
        line.text[strcspn(line.text, "\n")] = '\0';
    close(file);
    return line;
}

static uint32_t id_attribute(const struct pci_device *device, const char *name)
{
    return (uint32_t)strtoul(attribute(device, name).text, NULL, 16);
}

static bool has_entry(const struct pci_device *device, const char *name)
{
    struct stat status;
    return fstatat(device->directory, name, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

static int identify(struct pci_device *device, struct error *error)
{
    struct pci_identity *identity = &device->identity;
    identity->vendor = id_attribute(device, "vendor");
    identity->device = id_attribute(device, "device");
    identity->is_qemu = id_attribute(device, "subsystem_vendor") == QEMU_SUBSYSTEM_VENDOR;
    identity->model = pci_model_find(identity->vendor, identity->device);
    if (has_entry(device, "physfn"))
        return FAIL(error, "it is a virtual function (%04x:%04x), whose registers are not known",
                    identity->vendor, identity->device);
    if (!identity->model)
        return FAIL(error,
                    "its id %04x:%04x is not that of an Intel 82599 or e1000-family NIC whose "
                    "registers are known",
                    identity->vendor, identity->device);
    return 0;
}

static int check_driver(struct pci_device *device, struct error *error)
{
    char link[PATH_MAX] = "";
    device->driver[0] = '\0';
    if (readlinkat(device->directory, "driver", link, sizeof link - 1) < 0)
        return errno == ENOENT ? 0 : FAIL(error, "cannot tell its driver: %s", strerror(errno));
    const char *slash = strrchr(link, '/');
    text_copy(device->driver, sizeof device->driver, slash ? slash + 1 : link);
    for (size_t i = 0; i < COUNT_OF(passive_drivers); i++)
        if (strcmp(device->driver, passive_drivers[i]) == 0)
            return 0;
    return FAIL(error,
                "the kernel driver %s is bound to it, and reading would take that driver's counts; "
                "watch its interface instead",
                device->driver);
}

int pci_device_find(struct pci_device *device, const char *sys, const char *address,
                    struct error *error)
{
    char path[PATH_MAX];
    device->directory = open(path_of(path, sys, address), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (device->directory < 0 && errno == ENOENT)
        return FAIL(error, "there is no such PCI device; lspci -D lists them");
    if (device->directory < 0)
        return FAIL(error, "cannot open it in sysfs: %s", strerror(errno));
    return identify(device, error) ? -1 : check_driver(device, error);
}

/* All ones if it cannot be read, as from a device that is gone. */
static unsigned config_word(const struct pci_device *device, unsigned offset)
{
    uint8_t bytes[2];
    if (pread(device->config, bytes, sizeof bytes, offset) != sizeof bytes)
        return UINT16_MAX;
    return bytes[0] | (unsigned)bytes[1] << 8;
}

static uint8_t find_power_control(const struct pci_device *device)
{
    if (!(config_word(device, PCI_STATUS) & PCI_STATUS_CAP_LIST))
        return 0;
    unsigned at = config_word(device, PCI_CAPABILITY_LIST) & 0xfc;
    for (int step = 0; at && step < MAX_CAPABILITIES; step++) {
        unsigned header = config_word(device, at);
        if ((header & 0xff) == PCI_CAP_ID_PM)
            return (uint8_t)(at + PCI_PM_CTRL);
        at = header >> 8 & 0xfc;
    }
    return 0;
}

/* This comes before config space, as reading that would wake a device whose power is off. */
static int check_known_power(const struct pci_device *device, struct error *error)
{
    const struct short_text state = attribute(device, "power_state");
    if (state.text[0] == 'D' && state.text[1] != '0')
        return FAIL(error, "it is asleep (%s); start the program that drives it", state.text);
    return 0;
}

/* A load that the device does not take can halt some machines. */
static int check_config(const struct pci_device *device, struct error *error)
{
    unsigned command = config_word(device, PCI_COMMAND);
    if (command == UINT16_MAX)
        return FAIL(error, "it does not answer, and may have been unplugged");
    unsigned state = device->power_control
                         ? config_word(device, device->power_control) & PCI_PM_CTRL_STATE_MASK
                         : 0;
    if (state)
        return FAIL(error, "it is asleep (D%u); start the program that drives it", state);
    if (!(command & PCI_COMMAND_MEMORY))
        return FAIL(error, "its memory decoding is off; start the program that drives it");
    return 0;
}

static int open_entry(const struct pci_device *device, const char *name, struct error *error)
{
    int file = openat(device->directory, name, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return FAIL(error, "cannot open its %s: %s%s", name, strerror(errno),
                    errno == EACCES ? "; this needs root" : "");
    return file;
}

static int claim_bar(struct pci_device *device, size_t size, struct error *error)
{
    struct stat status;
    device->resource = open_entry(device, "resource0", error);
    if (device->resource < 0)
        return -1;
    if (fstat(device->resource, &status) < 0)
        return FAIL(error, "cannot tell the size of its BAR 0: %s", strerror(errno));
    if (status.st_size < (off_t)size)
        return FAIL(error, "its BAR 0 has %lld bytes, too few for the registers of an %s",
                    (long long)status.st_size, device->identity.model->name);
    if (flock(device->resource, LOCK_EX | LOCK_NB) == 0)
        return 0;
    if (errno == EWOULDBLOCK)
        return FAIL(error, "it is being watched already, and two viewers would take counts from "
                           "each other");
    return FAIL(error, "cannot lock out other viewers: %s", strerror(errno));
}

static const char *why_unmappable(int failure)
{
    if (failure == EINVAL)
        return "; the kernel may be reserving it for the driver (see iomem=relaxed)";
    return failure == EPERM ? "; the kernel may be in lockdown" : "";
}

int pci_device_map(struct pci_device *device, size_t size, struct error *error)
{
    if (claim_bar(device, size, error) || check_known_power(device, error))
        return -1;
    device->config = open_entry(device, "config", error);
    if (device->config < 0)
        return -1;
    device->power_control = find_power_control(device);
    if (check_config(device, error))
        return -1;
    int failure = -pci_bar_map(&device->bar, device->resource, size);
    if (failure)
        return FAIL(error, "cannot map its BAR 0: %s%s", strerror(failure),
                    why_unmappable(failure));
    return 0;
}

int pci_device_check(struct pci_device *device, struct error *error)
{
    if (!has_entry(device, "vendor"))
        return FAIL(error, "it has been removed");
    if (check_driver(device, error) || check_known_power(device, error))
        return -1;
    return check_config(device, error);
}

void pci_device_close(struct pci_device *device)
{
    const int files[] = {device->directory, device->config, device->resource};
    pci_bar_unmap(&device->bar);
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (files[i] >= 0)
            close(files[i]);
    *device = PCI_DEVICE_CLOSED;
}
