#!/usr/bin/env bash
# Usage: intel_test.sh BUILD_FOLDER
# Runs the quick self-test on Intel's OpenCL runtime for CPUs, whose compiler is another than PoCL's.
# Installs that into the build folder, from conda-forge.
set -euo pipefail
runtime=$1/intel
if [[ ! -d $runtime/etc/OpenCL/vendors ]]; then
  if ! command -v micromamba >/dev/null; then
    echo "SKIPPED: the self-test on Intel's runtime: installing that needs micromamba"
    exit 4
  fi
  micromamba create --yes --quiet --prefix "$runtime" --override-channels --channel conda-forge intel-opencl-rt
fi

# The loader then knows no other driver.
unset OCL_ICD_FILENAMES
OCL_ICD_VENDORS=$runtime/etc/OpenCL/vendors exec "$1/gpuowl" -selftest quick
