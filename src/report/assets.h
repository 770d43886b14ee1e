/* What Bundle.cmake makes of web/. */
#ifndef LEVER_REPORT_ASSETS_H
#define LEVER_REPORT_ASSETS_H

struct asset {
	const unsigned char *text; // Ends with a NUL.
	unsigned char sha256[32];
};

extern const struct asset report_script, report_style;

#endif
