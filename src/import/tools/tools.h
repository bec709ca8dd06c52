/* Offers each line to every tool's format. */
#ifndef IMPORT_TOOLS_TOOLS_H
#define IMPORT_TOOLS_TOOLS_H

#include "import/tools/tool.h"

/* False unless some tool printed the line. */
bool tools_read_line(struct tool_reader *reader, const char *line);
/* Whether the line would begin or go on with a JSON text, which may be very long. */
bool tools_is_json(const struct tool_reader *reader, const char *line);
/* Ends the last dump, and frees what the reader holds. */
void tools_finish(struct tool_reader *reader);

#endif
