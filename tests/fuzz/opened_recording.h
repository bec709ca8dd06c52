/*
 * A recording with its checksums and compression taken off, so that a mutation reaches the decoder.
 * Each part is a record's type, the size of its label, the label and the plain body. With the type
 * AS_IT_IS the rest of the part goes into the file unchanged.
 */
#ifndef FUZZ_OPENED_RECORDING_H
#define FUZZ_OPENED_RECORDING_H

enum { TYPE_AT, LABEL_SIZE_AT, LABEL_AT };
enum { AS_IT_IS = 0 };

#endif
