#include "causal/experiments/bpf_engine.h"
#include "cli/shared/print.h"
#include "format/pool.h"
#include "format/sharing.h"
#include "format/ticks.h"
#include "gpu/inject.h"
#include "mpi/commands/record.h"
#include "profile/kernel/recorder.h"
#include "profile/outside/outside.h"
#include "record/child.h"
#include "util/units.h"

#include <errno.h>
#include <sys/statfs.h>
#include <unistd.h>

// From statfs(2); <linux/magic.h> lacks ZFS, which is not in the kernel.
#define MAGIC_NFS 0x6969
#define MAGIC_ZFS 0x2fc12fc1

static const struct column columns[] = {
	{ "check", "check", UNIT_PLAIN, 0, 0 },
	{ "status", "status", UNIT_PLAIN, 0, 0 },
	{ "detail", "detail", UNIT_PLAIN, 0, 0 },
};

/**
 * `status` is "ok", "limited", "missing", or "broken" for a fault of lever's own. Takes `detail`,
 * which says what to do unless ok.
 */
static void add_check(struct table *table, const char *check, const char *status, char *detail)
{
	table_put_text(table, str_from(check));
	table_put_text(table, str_from(status));
	table_put_formatted(table, detail);
}

static void check_clock(struct table *table)
{
	const char *reason;
	enum clock_kind clock = lvr_ticks_choose(&reason);
	struct clock_sync span[2];
	lvr_ticks_calibrate(clock, span);

	// The best of several rounds, since any one may be interrupted.
	const int reads = 10000;
	int64_t best = INT64_MAX;
	for (int round = 0; round < 10; round++) {
		int64_t start = lvr_monotonic_ns();
		for (int i = 0; i < reads; i++)
			ticks_read(clock);
		int64_t took = lvr_monotonic_ns() - start;
		best = LESSER(best, took);
	}
	double cost = (double)best / reads;
	if (clock == CLOCK_KIND_COUNTER)
		add_check(table, "clock", "ok",
			  format("%s at %.0f MHz; %.0f ns a read", reason,
				 1e3 * (double)(span[1].ticks - span[0].ticks) /
					 (double)(span[1].ns - span[0].ns),
				 cost));
	else
		add_check(
			table, "clock", "limited",
			format("clock_gettime at %.0f ns a read, as %s; times are right, but zones "
			       "cost more",
			       cost, reason));
}

/** Really start a trace here, and take a buffer in it. */
static int try_recording(void)
{
	char path[PATH_MAX];
	struct live_file file;
	int error = lvr_name_beside("", path);
	if (!error)
		error = lvr_file_open(&file, path, FILE_NEW, &(struct file_options){ 0 });
	if (error)
		return error;
	if (!lvr_pool_acquire(&file, 0, false))
		error = file.header->write_errno ? (int)file.header->write_errno : ENOMEM;
	unlink(file.path);
	lvr_file_close(&file);
	lvr_pool_deinit(&file);
	lvr_file_deinit(&file);
	return error;
}

static void check_folder(struct table *table)
{
	struct statfs disk = { 0 };
	int error = try_recording();
	statfs(".", &disk);
	struct shown room = show_bytes(disk.f_bavail * (uint64_t)disk.f_bsize);

	if (error)
		add_check(table, "recording", "missing",
			  format("not in this folder: %s; choose another with -o",
				 lvr_file_strerror(error)));
	else if (disk.f_type == MAGIC_ZFS)
		add_check(table, "recording", "limited",
			  format("ZFS cannot reserve space, so if its %s run out a recording "
				 "program gets SIGBUS; choose another folder with -o",
				 room.text));
	else if (disk.f_type == MAGIC_NFS)
		add_check(
			table, "recording", "limited",
			format("on NFS only one machine may record to a file; %s free", room.text));
	else
		add_check(table, "recording", "ok",
			  format("works in this folder; %s free", room.text));
}

static void check_agent(struct table *table)
{
	CLEANUP(strings_deinit) struct strings environment = { 0 };
	struct error *err = environment_preload(&environment, "functions");
	add_check(
		table, "functions", err ? "missing" : "ok",
		format("%s", err ? err->message :
				   "compile with -g -finstrument-functions, then use --functions"));
	error_destroy(err);
}

