/* A file that appears whole or not at all, compressed through libarchive. */
#include "problems/formats/sink.h"

#include "common/memory.h"

#include <archive.h>
#include <archive_entry.h>
#include <fnmatch.h>
#include <string.h>
#include <strings.h>

static const struct {
    const char *extension;
    int filter;
} compressors[] = {
    {".gz", ARCHIVE_FILTER_GZIP},
    {".bz2", ARCHIVE_FILTER_BZIP2},
    {".xz", ARCHIVE_FILTER_XZ},
    {".zst", ARCHIVE_FILTER_ZSTD},
};

static ssize_t compress(void *archive, const char *bytes, size_t size)
{
    la_ssize_t written = archive_write_data(archive, bytes, size);
    return written < 0 ? 0 : written;
}

/* On digits, xz's usual level takes seven times as long as level 1, to save a tenth. */
static bool add_compressor(struct archive *archive, int filter)
{
    return archive_write_add_filter(archive, filter) == ARCHIVE_OK &&
           (filter != ARCHIVE_FILTER_XZ ||
            archive_write_set_filter_option(archive, "xz", "compression-level", "1") == ARCHIVE_OK);
}

static bool start_compressing(pl_sink *sink, int filter)
{
    struct archive *archive = sink->archive = archive_write_new();
    struct archive_entry *entry = archive_entry_new();
    if (entry)
        archive_entry_set_filetype(entry, AE_IFREG);
    bool ok = archive && entry && add_compressor(archive, filter) &&
              archive_write_set_format_raw(archive) == ARCHIVE_OK &&
              archive_write_set_bytes_in_last_block(archive, 1) == ARCHIVE_OK &&
              archive_write_open_FILE(archive, sink->output.file) == ARCHIVE_OK &&
              archive_write_header(archive, entry) == ARCHIVE_OK;
    archive_entry_free(entry);
    sink->file = ok ? fopencookie(archive, "w", (cookie_io_functions_t){.write = compress}) : NULL;
    return sink->file != NULL;
}

static bool give_up(pl_sink *sink, pl_error *error)
{
    const char *cause = sink->archive ? archive_error_string(sink->archive) : NULL;
    pl_raise(error, PL_EXIT_MACHINE, "%s: cannot compress: %s", sink->output.path,
             cause ? cause : "out of memory");
    archive_write_free(sink->archive);
    pl_output_abandon(&sink->output);
    return false;
}

bool pl_sink_possible(const char *path, pl_error *error)
{
    static const char *const archives[] = {"*.zip",       "*.tar",     "*.tgz",
                                           "*.tar.[gx]z", "*.tar.bz2", "*.tar.zst"};
    for (int64_t i = 0; i < PL_COUNT(archives); i++)
        if (fnmatch(archives[i], path, FNM_CASEFOLD) == 0)
            return pl_raise(error, PL_EXIT_USAGE,
                            "%s: the result is no archive; name a plain file, or one that ends in "
                            ".gz, .bz2, .xz or .zst",
                            path);
    return pl_output_possible(path, error);
}

bool pl_sink_open(pl_sink *sink, const char *path, pl_error *error)
{
    *sink = (pl_sink){0};
    if (!pl_output_open(&sink->output, path, error))
        return false;
    sink->file = sink->output.file;
    const char *extension = strrchr(path, '.');
    for (int64_t i = 0; extension && i < PL_COUNT(compressors); i++)
        if (strcasecmp(extension, compressors[i].extension) == 0)
            return start_compressing(sink, compressors[i].filter) || give_up(sink, error);
    return true;
}

bool pl_sink_commit(pl_sink *sink, pl_error *error)
{
    if (sink->archive) {
        bool written = !ferror(sink->file);
        if (fclose(sink->file) != 0 || !written || archive_write_close(sink->archive) != ARCHIVE_OK)
            return give_up(sink, error);
        archive_write_free(sink->archive);
    }
    return pl_output_commit(&sink->output, error);
}
