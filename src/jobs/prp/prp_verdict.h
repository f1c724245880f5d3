// From the last residue of a PRP test to what it says about 2^p-1, or about its cofactor.
#pragma once

#include <stop_token>

#include "base/residue.h"

namespace gpuowl {

constexpr u32 prpBase = 3;

// 3^(2^p) from the residue at the end of a test of so many iterations.
Residue finalResidue(const Residue& reached, u32 iterations);

// 3^(N-1) from 3^(2^p): the residue of types 1 and 5.
Residue fermatResidue(const Residue& last);

// What the result reports, from the residue at prpIterations(): 3^((N-1)/2) for type 2, 3^(N+1) for type 3,
// 3^((N+1)/2) for type 4, and else the Fermat residue.
Residue reportedResidue(const Residue& last, u32 residueType);

// 3^(F-1) for the product F of the known factors, at one GMP squaring for each bit of F.
Residue cofactorTarget(u32 exponent, const mpz_class& product, const std::stop_token& abandoned = {});

// Whether the Fermat residue equals that target modulo the cofactor.
bool isProbablePrime(const Residue& fermat, const Residue& target, const mpz_class& product);

}  // namespace gpuowl