/** How `record --sample` would use perf. */
static const char *perf_reach(void)
{
	uint32_t doorbell = 0;
	struct outside_options options = { .period_ns = NS_PER_MS, .doorbell = &doorbell };
	struct outside_sampler *outside = NULL;
	if (outside_create(options, &outside) != 0)
		return "from within the program; to sample from outside, raise 'ulimit -l' and '-n'";
	bool sees_kernel = outside_sees_kernel(outside);
	outside_destroy(outside);
	return sees_kernel ? "from outside the program" :
			     "from outside the program; time in the kernel has no callers unless "
			     "kernel.perf_event_paranoid is 1 or less";
}

static void check_sampling(struct table *table)
{
	int fd, error = sampler_try_perf(&fd);
	if (!error) {
		close(fd);
		add_check(table, "sampling", "ok",
			  format("by perf's task clock, %s", perf_reach()));
	} else {
		add_check(
			table, "sampling", "limited",
			format("by timers within the program, a few hundred times a second, as %s",
			       error == ECANCELED ?
				       SAMPLER_VARIABLE " asks for it" :
				       "perf is denied; see kernel.perf_event_paranoid"));
	}

	struct bpf_engine *engine;
	struct error *err = bpf_engine_create(&engine);
	struct kernel_recorder *recorder = NULL;
	if (!err)
		err = kernel_recorder_create(&recorder);
	const char *status = "ok";
	if (err)
		status = err->kind == ERROR_BUG ? "broken" : "missing";
	add_check(table, "kernel engine", status,
		  format("%s", err ? err->message :
				     "it loads, for 'lever profile' and 'lever causal run'"));
	kernel_recorder_destroy(recorder);
	bpf_engine_destroy(engine);
	error_destroy(err);
}

static void check_vulkan(struct table *table)
{
	char *obstacle = vulkan_layer_obstacle();
	add_check(table, "vulkan", obstacle ? "missing" : "ok",
		  obstacle ?
			  obstacle :
			  format("use --vulkan; --shader-clock says if the device lacks a clock"));
}

static void check_devices(struct table *table)
{
	static const char *const details[GPU_AGENTS] = {
		[AGENT_OPENACC] =
			"--openacc traces directives; transfers need a device, and under GCC its libgomp plugin",
		[AGENT_OPENMP] =
			"--openmp traces target constructs, under GCC and LLVM 17 or later",
		[AGENT_CUDA] = "there is a driver and CUPTI, for --cuda",
		[AGENT_NVTX] = "--nvtx records ranges as zones",
		[AGENT_OPENCL] = "there is a loader, for --opencl",
	};
	for (enum gpu_agent agent = 0; agent < GPU_AGENTS; agent++) {
		char *obstacle = gpu_agent_obstacle(agent);
		add_check(table, gpu_agent_name(agent), obstacle ? "missing" : "ok",
			  obstacle ? obstacle : format("%s", details[agent]));
	}
}

static void check_tool(struct table *table, const char *check, const char *const *commands_wanted,
		       const char *package)
{
	for (; *commands_wanted; commands_wanted++) {
		int status;
		struct error *err = child_check(*commands_wanted, &status);
		bool found = !err;
		error_destroy(err);
		if (found) {
			add_check(table, check, "ok",
				  format("%s is on the PATH", *commands_wanted));
			return;
		}
	}
	add_check(table, check, "missing",
		  format("no compiler on the PATH; on Debian and Ubuntu: apt install %s", package));
}

static struct error *run(const struct arguments *arguments, int *status)
{
	CLEANUP(result_deinit)
	struct result result = { .headline = format("lever " LEVER_VERSION) };
	struct print_options print;
	(void)status;
	struct error *err = print_flags_read(arguments, &print);
	if (err)
		return err;

	struct table *table = result_add_table(&result, "checks");
	table_add_columns(table, columns, ARRAY_SIZE(columns));
	survive_file_size_limit();
	check_clock(table);
	check_folder(table);
	check_agent(table);
	check_sampling(table);
	check_devices(table);
	check_vulkan(table);
	mpi_check(table);
	check_tool(table, "c", (const char *[]){ "cc", "gcc", "clang", NULL }, "gcc");
	check_tool(table, "c++", (const char *[]){ "c++", "g++", "clang++", NULL }, "g++");
	check_tool(table, "fortran", (const char *[]){ "gfortran", "flang", "nvfortran", NULL },
		   "gfortran");
	check_tool(table, "compile traces", (const char *[]){ "clang++", "clang", "nvcc", NULL },
		   "clang");
	table->cells.count = table_limit(table, table_rows(table), print.top) * ARRAY_SIZE(columns);
	return print_result(&result, &print);
}

const struct command command_doctor = {
	.name = "doctor",
	.operands = "",
	.summary = "Say what works on this machine, and how to get the rest",
	.flags = { print_flags },
	.run = run,
};
