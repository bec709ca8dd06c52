/* What a counter's growth implies. Recordings rely on these bit for bit, on every machine. */
#ifndef RECORDING_PREDICT_H
#define RECORDING_PREDICT_H

#include <stdint.h>

enum { RECORDED_BUCKETS = 1920 };

/* 0 unless the time moved on. */
double predict_seconds(int64_t from, int64_t to);
/* The growth over the seconds, and that as the mean of one sample; both are 0 for no seconds. */
double predict_rate(uint64_t growth, double seconds);
double predict_mean(double rate, double seconds);
uint32_t predict_bucket(double rate);

#endif
