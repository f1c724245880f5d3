#include "work/assignment.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "base/errors.h"
#include "work/text.h"

namespace gpuowl {

namespace {

using Fields = std::span<const std::string_view>;

void requireFieldCount(Fields fields, size_t least, size_t most, std::string_view form) {
  if (fields.size() < least || fields.size() > most) {
    throw InputError(
        fmt::format("too {} numbers: the form is {}", fields.size() < least ? "few" : "many", form));
  }
}

u32 parseExponentField(std::string_view field) { return parseWholeNumber(field, "the exponent"); }

// The bound also catches an exponent that has slipped into the field.
double parseAmount(std::string_view field, std::string_view what) {
  constexpr double most = 1000;
  const std::optional<double> amount = toNumber<double>(field, std::chars_format::fixed);
  if (!amount || !(*amount >= 0 && *amount <= most)) {
    throw InputError(fmt::format("{} must be a number from 0 to {}, not {}", what, most, excerpt(field)));
  }
  return *amount;
}

// Takes the ID, and Prime95's choice of FFT, off the front.
std::string takeId(Fields& fields) {
  constexpr size_t idSize = 32;
  std::string id = upperCase(fields.front());
  const bool isHex = id.size() == idSize && id.find_first_not_of("0123456789ABCDEF") == std::string::npos;
  if (isHex || id == "N/A" || id == "0") {
    fields = fields.subspan(1);
  } else if (id.size() > idSize / 2 && fields.size() > 1) {
    throw InputError(
        fmt::format("an assignment ID has {} hex digits, unlike {}", idSize, excerpt(fields[0])));
  }
  for (const std::string_view key : {"FFT=", "FFT2=", "EXT="}) {
    if (!fields.empty() && upperCase(fields.front()).starts_with(key)) fields = fields.subspan(1);
  }
  return isHex && id != std::string(idSize, '0') ? id : "";
}

// The four fields of k*b^n+c.
u32 parseMersenneFields(Fields fields) {
  if (toNumber<double>(fields[0], std::chars_format::fixed) != 1.0 || fields[1] != "2" || fields[3] != "-1") {
    throw InputError("k,b,n,c must be 1,2,P,-1: only Mersenne numbers can be tested");
  }
  return parseExponentField(fields[2]);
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
  return factors;
}

Assignment parseLucasLehmerFields(Fields fields) {
  requireFieldCount(fields, 1, 3, "[ID,]P[,BITS,P-1 DONE]");
  Assignment assignment{Job{.kind = TestKind::lucasLehmer, .exponent = parseExponentField(fields[0])}};
  if (fields.size() > 1) parseAmount(fields[1], "the depth of trial factoring");
  assignment.wantsPm1 = fields.size() > 2 && parseWholeNumber(fields[2], "the P-1 flag", 0, 2) == 0;
  return assignment;
}

Assignment parsePrpFields(Fields fields, std::vector<mpz_class> factors) {
  if (fields.size() != 1) {
    requireFieldCount(fields, 4, 8, "[ID,]1,2,P,-1[,BITS,TESTS SAVED[,BASE,TYPE]][,\"FACTORS\"]");
  }
  const u32 exponent = fields.size() == 1 ? parseExponentField(fields[0]) : parseMersenneFields(fields);
  if (fields.size() > 4) parseAmount(fields[4], "the depth of trial factoring");
  const bool wantsPm1 = fields.size() > 5 && parseAmount(fields[5], "the count of tests saved") > 0;
  // 0 stands for the default in both. Without factors, type 5 is type 1.
  const u32 base = fields.size() > 6 ? parseWholeNumber(fields[6], "the base") : 0;
  const u32 type = fields.size() > 7 ? parseWholeNumber(fields[7], "the residue type") : 0;
  if (base != 0 && base != 3) throw InputError(fmt::format("base {} is not supported, only base 3", base));
  if (type != 0 && type != 5 && (type != 1 || !factors.empty())) {
    throw InputError(fmt::format("residue type {} is not supported {} known factors, only type {}", type,
                                 factors.empty() ? "without" : "with", factors.empty() ? 1 : 5));
  }
  return {.work = Job{.kind = TestKind::prp, .exponent = exponent, .factors = std::move(factors)},
          .wantsPm1 = wantsPm1};
}

Assignment parseCertFields(Fields fields) {
  requireFieldCount(fields, 5, 5, "[ID,]1,2,P,-1,SQUARINGS");
  return {Job{.kind = TestKind::cert,
              .exponent = parseMersenneFields(fields),
              .squarings = parseWholeNumber(fields[4], "the count of squarings", 1)}};
}

FactorJob parseFactorFields(Fields fields) {
  requireFieldCount(fields, 3, 3, "P,LO,HI");
  return {parseExponentField(fields[0]), parseWholeNumber(fields[1], "the lower bit level"),
          parseWholeNumber(fields[2], "the upper bit level")};
}

// "B1=n,B2=n;" gives bounds for P-1.
std::string_view withoutBounds(std::string_view line) {
  const std::string start = upperCase(line.substr(0, 2));
  const size_t end = start == "B1" || start == "B2" ? line.find(';') : std::string_view::npos;
  return end == std::string_view::npos ? line : line.substr(end + 1);
}

}  // namespace

u32 exponentOf(const Work& work) {
  return std::visit([](const auto& job) { return job.exponent; }, work);
}

std::string_view kindOf(const Work& work) {
  const Job* const job = std::get_if<Job>(&work);
  return job != nullptr ? kindName(job->kind) : "TF";
}

bool sameWork(const Work& first, const Work& second) {
  return exponentOf(first) == exponentOf(second) && describe(first) == describe(second);
}

std::string describe(const Work& work) {
  std::string text = fmt::format("{} {}", kindOf(work), exponentOf(work));
  if (const auto* const range = std::get_if<FactorJob>(&work)) {
    return text + fmt::format(" from 2^{} to 2^{}", range->lowBits, range->highBits);
  }
  const Job& job = std::get<Job>(work);
  for (const mpz_class& factor : job.factors) text += '/' + factor.get_str();
  return job.kind == TestKind::cert ? text + fmt::format(" of {} squarings", job.squarings) : text;
}

Assignment parseAssignment(std::string_view line) {
  // Far above the longest list of known factors.
  constexpr size_t longestLine = 65'536;
  if (line.size() > longestLine) throw InputError(fmt::format("it is longer than {} bytes", longestLine));
  line = withoutBounds(line);
  const size_t equals = line.find('=');
  if (equals == std::string_view::npos) throw InputError("it has no '=', as in DoubleCheck=77002949");
  const std::string keyword = upperCase(trimmed(line.substr(0, equals)));
  const bool isLucasLehmer = keyword == "TEST" || keyword == "DOUBLECHECK";
  const bool isPrp = keyword == "PRP" || keyword == "PRPDC";
  if (!isLucasLehmer && !isPrp && keyword != "CERT" && keyword != "FACTOR") {
    throw InputError("the kinds of work done here are Test, DoubleCheck, PRP, PRPDC, Cert and Factor");
  }

  std::string_view values = trimmed(line.substr(equals + 1));
  std::vector<mpz_class> factors = isPrp ? takeKnownFactors(values) : std::vector<mpz_class>();
  const std::vector<std::string_view> allFields = splitAtCommas(values);
  Fields fields = allFields;
  std::string id = takeId(fields);
  Assignment assignment = isLucasLehmer       ? parseLucasLehmerFields(fields)
                          : isPrp             ? parsePrpFields(fields, std::move(factors))
                          : keyword == "CERT" ? parseCertFields(fields)
                                              : Assignment{parseFactorFields(fields)};
  if (Job* const job = std::get_if<Job>(&assignment.work)) job->assigned = !id.empty();
  assignment.id = std::move(id);
  assignment.firstTime = keyword == "TEST";
  return assignment;
}

FactorJob parseFactorRange(std::string_view text) { return parseFactorFields(splitAtCommas(text)); }

}  // namespace gpuowl
