#ifndef IMPORT_TOOLS_FORMATS_H
#define IMPORT_TOOLS_FORMATS_H

#include "import/tools/tool.h"

extern const struct tool ip_link_tool, ifconfig_tool, net_dev_tool, netstat_i_tool, sysfs_tool,
    nstat_tool, proc_snmp_tool, netstat_s_tool, softnet_tool, tc_tool, ethtool_groups_tool,
    ethtool_settings_tool, testpmd_tool;

#endif
