/* Reads plain, compressed and archived files through libarchive. gzip goes through zlib first,
 * because libarchive ignores its checksum, and would pass a damaged digit on. */
#include "problems/formats/source.h"

#include "common/memory.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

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

static la_ssize_t read_block(struct archive *archive, void *data, const void **block)
{
    pl_source *source = data;
    int code = Z_OK;
    int count = gzread(source->file, source->block, BLOCK_SIZE);
    gzerror(source->file, &code);
    *block = source->block;
    if (count > 0 || code == Z_OK)
        return count;
    const char *cause =
        code == Z_BUF_ERROR ? "its gzip data ends early" : "its gzip data is corrupt";
    archive_set_error(archive, EIO, "%s", code == Z_ERRNO ? strerror(errno) : cause);
    return ARCHIVE_FATAL;
}

/* An archive ends before its file does, and gzip's checksum comes last. */
static bool read_to_end(pl_source *source)
{
    const void *block = NULL;
    la_ssize_t count = 1;
    while (count > 0)
        count = read_block(source->archive, source, &block);
    return count == 0;
}

bool pl_source_open(pl_source *source, const char *path, pl_error *error)
{
    *source = (pl_source){.path = path};
    struct stat status;
    if (stat(path, &status) != 0)
        return pl_raise(error, PL_EXIT_USAGE, "%s: %s", path, strerror(errno));
    if (S_ISDIR(status.st_mode))
        return pl_raise(
            error, PL_EXIT_USAGE,
            "%s: this is a folder, and holds no COLMAP model; name a file in it, or a model's "
            "own folder, such as sparse/0",
            path);

    source->file = gzopen(path, "rbe");
    if (!source->file)
        return pl_raise(error, PL_EXIT_USAGE, "%s: %s", path, strerror(errno));
    source->block = PL_NEW(char, BLOCK_SIZE);
    source->archive = archive_read_new();
    if (!source->archive)
        return pl_raise(error, PL_EXIT_MACHINE, "%s: out of host memory", path);
    /* Named one by one, since some of the other filters start outside programs. */
    archive_read_support_filter_bzip2(source->archive);
    archive_read_support_filter_xz(source->archive);
    archive_read_support_filter_zstd(source->archive);
    archive_read_support_format_tar(source->archive);
    archive_read_support_format_zip(source->archive);
    archive_read_support_format_empty(source->archive);
    archive_read_support_format_raw(source->archive);
    if (archive_read_open(source->archive, source, NULL, read_block, NULL) != ARCHIVE_OK)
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
            return read_to_end(source) || locate_damage(source, error);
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
    gzclose(source->file);
    free(source->block);
    *source = (pl_source){.path = source->path};
}
