/* A comparison for people. */
#ifndef OUTPUT_COMPARE_COMPARISON_DOCUMENT_H
#define OUTPUT_COMPARE_COMPARISON_DOCUMENT_H

#include "analysis/compare/comparison.h"
#include "output/document/document.h"

void comparison_write_document(struct document *document, const struct comparison *comparison,
                               bool with_all);

#endif
