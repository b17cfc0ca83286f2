/* Reads plain, compressed and archived files through libarchive. */
#include "problems/formats/source.h"

#include "common/memory.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCK_SIZE = 1 << 16 };

static bool raise_damage(const pl_source *source, pl_error *error)
{
    const char *cause = archive_error_string(source->archive);
    return pl_raise(error, PL_EXIT_USAGE, "the file is damaged or cut off (%s)",
                    cause ? cause : "it cannot be unpacked");
}

static bool locate_damage(const pl_source *source, pl_error *error)
{
    raise_damage(source, error);
    return pl_locate(error, "%s", source->path);
}

bool pl_source_open(pl_source *source, const char *path, pl_error *error)
{
    *source = (pl_source){.path = path};
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        return pl_raise(error, PL_EXIT_USAGE, "%s: %s", path, strerror(errno));
    if (S_ISDIR(status.st_mode))
        return pl_raise(error, PL_EXIT_USAGE,
                        "%s: this is a folder, and holds no COLMAP model; name a file in it", path);

    source->archive = archive_read_new();
    if (!source->archive)
        return pl_raise(error, PL_EXIT_MACHINE, "%s: out of host memory", path);
    /* Named one by one, since some of the other filters start outside programs. */
    archive_read_support_filter_gzip(source->archive);
    archive_read_support_filter_bzip2(source->archive);
    archive_read_support_filter_xz(source->archive);
    archive_read_support_filter_zstd(source->archive);
    archive_read_support_format_tar(source->archive);
    archive_read_support_format_zip(source->archive);
    archive_read_support_format_empty(source->archive);
    archive_read_support_format_raw(source->archive);
    if (archive_read_open_filename(source->archive, path, BLOCK_SIZE) != ARCHIVE_OK)
        return locate_damage(source, error);
    return pl_source_next(source, error);
}

static void forget_names(pl_source *source)
{
    free(source->member);
    free(source->name);
    source->member = source->name = NULL;
}

bool pl_source_next(pl_source *source, pl_error *error)
{
    forget_names(source);
    struct archive_entry *entry = NULL;
    do {
        int status = archive_read_next_header(source->archive, &entry);
        source->ended = status == ARCHIVE_EOF;
        if (source->ended)
            return true;
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return locate_damage(source, error);
    } while (archive_entry_filetype(entry) != AE_IFREG);

    if (archive_format(source->archive) == ARCHIVE_FORMAT_RAW) {
        source->name = pl_format("%s", source->path);
    } else {
        const char *member = archive_entry_pathname(entry);
        source->member = pl_format("%s", member ? member : "unnamed");
        source->name = pl_format("%s(%s)", source->path, source->member);
    }
    return true;
}

int64_t pl_source_read(pl_source *source, void *buffer, int64_t size, pl_error *error)
{
    int64_t done = 0;
    while (done < size) {
        la_ssize_t count = archive_read_data(source->archive, (char *)buffer + done, size - done);
        if (count < 0) {
            raise_damage(source, error);
            return -1;
        }
        if (count == 0)
            break;
        done += count;
    }
    return done;
}

void pl_source_close(pl_source *source)
{
    forget_names(source);
    archive_read_free(source->archive);
    source->archive = NULL;
}
