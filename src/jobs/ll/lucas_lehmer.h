// The Lucas-Lehmer sequence, s_0 = 4 and s_k = s_(k-1)^2 - 2, and the checks that the host can make of it.
#pragma once

#include <memory>
#include <stop_token>

#include "run/method.h"

namespace gpuowl {

// The last iterations of a prime, which are done again at another shift.
constexpr u32 lastStretch = 1000;

// The theorem holds for odd exponents. 2^2-1 is prime, and has no iterations to do.
inline Residue firstLucasLehmerTerm(u32 exponent) { return {exponent, exponent == 2 ? 0 : 4}; }

// Two lanes are compared at every capture.
std::unique_ptr<Method> startLucasLehmer(std::vector<Lane> lanes, const Checkpoint& checkpoint);

// The Jacobi check of `state` and, up to the exponent `replayLimit`, GMP's own way there from `verified`.
// Takes most of a minute at 149M.
std::optional<Symptom> auditLucasLehmer(const TestState& verified, const TestState& state, u32 replayLimit,
                                        const std::stop_token& abandoned);

// Whether `next` follows from `residue`, by GMP.
bool isLucasLehmerStep(const Residue& residue, const Residue& next);

}  // namespace gpuowl
