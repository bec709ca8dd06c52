#include "recording/predict.h"

#include <float.h>
#include <math.h>

#include "recording/bytes.h"

enum { BUCKET_BITS = 5 };

#if FLT_EVAL_METHOD == 0
static double divide(double dividend, double divisor)
{
    return dividend / divisor;
}

static double multiply(double left, double right)
{
    return left * right;
}
#else
/* The x87 rounds twice, which now and then gives the wrong one of two neighbours. */
static double divide(double dividend, double divisor)
{
    volatile double quotient = dividend / divisor;
    double rest = fma(-quotient, divisor, dividend);
    double neighbour = nextafter(quotient, rest > 0 ? DBL_MAX : 0);
    return fabs(fma(-neighbour, divisor, dividend)) < fabs(rest) ? neighbour : quotient;
}

static double multiply(double left, double right)
{
    return fma(left, right, 0);
}
#endif

static double rounded(uint64_t number)
{
    volatile double stored = (double)number;
    return stored;
}

double predict_seconds(int64_t from, int64_t to)
{
    return to > from ? divide(rounded((uint64_t)to - (uint64_t)from), 1e9) : 0;
}

double predict_rate(uint64_t growth, double seconds)
{
    return growth && seconds > 0 ? divide(rounded(growth), seconds) : 0;
}

double predict_mean(double rate, double seconds)
{
    return rate > 0 ? divide(multiply(rate, seconds), seconds) : 0;
}

uint32_t predict_bucket(double rate)
{
    double scaled = ceil(rate * 0x1p18);
    uint64_t number = scaled < 0x1p64 ? (uint64_t)scaled : UINT64_MAX;
    unsigned length = bit_length(number);
    unsigned shift = length > BUCKET_BITS ? length - BUCKET_BITS - 1 : 0;
    return (shift << BUCKET_BITS) + (uint32_t)(number >> shift);
}
