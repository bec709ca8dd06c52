/* Takes off what terminals, mail, tickets and Markdown put around a line. */
#ifndef IMPORT_LINES_MARKUP_H
#define IMPORT_LINES_MARKUP_H

void markup_remove_escapes(char *text);
/* Changes the text, and returns where the line itself begins. */
char *markup_remove(char *text);

#endif
