/*
 * What the scripts in completions/ ask, as `nicstat-tui --complete WORD...`, where the last word is
 * the one being typed. The answer's first line is one of these:
 *
 *   words       each further line is a candidate for the whole word, a tab and a description
 *   files N     a path starts after the word's first N characters
 *   command N   a command starts after the first N words
 */
#ifndef OPTIONS_COMPLETE_H
#define OPTIONS_COMPLETE_H

#define COMPLETE_FLAG "--complete"

/* Prints the answer, and returns the exit status. */
int complete(int count, char **words);

#endif
