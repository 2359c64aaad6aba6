#include "object/number_text.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string_view>

namespace {

char *append(char *out, std::string_view text) { return std::copy(text.begin(), text.end(), out); }

char *write_magnitude(char *out, double magnitude) {
    char buffer[NUMBER_TEXT_BYTES];
    char *end =
        std::to_chars(buffer, std::end(buffer), magnitude, std::chars_format::scientific).ptr;
    char *mark = std::find(buffer, end, 'e');
    int exponent = 0;
    std::from_chars(mark + (mark[1] == '+' ? 2 : 1), end, exponent);
    if (exponent < -6 || exponent > 20) {
        out = std::copy(buffer, mark + 2, out);
        return std::to_chars(out, out + 3, std::abs(exponent)).ptr;
    }
    std::string_view digits(buffer, static_cast<size_t>(std::remove(buffer, mark, '.') - buffer));
    if (exponent < 0) return append(std::fill_n(append(out, "0."), -exponent - 1, '0'), digits);
    size_t whole = static_cast<size_t>(exponent) + 1;
    if (digits.size() <= whole) return std::fill_n(append(out, digits), whole - digits.size(), '0');
    return append(append(append(out, digits.substr(0, whole)), "."), digits.substr(whole));
}

double read_radix(std::string_view digits, int radix) {
    long double total = 0;
    for (const char &digit : digits) {
        int worth = 0;
        if (std::from_chars(&digit, &digit + 1, worth, radix).ec != std::errc()) return NAN;
        total = total * radix + worth;
    }
    return static_cast<double>(total);
}

/* For a decimal that is out of range: is it too large, or too small? */
bool is_huge(std::string_view text) {
    size_t mark = std::min(text.find_first_of("eE"), text.size());
    double exponent =
        mark < text.size() ? number_from_text(&text[mark + 1], text.size() - mark - 1) : 0;
    auto point = static_cast<double>(std::min(text.find('.'), mark));
    return point - static_cast<double>(text.find_first_of("123456789")) + exponent > 0;
}

double read_decimal(std::string_view text) {
    if (text == "Infinity") return INFINITY;
    if (text.find_first_of(".0123456789") != 0) return NAN;
    double number = 0;
    auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (end != text.data() + text.size()) return NAN;
    return error == std::errc::result_out_of_range && is_huge(text) ? INFINITY : number;
}

} // namespace

size_t number_to_text(double number, char out[NUMBER_TEXT_BYTES]) {
    char *end = append(out, number < 0 ? "-" : "");
    if (std::isfinite(number)) {
        end = write_magnitude(end, std::fabs(number));
    } else {
        end = append(end, std::isnan(number) ? "NaN" : "Infinity");
    }
    return static_cast<size_t>(end - out);
}

size_t number_to_places(double number, bool scientific, int places, char *out, size_t room) {
    auto format = scientific ? std::chars_format::scientific : std::chars_format::fixed;
    auto [end, error] = std::to_chars(out, out + room, number, format, places);
    return error == std::errc() ? static_cast<size_t>(end - out) : 0;
}

double number_from_text(const char *bytes, size_t length) {
    constexpr std::string_view space = " \t\n\v\f\r";
    std::string_view text(bytes, length);
    text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
    if (text.empty()) return 0;
    text.remove_suffix(text.size() - text.find_last_not_of(space) - 1);
    if (text.size() > 2 && text[0] == '0') {
        switch (text[1] | ' ') {
        case 'x': return read_radix(text.substr(2), 16);
        case 'o': return read_radix(text.substr(2), 8);
        case 'b': return read_radix(text.substr(2), 2);
        default: break;
        }
    }
    double sign = text[0] == '-' ? -1 : 1;
    if (text[0] == '-' || text[0] == '+') text.remove_prefix(1);
    return sign * read_decimal(text);
}
