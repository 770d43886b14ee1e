#include "mpi/commands/record.h"

#include "cli/shared/print.h"
#include "cli/shared/share.h"
#include "cluster/launcher.h"
#include "trace/trace.h"
#include "util/path.h"
#include "util/units.h"

static const char *const launchers[] = { "mpirun", "mpiexec", "srun", "orterun", "prterun" };

static bool is_launcher(const char *command)
{
	const char *name = path_name(command);
	for (size_t i = 0; i < ARRAY_SIZE(launchers); i++) {
		// Debian's are such as mpirun.openmpi.
		size_t size = strlen(launchers[i]);
		if (strncmp(name, launchers[i], size) == 0 && (!name[size] || name[size] == '.'))
			return true;
	}
	return false;
}

struct error *mpi_record_prepare(const struct arguments *arguments, const char *folder,
				 struct file_options *options, struct strings *environment,
				 struct rank_recording *rank)
{
	if (is_launcher(arguments->operands[0]) && !launcher_place().launched)
		return error_usage(
			"each rank needs a lever of its own, so the launcher comes first: "
			"%s -n N lever record --mpi -- PROGRAM",
			arguments->operands[0]);
	options->flags |= FILE_AGENTS | FILE_RANK;
	return rank_prepare(rank, folder, environment);
}

void mpi_record_account(const struct rank_recording *rank, const struct child *child,
			const struct account *account)
{
	CLEANUP(result_deinit) struct result result = { 0 };
	uint32_t number = rank->identity.rank;
	losses_report(&account->losses, rank->path, &result);
	for (size_t i = 0; i < account->notes.count && !number; i++)
		result_warn(&result, "%s", account->notes.items[i]);
	if (!number && account->events && account->header.flags & FILE_FUNCTIONS &&
	    !account->functions)
		result_warn(&result, "no functions: %s",
			    recording_advice(&account->header, &account->notes));
	print_warnings(&result);
	// When one rank dies, the launcher ends the rest with SIGTERM.
	if (child->signal && (child->signal != SIGTERM || !number))
		say("rank %u was killed by signal %d (%s); what it had recorded is in %s", number,
		    child->signal, strsignal(child->signal), rank->folder);
	if (number)
		return;

	AUTO_FREE char *quoted = shell_quote(rank->folder);
	AUTO_FREE char *size = rank->identity.size ?
				       format(" of %s", show_count(rank->identity.size).text) :
				       format("%s", "");
	say("recorded %s zone%s on rank 0%s in %s (%s)",
	    account->zones ? show_count((int64_t)account->zones).text : "no",
	    plural(account->zones), size, rank->folder, show_bytes(account->bytes).text);
	if (account->events)
		say("next: lever summary %s", quoted);
	else if (!account->notes.count)
		say("next: %s", recording_advice(&account->header, &account->notes));
}

void mpi_check(struct table *table)
{
	struct error *err = rank_check_agent();
	if (!err)
		err = share_probe();
	char *launcher = NULL;
	for (size_t i = 0; i < ARRAY_SIZE(launchers) && !launcher; i++)
		launcher = child_find(launchers[i]);
	table_put_text(table, STR("mpi"));
	table_put_text(table, str_from(err ? "missing" : launcher ? "ok" : "limited"));
	table_put_formatted(
		table,
		err ? format("%s", err->message) :
		launcher ?
		      format("start it as %s -n N lever record --mpi -- PROGRAM",
			     path_name(launcher)) :
		      format("no mpirun or srun on the PATH; on Debian and Ubuntu: apt install openmpi-bin"));
	error_destroy(err);
	free(launcher);
}
