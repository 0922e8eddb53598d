// One page that holds a profile and the means to explore it. The page itself is in html/.
#ifndef ARCPROF_REPORT_HTML_REPORT_H
#define ARCPROF_REPORT_HTML_REPORT_H

#include "report/report.h"

struct error *html_report_write(struct output *out, const struct report *report);

#endif
