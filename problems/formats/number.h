/* Decimal text to double and back, correctly rounded and the same in every locale. */
#ifndef PL_PROBLEMS_FORMATS_NUMBER_H
#define PL_PROBLEMS_FORMATS_NUMBER_H

#ifdef __cplusplus
extern "C" {
#endif

/* Reads the number that starts at `first`, and returns its end, or `first` if there is none. It
 * takes no plus sign in front. Overflow gives an infinity and underflow zero. */
const char *pl_parse_double(const char *first, const char *last, double *value);

enum { PL_NUMBER_SIZE = 32 };

/* Writes the shortest text that reads back as the value, with no NUL, and returns its length. */
int pl_print_double(double value, char text[PL_NUMBER_SIZE]);

#ifdef __cplusplus
}
#endif
#endif
