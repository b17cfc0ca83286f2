/* One download, with retries. libcurl is loaded only here: with the thirty libraries that it needs,
 * it would slow the start of every worker and swell the bundle. */
#include "problems/fetch/download.h"

#define CURL_DISABLE_TYPECHECK /* its macros would hide the function pointers below */
#include <curl/curl.h>
#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

enum { ATTEMPTS = 3, MAX_REDIRECTS = 10, PATIENCE_SECONDS = 30 };

typedef struct curl_table {
    CURL *(*init)(void);
    CURLcode (*set)(CURL *, CURLoption, ...);
    CURLcode (*perform)(CURL *);
    CURLcode (*get)(CURL *, CURLINFO, ...);
    void (*cleanup)(CURL *);
} curl_table;

static bool bind_function(void *library, const char *name, void *pointer)
{
    void *function = dlsym(library, name);
    memcpy(pointer, &function, sizeof function);
    return function != NULL;
}

static bool load_curl(curl_table *curl)
{
    void *library = dlopen("libcurl.so.4", RTLD_NOW);
    return library && bind_function(library, "curl_easy_init", &curl->init) &&
           bind_function(library, "curl_easy_setopt", &curl->set) &&
           bind_function(library, "curl_easy_perform", &curl->perform) &&
           bind_function(library, "curl_easy_getinfo", &curl->get) &&
           bind_function(library, "curl_easy_cleanup", &curl->cleanup);
}

static int on_progress(void *data, curl_off_t total, curl_off_t bytes, curl_off_t upload_total,
                       curl_off_t uploaded)
{
    (void)upload_total;
    (void)uploaded;
    const pl_download_watcher *watcher = data;
    return !watcher->watch(watcher->data, bytes, total);
}

static bool may_pass(CURLcode code, long http_status)
{
    switch (code) {
    case CURLE_HTTP_RETURNED_ERROR:
        return http_status >= 500 || http_status == 408 || http_status == 429;
    case CURLE_COULDNT_CONNECT:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_GOT_NOTHING:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_PARTIAL_FILE:
    case CURLE_RECV_ERROR:
    case CURLE_SEND_ERROR:
    case CURLE_SSL_CONNECT_ERROR:
        return true;
    default:
        return false;
    }
}

static CURLcode perform_with_retries(const curl_table *curl, CURL *handle, FILE *file)
{
    for (unsigned attempt = 1;; attempt++) {
        CURLcode code = curl->perform(handle);
        long http_status = 0;
        curl->get(handle, CURLINFO_RESPONSE_CODE, &http_status);
        if (attempt == ATTEMPTS || !may_pass(code, http_status))
            return code;
        if (fseek(file, 0, SEEK_SET) != 0 || ftruncate(fileno(file), 0) != 0)
            return CURLE_WRITE_ERROR;
        sleep(attempt);
    }
}

bool pl_download(const char *url, FILE *file, pl_download_watcher watcher, pl_error *error)
{
    curl_table curl;
    if (!load_curl(&curl))
        return pl_raise(error, PL_EXIT_MACHINE, "downloads need libcurl: %s", dlerror());
    CURL *handle = curl.init();
    if (!handle)
        return pl_raise(error, PL_EXIT_MACHINE, "libcurl could not start");

    char cause[CURL_ERROR_SIZE] = "";
    curl.set(handle, CURLOPT_ERRORBUFFER, cause);
    curl.set(handle, CURLOPT_URL, url);
    curl.set(handle, CURLOPT_USERAGENT, "plumbline");
    curl.set(handle, CURLOPT_WRITEDATA, file);
    curl.set(handle, CURLOPT_FAILONERROR, 1L);
    curl.set(handle, CURLOPT_FOLLOWLOCATION, 1L); /* libcurl never follows one to a local file */
    curl.set(handle, CURLOPT_MAXREDIRS, (long)MAX_REDIRECTS);
    curl.set(handle, CURLOPT_CONNECTTIMEOUT, (long)PATIENCE_SECONDS);
    curl.set(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl.set(handle, CURLOPT_LOW_SPEED_TIME, (long)PATIENCE_SECONDS);
    curl.set(handle, CURLOPT_NOPROGRESS, 0L);
    curl.set(handle, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl.set(handle, CURLOPT_XFERINFODATA, &watcher);

    CURLcode code = perform_with_retries(&curl, handle, file);
    curl.cleanup(handle);
    if (code == CURLE_WRITE_ERROR || fflush(file) != 0)
        return pl_raise(error, PL_EXIT_MACHINE, "cannot store the download; is the disk full?");
    return code == CURLE_OK || pl_raise(error, PL_EXIT_MACHINE, "the download failed: %s", cause);
}
