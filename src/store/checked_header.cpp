#include "store/checked_header.h"

#include <algorithm>

namespace gpuowl {

std::string fieldText(u64 number) { return std::to_string(number); }

std::string fieldText(const std::string& hexDigits) { return hexDigits; }

std::string fieldText(const std::vector<mpz_class>& numbers) {
  std::string text;
  for (const mpz_class& number : numbers) text += (text.empty() ? "" : ",") + fieldText(number);
  return text;
}

bool parseField(std::string_view text, bool& flag) {
  flag = text == "1";
  return flag || text == "0";
}

bool parseField(std::string_view text, std::string& hexDigits) {
  hexDigits = text;
  return text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

bool parseField(std::string_view text, mpz_class& number) {
  return text.find_first_not_of("0123456789") == std::string_view::npos &&
         number.set_str(std::string(text), 10) == 0;
}

bool parseField(std::string_view text, std::vector<mpz_class>& numbers) {
  while (!text.empty()) {
    const std::string_view digits = text.substr(0, text.find(','));
    if (!parseField(digits, numbers.emplace_back())) return false;
    text.remove_prefix(std::min(text.size(), digits.size() + 1));
  }
  return true;
}

}  // namespace gpuowl
