// The lengths D of stage 2's giant steps. Step m deals with numbers mD-u and mD+u, for u prime to D.
#pragma once

#include <array>

#include "base/integers.h"

namespace gpuowl::pm1 {

struct Stride {
  u32 length;
  u32 classes;       // the u below D/2
  u32 largestPrime;  // which stage 1 must have covered
};

// The multiples of 6 with few classes for their length.
constexpr auto strides = std::to_array<Stride>(
    {{6, 1, 3},       {12, 2, 3},      {18, 3, 3},      {30, 4, 5},      {42, 6, 7},     {60, 8, 5},
     {90, 12, 5},     {120, 16, 5},    {150, 20, 5},    {210, 24, 7},    {330, 40, 11},  {420, 48, 7},
     {630, 72, 7},    {840, 96, 7},    {1050, 120, 7},  {1260, 144, 7},  {1680, 192, 7}, {2310, 240, 11},
     {2730, 288, 13}, {3570, 384, 17}, {4620, 480, 11}, {6930, 720, 11}, {9240, 960, 11}});

constexpr u32 nearestStep(u32 number, u32 stride) { return (number + stride / 2) / stride; }

}  // namespace gpuowl::pm1
