#include "names/renamed.h"

#include <string.h>

#include "util/alloc.h"

static const struct {
    const char *former, *current;
} renamed[] = {
    {"phy-RxFrames", "phydev-RxFrames"}, {"phy-RxOctets", "phydev-RxOctets"},
    {"phy-RxErrors", "phydev-RxErrors"}, {"phy-TxFrames", "phydev-TxFrames"},
    {"phy-TxOctets", "phydev-TxOctets"}, {"phy-TxErrors", "phydev-TxErrors"},
};

const char *renamed_current_name(const char *name)
{
    for (size_t i = 0; name && i < COUNT_OF(renamed); i++)
        if (strcmp(name, renamed[i].former) == 0)
            return renamed[i].current;
    return name;
}
