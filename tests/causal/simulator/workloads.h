/* Simulated programs whose gains can be worked out by hand. */
#ifndef SIMULATOR_WORKLOADS_H
#define SIMULATOR_WORKLOADS_H

struct workload {
	const char *name;
	void (*run)(void);
	double gain_at_half; // What halving the target's time gains, to within a point or two.
	double tolerance; // Of a prediction, against the gain from really making the target faster.
	int lengths; // How many times as long as usual it is profiled, to bring its noise within
		     // that.
};

/** Those that both engines get right. */
#define WORKLOADS 27
extern const struct workload workloads[WORKLOADS];

void ping_pong_raw(void);
void flat_bystander(void);
void ranking(void);
void waiting_for_a_device(void);
void two_naps(void);
void one_job(void);

#endif
