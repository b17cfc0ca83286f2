/* A shim over from_chars and to_chars, which are several times faster than strtod and printf. */
#include "problems/formats/number.h"

#include <charconv>
#include <clocale>
#include <cstdlib>
#include <string>

const char *pl_parse_double(const char *first, const char *last, double *value)
{
    auto [end, error] = std::from_chars(first, last, *value);
    if (error == std::errc::result_out_of_range) {
        // from_chars does not say at which end the range was left.
        static locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
        *value = strtod_l(std::string(first, end).c_str(), nullptr, plain);
    }
    return end;
}

int pl_print_double(double value, char text[PL_NUMBER_SIZE])
{
    return static_cast<int>(std::to_chars(text, text + PL_NUMBER_SIZE, value).ptr - text);
}
