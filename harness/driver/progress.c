/* Draws progress on standard error. */
#include "harness/driver/progress.h"

#include "common/clock.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BAR_WIDTH = 20, LINE_SIZE = 256 };
static const double bar_interval = 0.1;
static const double line_interval = 5;

pl_progress pl_progress_start(void)
{
    double now = pl_now();
    return (pl_progress){.start = now, .last_shown = now, .on_terminal = isatty(STDERR_FILENO)};
}

void pl_progress_show(pl_progress *progress, int64_t done, int64_t total, const char *label)
{
    double now = pl_now();
    if (now - progress->last_shown < (progress->on_terminal ? bar_interval : line_interval))
        return;
    progress->last_shown = now;
    char line[LINE_SIZE];
    snprintf(line, sizeof line, "%lld/%lld %.0f s  %s", (long long)done, (long long)total,
             now - progress->start, label);
    if (!progress->on_terminal) {
        fprintf(stderr, "%s\n", line);
        return;
    }
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    int room = (window.ws_col > 0 ? window.ws_col : 80) - BAR_WIDTH - 4;
    int filled = (int)(BAR_WIDTH * done / total);
    fprintf(stderr, "\r\033[K[%-*.*s] %.*s", BAR_WIDTH, filled, "####################",
            room > 0 ? room : 0, line);
    progress->bar_visible = true;
}

void pl_progress_clear(pl_progress *progress)
{
    if (progress->bar_visible)
        fputs("\r\033[K", stderr);
    progress->bar_visible = false;
}
