#include "../unit.h"
#include "trace/finding.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/** Three rows, of which only the second has a source line. */
static struct table *example(struct result *result)
{
	static const struct column columns[] = { { .heading = "for people" }, { .name = "count" } };
	struct table *table = result_add_table(result, "example");
	table_add_columns(table, columns, ARRAY_SIZE(columns));
	for (int row = 0; row < 3; row++) {
		table_put_null(table);
		if (row == 1)
			table_set_source(table, (struct source_place){ "a.c", 7, "f();" });
		table_put_integer(table, 10 + row);
	}
	return table;
}

TEST(a_finding_keeps_its_own_strings_and_is_where_its_row_is)
{
	CLEANUP(result_deinit) struct result result = { 0 };
	struct table *table = example(&result);
	char name[] = "parse";
	table_add_finding(table, (struct finding){ .subject = name, .row = 1 });
	table_add_finding(table, (struct finding){ .row = 1, .where = { "b.c", 2, NULL } });
	table_add_finding(table, (struct finding){ .row = 0 });
	table_add_finding(table, (struct finding){ .row = FINDING_NO_ROW });
	name[0] = 'x';

	const struct finding *findings = table->findings.items;
	assert_string_equal(findings[0].subject, "parse");
	assert_string_equal(findings[0].where.file, "a.c");
	assert_int_equal(findings[0].where.line, 7);
	assert_string_equal(findings[0].where.text, "f();");
	assert_string_equal(findings[1].where.file, "b.c");
	assert_null(findings[2].where.file);
	assert_null(findings[3].where.file);
}

TEST(a_misspelt_column_aborts_and_is_named)
{
	CLEANUP(result_deinit) struct result result = { 0 };
	struct table *table = example(&result);
	assert_int_equal(table_cell_named(table, 2, "count")->integer, 12);

	int ends[2], status;
	assert_int_equal(pipe(ends), 0);
	pid_t child = fork();
	if (!child) {
		setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
		dup2(ends[1], STDERR_FILENO);
		table_cell_named(table, 0, "cuont");
		_exit(0);
	}
	close(ends[1]);
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
	char said[200] = "";
	assert_true(read(ends[0], said, sizeof(said) - 1) > 0);
	close(ends[0]);
	assert_non_null(strstr(said, "the table 'example' has no column 'cuont'"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_finding_keeps_its_own_strings_and_is_where_its_row_is),
		cmocka_unit_test(a_misspelt_column_aborts_and_is_named),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
