/*
 * A thread that wakes a thousand times a second finds its caches cold each time, and every page of
 * code that it touches then costs more than the work done there. So the code of a fast sample is
 * kept together, and calls into libraries as little as it can.
 */
#ifndef BASE_COMPILER_H
#define BASE_COMPILER_H

#define HOT __attribute__((hot))

#endif
