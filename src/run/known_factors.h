// The known factors of 2^p-1 that a line of work may name.
#pragma once

#include <gmpxx.h>

#include <string>
#include <vector>

#include "base/integers.h"

namespace gpuowl {

// 1 without any.
mpz_class factorProduct(const std::vector<mpz_class>& factors);

// Throws InputError unless the factors together divide 2^p-1 and leave a cofactor.
void requireTrueFactors(u32 exponent, const std::vector<mpz_class>& factors);

std::vector<std::string> decimalTexts(const std::vector<mpz_class>& numbers);

}  // namespace gpuowl
