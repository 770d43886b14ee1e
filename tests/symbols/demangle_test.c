#include "../unit.h"
#include "symbols/names.h"
#include "util/memory.h"

#include <string.h>

static void check(const char *symbol, const char *expected)
{
	AUTO_FREE char *name = symbol_plain_name(symbol);
	assert_string_equal(name, expected);
}

static void rust_has_two_manglings(void **state)
{
	(void)state;
	check("_ZN48_$LT$app..Grid$LT$T$GT$$u20$as$u20$app..Step$GT$4step17h0123456789abcdefE",
	      "<app::Grid<T> as app::Step>::step");
	check("_RNvXCs1a_3appINtB2_4GridhENtB2_4Step4step", "<app::Grid<u8> as app::Step>::step");
	check("_RNvCs1a_3app4main.llvm.1234", "app::main");
}

static void fortran_has_its_modules(void **state)
{
	(void)state;
	check("__shapes_MOD_area", "shapes::area");
	check("_QMshapesFareaPside", "shapes::area::side");
	check("_QPsolve", "solve");
}

static void others_stay_as_they_are(void **state)
{
	(void)state;
	const char *const symbols[] = {
		"f", "_Z", "_R", "_Q", "_QM", "_Render", "_Quit", "__init"
	};
	for (size_t i = 0; i < sizeof(symbols) / sizeof(*symbols); i++)
		check(symbols[i], symbols[i]);
}

static void a_long_symbol_is_demangled(void **state)
{
	(void)state;
	AUTO_FREE char *symbol = format("_Z4workI");
	AUTO_FREE char *expected = format("void work<");
	for (int i = 0; i < 500; i++) {
		format_append(&symbol, "19Argument_number_%03d", i);
		format_append(&expected, "%sArgument_number_%03d", i ? ", " : "", i);
	}
	format_append(&symbol, "Evv");
	format_append(&expected, ">()");
	check(symbol, expected);
}

static void a_deep_symbol_does_not_overflow_the_stack(void **state)
{
	(void)state;
	enum { DEPTH = 300000 };
	AUTO_FREE char *symbol = allocate(DEPTH + 6, 1);
	memset(stpcpy(symbol, "_Z1f"), 'P', DEPTH);
	symbol[DEPTH + 4] = 'i';
	check(symbol, symbol);
}

/** Each parameter is a pair of the one before. */
static void an_enormous_name_loses_its_parameters(void **state)
{
	(void)state;
	AUTO_FREE char *symbol = format("_Z1f1PIiiE");
	for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY"; *digit; digit++)
		format_append(&symbol, "S_IS%c_S%c_E", *digit, *digit);
	check(symbol, "f");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rust_has_two_manglings),
		cmocka_unit_test(fortran_has_its_modules),
		cmocka_unit_test(others_stay_as_they_are),
		cmocka_unit_test(a_long_symbol_is_demangled),
		cmocka_unit_test(a_deep_symbol_does_not_overflow_the_stack),
		cmocka_unit_test(an_enormous_name_loses_its_parameters),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
