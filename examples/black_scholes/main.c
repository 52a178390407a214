/* Prices options in single precision, and compares with the formula in double. */
#include "black_scholes.h"

#include <math.h>
#include <stdio.h>

enum { N = 50000 };
static const float RATE = 0.03f, VOLATILITY = 0.25f;
static float spot[N], strike[N], years[N], call[N], put[N];

/* `side` is 1 for a call and -1 for a put. */
static double price(int i, double side) {
    double time = years[i], spread = VOLATILITY * sqrt(time);
    double discounted = strike[i] * exp(-RATE * time);
    double d1 = log(spot[i] / discounted) / spread + spread / 2, scale = -side / sqrt(2);
    return side * (spot[i] * erfc(scale * d1) - discounted * erfc(scale * (d1 - spread))) / 2;
}

int main(void) {
    for (int i = 0; i < N; i++) {
        spot[i] = (float)(50 + i % 101);
        strike[i] = (float)(80 + i % 41);
        years[i] = 0.25f * (float)(1 + i % 12);
    }
    int status = black_scholes(RATE, VOLATILITY, spot, strike, years, call, put, N);
    if (status) {
        fprintf(stderr, "black_scholes: %s\n", black_scholes_strerror(status));
        return 1;
    }

    int right = 0;
    for (int i = 0; i < N; i++)
        right += fabs(call[i] - price(i, 1)) < 1e-3 && fabs(put[i] - price(i, -1)) < 1e-3;
    printf("black_scholes: %d of %d pairs of prices are wrong\n", N - right, N);
    return right != N;
}
