// Stage 1: 3^E, bit by bit from the top of E, under the Gerbicz-Li check.
#pragma once

#include "jobs/pm1/stage.h"

namespace gpuowl::pm1 {

// E = 2p lcm(1..B1).
mpz_class stageOnePower(u32 exponent, u32 b1);

// The length of the check's blocks, for a power of so many bits. A state is tied to it.
u32 checkBlockFor(u32 bits);

// `power` must outlive the stage. A check comes about every `checkInterval` iterations.
std::unique_ptr<Stage> startStageOne(Engine& engine, const mpz_class& power, u32 block, State state,
                                     u32 checkInterval);

}  // namespace gpuowl::pm1
