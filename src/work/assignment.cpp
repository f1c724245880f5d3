#include "work/assignment.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "work/text.h"
#include "work/work_kind.h"

namespace gpuowl {

namespace {

// Prime95's and Mlucas's. Any other unknown word is taken for a slip.
constexpr std::array<std::string_view, 8> foreignKeywords = {
    "PPLUS1", "ECM", "ECM2", "ECMSTAGE2", "ADVANCEDTEST", "ADVANCEDFACTOR", "FERMAT", "PEPIN"};

// The bound also catches an exponent, or its last digits, that has slipped into the field.
double parseAmount(std::string_view field, std::string_view what) {
  constexpr double most = 99;
  const std::optional<double> amount = toNumber<double>(field, std::chars_format::fixed);
  if (!amount || !(*amount >= 0 && *amount <= most)) {
    throw InputError(fmt::format("{} must be a number from 0 to {}, not {}", what, most, excerpt(field)));
  }
  return *amount;
}

// Takes the ID off the front.
std::string takeId(std::vector<std::string_view>& fields) {
  constexpr size_t idSize = 32;
  std::string id = upperCase(fields.front());
  const bool isHex = id.size() == idSize && id.find_first_not_of("0123456789ABCDEF") == std::string::npos;
  if (isHex || id == "N/A" || id == "0" || (id.empty() && fields.size() > 1)) {
    fields.erase(fields.begin());
  } else if (id.size() > idSize / 2 && fields.size() > 1) {
    throw InputError(
        fmt::format("an assignment ID has {} hex digits, unlike {}", idSize, excerpt(fields[0])));
  }
  return isHex && id != std::string(idSize, '0') ? id : "";
}

// Takes Prime95's choices of FFT and file name off the front, and returns the notice about them.
std::string takePrime95Choices(std::vector<std::string_view>& fields) {
  std::string notice;
  for (const std::string_view key : {"FFT=", "FFT2=", "EXT="}) {
    if (fields.empty() || !upperCase(fields.front()).starts_with(key)) continue;
    if (notice.empty()) notice = ignoredTuning(fields.front());
    fields.erase(fields.begin());
  }
  return notice;
}

// The marks are those of mfaktc and CUDALucas.
std::string_view withoutComment(std::string_view line) {
  return trimmed(line.substr(0, std::min({line.find("//"), line.find(R"(\\)"), line.find('#')})));
}

// Takes "KEYWORD=" off the front. A line of numbers alone is a PRP test, as for gpuowl 6.
std::string takeKeyword(std::string_view& line) {
  const size_t equals = line.find('=');
  if (equals == std::string_view::npos) {
    if (isDecimal(splitAtCommas(line).front())) return "PRP";
    throw InputError("it has no '=', as in DoubleCheck=77002949");
  }
  std::string keyword = upperCase(trimmed(line.substr(0, equals)));
  line = trimmed(line.substr(equals + 1));
  return keyword;
}

// Takes "f1,f2" off the end.
std::vector<mpz_class> takeKnownFactors(std::string_view& values) {
  const size_t quote = values.find('"');
  if (quote == std::string_view::npos) return {};
  const std::string_view before = trimmed(values.substr(0, quote));
  const std::string_view list = values.substr(quote + 1);
  if (!before.ends_with(',') || !list.ends_with('"')) {
    throw InputError("known factors come last, in quotes, as in ,\"23,89\"");
  }
  values = before.substr(0, before.size() - 1);
  std::vector<mpz_class> factors;
  for (const std::string_view factor : splitAtCommas(list.substr(0, list.size() - 1))) {
    if (!isDecimal(factor)) throw InputError(fmt::format("the factor {} is not a number", excerpt(factor)));
    factors.emplace_back(std::string(factor), 10);
  }
  std::sort(factors.begin(), factors.end());
  return factors;
}

BoundsPrefix takeBounds(std::string_view& line) {
  const std::string start = upperCase(line.substr(0, 2));
  const size_t end = start == "B1" || start == "B2" ? line.find(';') : std::string_view::npos;
  BoundsPrefix bounds;
  if (end == std::string_view::npos) return bounds;
  for (const std::string_view part : splitAtCommas(line.substr(0, end))) {
    const size_t equals = std::min(part.find('='), part.size());
    const std::string key = upperCase(trimmed(part.substr(0, equals)));
    const std::optional<u64> bound = toNumber<u64>(trimmed(part.substr(std::min(equals + 1, part.size()))));
    if (!bound || (key != "B1" && key != "B2")) {
      throw InputError(
          fmt::format("the bounds have the form B1=1000000,B2=30000000; unlike {}", excerpt(part)));
    }
    (key == "B1" ? bounds.b1 : bounds.b2) = bound;
  }
  line.remove_prefix(end + 1);
  return bounds;
}

const WorkKind& kindWith(const std::string& keyword, Kinds kinds) {
  std::string known;
  for (const WorkKind* const kind : kinds) {
    for (const std::string_view each : kind->keywords()) {
      if (upperCase(each) == keyword) return *kind;
      known += fmt::format("{}{}", known.empty() ? "" : ", ", each);
    }
  }
  if (std::ranges::count(foreignKeywords, keyword) != 0) throw ForeignLine("it is work for another program");
  if (keyword == "VERIFY") throw ForeignLine("a proof is checked by gpuowl -verify FILE");
  throw InputError("the kinds of work done here are " + known);
}

}  // namespace

void LineFields::requireCount(size_t least, size_t most, std::string_view form) const {
  if (fields.size() < least || fields.size() > most) {
    throw InputError(
        fmt::format("too {} numbers: the form is {}", fields.size() < least ? "few" : "many", form));
  }
}

void LineFields::refuseKnownFactors() const {
  if (!knownFactors.empty()) throw InputError("this kind of work takes no known factors");
}

u32 LineFields::exponent(size_t index) const {
  const std::string_view field = fields[index];
  const bool marked = upperCase(field.substr(0, 1)) == "M" && isDecimal(field.substr(1));
  return parseWholeNumber(field.substr(marked ? 1 : 0), "the exponent");
}

u32 LineFields::mersenneExponent() const {
  const auto number = [&](size_t index) {
    return toNumber<double>(fields[index].substr(fields[index].starts_with('+') ? 1 : 0),
                            std::chars_format::fixed);
  };
  if (number(0) == 1.0 && number(1) == 2.0 && number(3) == -1.0) return exponent(2);
  const std::string cause = "k,b,n,c must be 1,2,P,-1: only Mersenne numbers can be tested";
  if (number(0) && number(1) && number(2) && number(3)) throw ForeignLine(cause);
  throw InputError(cause);
}

double LineFields::trialBits(size_t index) const {
  return parseAmount(fields[index], "the depth of trial factoring");
}

double LineFields::testsSaved(size_t index) const {
  return parseAmount(fields[index], "the count of tests saved");
}

std::string LineFields::withField(size_t index, std::string_view value) const {
  return std::string(text).replace(fields[index].data() - text.data(), fields[index].size(), value);
}

std::string ignoredTuning(std::string_view field) {
  return fmt::format("{} in its line is another program's tuning, and is ignored", excerpt(field));
}

Assignment parseAssignment(std::string_view line, Kinds kinds) {
  // Far above the longest list of known factors.
  constexpr size_t longestLine = 65'536;
  if (line.size() > longestLine) throw InputError(fmt::format("it is longer than {} bytes", longestLine));
  LineFields parts{.text = line};
  std::string_view rest = withoutComment(line);
  parts.bounds = takeBounds(rest);
  parts.keyword = takeKeyword(rest);
  const WorkKind& kind = kindWith(parts.keyword, kinds);

  parts.knownFactors = takeKnownFactors(rest);
  parts.fields = splitAtCommas(rest);
  std::string id = takeId(parts.fields);
  std::string notice = takePrime95Choices(parts.fields);
  for (const std::string_view field : parts.fields) {
    if (field.size() == 3 && field.front() == '0' && isDecimal(field)) {
      throw InputError(
          fmt::format("{} looks like a part of a number: write numbers without commas", excerpt(field)));
    }
  }
  Assignment assignment = kind.parse(parts);
  assignment.id = std::move(id);
  if (assignment.notice.empty()) assignment.notice = std::move(notice);
  if (assignment.wish) assignment.wish->bounds = parts.bounds;
  return assignment;
}

}  // namespace gpuowl
