# shellcheck shell=bash
# Sourced by the scripts beside it: installs what a Debian or Ubuntu machine lacks, and builds.
# All messages go to standard error, which leaves standard output to the program.

root=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
build=$root/build

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

installed() {
  [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]
}

update_package_lists() {
  [[ -v lists_updated ]] && return
  # One unreachable third-party source need not stop the installation.
  as_root apt-get update -qq >&2 || true
  lists_updated=1
}

install_missing() {
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt-get here, so going on as if the like of these were installed: $*" >&2
    return
  fi
  local package missing=()
  for package; do installed "$package" || missing+=("$package"); done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}" >&2
  update_package_lists
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends --no-remove \
    "${missing[@]}" >&2
}

opencl_loader() {
  PATH=$PATH:/sbin ldconfig -p | awk '$1 == "libOpenCL.so.1" && /64/ && !found++ { print $NF }'
}

build_packages=(g++ cmake ninja-build libboost-program-options-dev libfmt-dev libgmp-dev libmpfr-dev
  nettle-dev nlohmann-json3-dev opencl-c-headers opencl-clhpp-headers zlib1g-dev)
# The distribution's loader could overwrite or hide one that came with a vendor's driver.
[[ -n $(opencl_loader) ]] || build_packages+=(ocl-icd-libopencl1)

# clFFT's packages depend on the distribution's loader, so beside any other loader they are only unpacked.
install_clfft() {
  if installed ocl-icd-libopencl1 || installed libclfft-dev || ! command -v apt-get >/dev/null; then
    install_missing libclfft-dev
  elif [[ ! -d $build/unpacked/usr ]]; then
    update_package_lists
    mkdir -p "$build/unpacked"
    (cd "$build/unpacked" && apt-get download -qq libclfft2 libclfft-dev >&2 &&
      for archive in *.deb; do dpkg --extract "$archive" .; done)
  fi
}

# configure FOLDER [CMAKE OPTION...]
configure() {
  CMAKE_GENERATOR=Ninja CMAKE_PREFIX_PATH=$build/unpacked/usr${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH} \
    CMAKE_LIBRARY_PATH=$(dirname "$(opencl_loader)") cmake -S "$root" --log-level=WARNING -B "$@" >&2
}
