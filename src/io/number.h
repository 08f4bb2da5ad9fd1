/* Exact decimal numbers from text, independent of the locale and of binary rounding. */
#ifndef PLAN_IO_NUMBER_H
#define PLAN_IO_NUMBER_H

#include "util/string_view.h"
#include "util/units.h"

#include <endian.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* ±digits × 10^exponent. Digits past the 19th are dropped. */
struct decimal {
    uint64_t digits;
    int32_t exponent;
    bool negative;
    bool scientific; /* written with an exponent */
    bool comma;      /* written with a decimal comma */
};

/* Parses all of `text` as "-12", "3.0", ".5", "0,25" or "6e+08". */
bool decimal_parse(struct string_view text, struct decimal *decimal);

/* Sets `value` to decimal × unit, rounded half away from 0. Returns false on overflow. */
bool decimal_scale(struct decimal decimal, int64_t unit, int64_t *value);

/* These keep 19 significant digits. `divisor` must not be 0. */
struct decimal decimal_multiply(struct decimal a, struct decimal b);
struct decimal decimal_divide(struct decimal dividend, struct decimal divisor);

/* Whether the only mark in `text`, as in "7,200" or "7.200", could be a thousands separator. */
bool decimal_may_be_thousands(struct string_view text);

bool decimal_is_integer(struct decimal decimal);
double decimal_to_double(struct decimal decimal);

extern const uint64_t powers_of_ten[20];

constexpr uint64_t EVERY_BYTE = UINT64_C(0x0101010101010101);

/* Loads the first 8 bytes of `text`, which is not empty, with the first as the lowest and '0'
 * subtracted from each. A byte past the end of `text` is not a digit. */
static inline uint64_t load_digit_word(struct string_view text) {
    uint64_t word;
    if (text.size >= 8) {
        memcpy(&word, text.data, 8);
        word = le64toh(word);
    } else if (text.size >= 4) {
        uint32_t head;
        uint32_t tail;
        memcpy(&head, text.data, 4);
        memcpy(&tail, text.data + text.size - 4, 4);
        word = le32toh(head) | (uint64_t)le32toh(tail) << 8 * (text.size - 4);
    } else {
        const unsigned char *bytes = (const unsigned char *)text.data;
        word = bytes[0] | (uint64_t)bytes[text.size / 2] << 8 * (text.size / 2) |
               (uint64_t)bytes[text.size - 1] << 8 * (text.size - 1);
    }
    return word ^ EVERY_BYTE * '0';
}

static inline size_t count_leading_digits(uint64_t word) {
    const uint64_t non_digits = (word | (word + EVERY_BYTE * 6)) & EVERY_BYTE * 0xf0;
    return non_digits ? (size_t)__builtin_ctzll(non_digits) / 8 : 8;
}

/* The number that the first `count` digits of `word` make. `count` is from 1 to 8. */
static inline uint64_t convert_digits(uint64_t word, size_t count) {
    word <<= 8 * (8 - count);
    /* Adjacent digits merge into numbers of 2, 4 and then 8 digits. */
    word = (word * 10 + (word >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
    word = (word * 100 + (word >> 16)) & UINT64_C(0x0000ffff0000ffff);
    return (word * 10000 + (word >> 32)) & UINT32_MAX;
}

/* The number that 9 to 16 digits make, of which `head` has the first 8 and `tail` the last 8. */
static inline uint64_t convert_long_digits(uint64_t head, uint64_t tail, size_t count) {
    return convert_digits(head, count - 8) * 100'000'000 + convert_digits(tail, 8);
}

/* The number that `count` digits at `text` make, from 1 to 16. At least 8 bytes must be readable.
 */
static inline uint64_t convert_padded_digits(const char *text, size_t count) {
    const uint64_t head = load_digit_word((struct string_view){text, 8});
    if (count <= 8)
        return convert_digits(head, count);
    return convert_long_digits(head, load_digit_word((struct string_view){text + count - 8, 8}),
                               count);
}

constexpr size_t NON_DIGIT_SCAN_BYTES = 48;

/* A bit for each of the first NON_DIGIT_SCAN_BYTES of `text` that is not a digit. */
static inline uint64_t find_non_digits(const char *text) {
    uint64_t bits = 0;
#ifdef __SSE2__
#pragma GCC unroll 3
    for (size_t i = 0; i < NON_DIGIT_SCAN_BYTES; i += 16) {
        /* The digits become the ten lowest signed values. */
        const __m128i bytes =
            _mm_add_epi8(_mm_loadu_si128((const __m128i *)(text + i)), _mm_set1_epi8(128 - '0'));
        bits |= (uint64_t)_mm_movemask_epi8(_mm_cmpgt_epi8(bytes, _mm_set1_epi8(INT8_MIN + 9)))
                << i;
    }
#else
    for (size_t i = 0; i < NON_DIGIT_SCAN_BYTES; i++)
        bits |= (uint64_t)!is_digit(text[i]) << i;
#endif
    return bits;
}

/* The part of digits_parse for more than 16 digits. */
bool digits_parse_slow_path(struct string_view text, int64_t *value);

/* Stores `number` in `value` if `is_valid`, which it returns. */
static inline bool store_if_valid(bool is_valid, uint64_t number, int64_t *value) {
    if (is_valid)
        *value = (int64_t)number;
    return is_valid;
}

/* The fast path for a `text` of 1 to 18 digits. Any other text leaves `value` unchanged. */
[[gnu::always_inline]] static inline bool digits_parse(struct string_view text, int64_t *value) {
    if (text.size == 1)
        return store_if_valid(is_digit(text.data[0]), (uint64_t)(text.data[0] - '0'), value);
    if (text.size - 1 >= 16)
        return text.size && digits_parse_slow_path(text, value);
    const uint64_t head = load_digit_word(text);
    if (text.size <= 8)
        return store_if_valid(count_leading_digits(head) == text.size,
                              convert_digits(head, text.size), value);
    const uint64_t tail = load_digit_word(string_view_skip(text, text.size - 8));
    return store_if_valid(count_leading_digits(head) + count_leading_digits(tail) == 16,
                          convert_long_digits(head, tail, text.size), value);
}

/* The part of plain_decimal_parse for more than 8 digits on either side of the point. */
bool plain_decimal_parse_slow_path(struct string_view text, int64_t unit, int64_t *value);

/* The fast path for digits with at most one point: `text` × `unit`, rounded. `unit` is below 2^32.
 */
[[gnu::always_inline]] static inline bool plain_decimal_parse(struct string_view text, int64_t unit,
                                                              int64_t *value) {
    if (!text.size)
        return false;
    const uint64_t word = load_digit_word(text);
    const size_t digit_count = count_leading_digits(word);
    if (!digit_count)
        return false;
    *value = (int64_t)convert_digits(word, digit_count) * unit;
    if (digit_count == text.size)
        return true;
    const struct string_view decimals = string_view_skip(text, digit_count + 1);
    if (text.data[digit_count] != '.' || decimals.size - 1 >= 8)
        return plain_decimal_parse_slow_path(text, unit, value);
    /* Padded with zeros to 8 digits, the fraction has a constant divisor. */
    const uint64_t fraction = load_digit_word(decimals);
    const uint64_t padded = convert_digits(fraction & UINT64_MAX >> 8 * (8 - decimals.size), 8);
    *value += (int64_t)((padded * (uint64_t)unit + 50'000'000) / 100'000'000);
    return count_leading_digits(fraction) == decimals.size;
}

#endif
