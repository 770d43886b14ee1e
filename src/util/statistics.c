#include "util/statistics.h"

#include <math.h>

// Beyond this, Student's distribution is the normal one for all that we care.
#define FREEDOM_MAX 1e5
// Any value is valid. A larger one shows large effects sooner, and small ones later.
#define EFFECT_VARIANCE 2

/** The continued fraction of the incomplete beta function (DLMF 8.17.22), by Lentz's method. */
static double beta_fraction(double a, double b, double x)
{
	double value = 1, c = 1, d = 0;
	for (int term = 1; term < 10000; term++) {
		double m = floor(term / 2.0);
		double numerator =
			term % 2 ? -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1)) :
				   m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m));
		d = 1 + numerator * d;
		c = 1 + numerator / c;
		d = 1 / (d == 0 ? 1e-300 : d);
		c = c == 0 ? 1e-300 : c;
		value *= c * d;
		if (fabs(c * d - 1) < 1e-13)
			break;
	}
	return 1 / value;
}

double student_critical(double alpha, double degrees_of_freedom)
{
	double a = fmin(degrees_of_freedom, FREEDOM_MAX) / 2, t = 3;
	double log_beta = lgamma(a) + lgamma(0.5) - lgamma(a + 0.5);

	// Newton's method, on logarithms, where the tail is nearly a straight line.
	for (int round = 0; round < 100; round++) {
		double x = 2 * a / (2 * a + t * t), rest = t * t / (2 * a + t * t);
		double front = exp(a * log(x) + 0.5 * log(rest) - log_beta);
		double tail = x < (a + 1) / (a + 2.5) ? front * beta_fraction(a, 0.5, x) / a :
							1 - 2 * front * beta_fraction(0.5, a, rest);
		double step = fmax(-1, fmin(1, log(tail / alpha) * tail / (2 * front)));
		t *= exp(step);
		if (fabs(step) < 1e-7)
			break;
	}
	return t;
}

/*
 * The one-sample Bayes factor for an effect size drawn from N(0, EFFECT_VARIANCE) is a martingale
 * when there is no effect, so by Ville's inequality it ever reaches 1 / alpha with a chance of at
 * most alpha. This solves for the t at which it does.
 */
double sequential_critical(double alpha, double count)
{
	double spread = 1 + count * EFFECT_VARIANCE, odds = pow(sqrt(spread) / alpha, 2 / count);
	return odds < spread ? sqrt((count - 1) * (odds - 1) / (1 - odds / spread)) : INFINITY;
}

struct sample sample_of(const double *values, size_t count)
{
	struct sample sample = { .count = (double)count };
	for (size_t i = 0; i < count; i++)
		sample.mean += values[i];
	sample.mean /= sample.count;
	for (size_t i = 0; i < count && count > 1; i++)
		sample.variance += pow(values[i] - sample.mean, 2) / (sample.count - 1);
	return sample;
}

bool sample_difference(struct sample a, struct sample b, double alpha, struct interval *ret)
{
	if (a.count < 2 && b.count < 2)
		return false;
	double from_a = (a.count < 2 ? b : a).variance / a.count;
	double from_b = (b.count < 2 ? a : b).variance / b.count, variance = from_a + from_b;

	double margin = 0;
	if (variance > 0) {
		double freedom = a.count < 2 || b.count < 2 ?
					 fmax(a.count, b.count) - 1 :
					 1 / (pow(from_a / variance, 2) / (a.count - 1) +
					      pow(from_b / variance, 2) / (b.count - 1));
		margin = student_critical(alpha, freedom) * sqrt(variance);
	}
	*ret = (struct interval){ b.mean - a.mean - margin, b.mean - a.mean + margin };
	return true;
}
