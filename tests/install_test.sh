#!/usr/bin/env bash
# Usage: install_test.sh BUILD_FOLDER
# Installs into a temporary prefix, and uses each installed part from an empty folder.
set -euxo pipefail
prefix=$(mktemp -d)
trap 'rm -rf "$prefix"' EXIT
cmake --install "$1" --prefix "$prefix"
mkdir "$prefix/empty"
cd "$prefix/empty"

# One number type shows that the kernels and the data are inside, and the other tests have compiled it.
"$prefix/bin/gpuowl" -selftest quick -transform fp64 | tee ../output
grep -F "Self-test passed" ../output
[[ -z $(ls -A) ]]

grep -A1 -F '\fB\-iters\fI N\fR' "$prefix/share/man/man1/gpuowl.1" | grep -F 'iterations'
grep '^ExecStart=gpuowl .* -wait' "$prefix/lib/systemd/user/gpuowl@.service"

mkdir ../prpll
echo DoubleCheck=1009 > ../prpll/worktodo-0.txt
"$prefix/bin/gpuowl" -dir ../prpll
grep -F 5c0842eaa6df00c6 ../prpll/results-0.txt

# shellcheck source=/dev/null
source "$prefix/share/bash-completion/completions/gpuowl"
_gpuowl gpuowl -selft gpuowl
[[ ${COMPREPLY[*]} == -selftest ]]
_gpuowl gpuowl q -selftest
[[ ${COMPREPLY[*]} == quick ]]
