#!/usr/bin/env bash
# Usage: wine_test.sh ZIP LINUX_PROGRAM
# Unpacks the zip and uses gpuowl.exe under Wine, beside the Linux build. tools/windows prepares Wine for this.
set -euxo pipefail
linux=$2
top=$(mktemp -d)
trap 'rm -rf "$top"' EXIT
home="$top/мои числа 素数"
unzip -q "$1" -d "$top"
mv "$top"/gpuowl-* "$home"
exe=$home/gpuowl.exe
[[ -s $home/README.md && -s $home/LICENSE && -s $home/docs/windows.md ]]

enter() {
  mkdir "$home/$1"
  cd "$home/$1"
}

# await COMMAND...
await() {
  local - deadline=$((SECONDS + 120))
  set +x
  until "$@"; do
    ((SECONDS < deadline))
    sleep 0.05
  done
}

: It needs only what Windows and a driver bring.
libraries=$(x86_64-w64-mingw32-objdump -p "$exe" | sed -n 's/.*DLL Name: //p' | sort --ignore-case | xargs)
[[ $libraries == 'ADVAPI32.dll KERNEL32.dll msvcrt.dll OpenCL.dll SHELL32.dll USER32.dll' ]]

: The self-test passes, and is remembered in the cache folder.
enter selftest
rm -rf "$WINEPREFIX"/drive_c/users/*/AppData/Local/gpuowl
wine "$exe" -selftest quick
[[ -n $(find "$WINEPREFIX"/drive_c/users/*/AppData/Local/gpuowl/passed -type f) ]]

: It proves a prime, with names that no code page holds.
enter prime
mkdir 'папка 一'
wine "$exe" 44497 -dir 'папка 一' -results 'итоги 二.txt' -user 'Žofie 三' | tee output
grep -F 'M( 44497 )P, 0x0000000000000000' output
python3 -m json.tool --no-ensure-ascii 'папка 一/итоги 二.txt' | grep -F '"user": "Žofie 三"'

: A PRP test goes from Linux to Windows and back and forth, and each verifies the proof.
enter prp
"$linux" -prp 20011 -iters 6000
wine "$exe" -prp 20011 -iters 5000
"$linux" -prp 20011 -iters 4000
wine "$exe" -prp 20011 | tee output
grep -E '(resumes|starts) at iteration 15000' output
"$linux" -verify proof/20011-*.proof
wine "$exe" -verify proof/20011-*.proof
grep -F "$(python3 -c 'n = 2**20011 - 1; print(f"{pow(3, n - 1, n) % 2**64:016x}")')" results.txt

: It finds a factor of more than 32 bits.
enter factor
wine "$exe" -tf 1000000531,44,47
grep -F '"factors":["112248059603689"]' results.txt

: Ctrl-C in a console saves, after a progress bar was shown.
enter console
mkfifo keys
# shellcheck disable=SC2016 # The inner shell expands it.
exe=$exe script --quiet --return --flush --command 'wine "$exe" 110503 -logstep 1000' screen <keys >/dev/null &
exec 3>keys
await grep -qsF '110503 [' screen
printf '\003' >&3
wait $!
exec 3>&-
grep -F 'stopped and saved' gpuowl.log

: It waits for the lock of AutoPrimeNet.
enter lock
echo DoubleCheck=4001 >worktodo.txt
touch worktodo.txt.lck
wine "$exe" &
await grep -qs 'waiting for' gpuowl.log
[[ ! -s results.txt ]]
rm worktodo.txt.lck
wait $!
[[ $(wc -l <results.txt) == 1 && ! -e worktodo.txt.lck ]]

: A queue that is killed again and again gives each line one right result.
enter kills
seq 9000 9400 | factor | awk 'NF == 2 { printf "DoubleCheck=%032d,%d\n", $2, $2 }' >worktodo.txt
mkdir linux
cp worktodo.txt linux
"$linux" -dir linux >/dev/null
set +x
RANDOM=1
touch gpuowl.log
has_logged() { (($(wc -l <gpuowl.log) > $1)); }
for ((kills = 0; kills < 500; ++kills)); do
  [[ -s worktodo.txt ]] || break
  lines=$(wc -l <gpuowl.log)
  wine "$exe" -savetime 0.01 -workers 2 >/dev/null &
  await has_logged "$lines"
  sleep "0.$((RANDOM % 2))$((RANDOM % 10))$((RANDOM % 10))"
  kill -KILL $! 2>/dev/null || true
  wait $! 2>/dev/null || true
done
set -x
wine "$exe" >/dev/null || (($? == 2))
answers() { sed -E 's/.*"res64":"(\w+)".*"aid":"(\w+)".*/\2 \1/' "$1" | sort; }
diff <(answers linux/results.txt) <(answers results.txt)
((kills >= 5 && $(wc -l <results.txt) == 45))
