# shellcheck shell=bash
# Creates environments and builds. Sourced by ./opgrid, tests/run and .ci/run, which set $root.

: "${root:?}"
build=${OPGRID_BUILD:-$root/.build}
# Checkouts share environments, so that ccache sees the same compiler and headers in each.
setup_cache=${XDG_CACHE_HOME:-${HOME:-$build}/.cache}/opgrid/setup

micromamba_url=${OPGRID_MICROMAMBA_URL:-https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0/micromamba-linux-64}
micromamba_sha256=366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3

# Status 3 means "incomplete". A failed set-up must never read as 1, which means findings.
fail() {
  echo "opgrid: $*" >&2
  exit 3
}

download_micromamba() {
  local program=$1 partial=$1.$$
  echo "opgrid: no micromamba, mamba or conda found; downloading micromamba" >&2
  mkdir -p "$(dirname "$program")"
  if command -v curl >/dev/null; then
    curl --fail --silent --show-error --location --output "$partial" "$micromamba_url"
  else
    wget --no-verbose --output-document "$partial" "$micromamba_url"
  fi || {
    rm -f "$partial"
    fail "cannot download $micromamba_url; install micromamba, mamba or conda and try again"
  }
  if [[ $(sha256sum <"$partial") != "$micromamba_sha256 "* ]]; then
    rm -f "$partial"
    fail "$micromamba_url does not have the expected SHA-256 checksum, so it was not used"
  fi
  chmod +x "$partial"
  mv "$partial" "$program"
}

# Prints the path of a program that can create conda environments.
find_installer() {
  local downloaded=$setup_cache/bin/micromamba
  type -P micromamba || type -P mamba || type -P conda || {
    [[ -x $downloaded ]] || download_micromamba "$downloaded"
    echo "$downloaded"
  }
}

# conda's GCC has its own path in its specs, where a space would end the argument.
escape_gcc_specs() {
  local prefix=$1 specs text
  for specs in "$prefix"/lib/gcc/*/*/specs; do
    [[ -f $specs && $prefix == *" "* ]] || continue
    text=$(<"$specs")
    printf '%s\n\n' "${text//"$prefix"/"${prefix// /\\ }"}" >"$specs"
  done
}

# ensure_environment NAME FILE makes $build/NAME a link to the environment that FILE describes.
ensure_environment() (
  local name=$1 file=$2 prefix installer packages wheels
  prefix=$setup_cache/$name-$(sha256sum <"$file" | cut -c1-12)
  # One that was made under another HOME is as good, and changing would mean a whole new build.
  [[ -e $build/$name/.complete && $(readlink "$build/$name") == */"${prefix##*/}" ]] && return
  mkdir -p "$setup_cache" "$build" || fail "cannot write to $setup_cache and $build"
  exec 8>"$prefix.lock"
  flock 8
  # The marker comes last, so an interrupted install is started again.
  if [[ ! -e $prefix/.complete ]]; then
    installer=$(find_installer) || exit
    echo "opgrid: creating the environment of ${file#"$root"/}"
    rm -rf "$prefix"
    # Only plain `create` can be kept to one channel in all three installers.
    mapfile -t packages < <(sed -n '/^dependencies:/,$ { /pip:$/d; s/^  - \([^ #]*\).*/\1/p }' "$file")
    mapfile -t wheels < <(sed -n 's/^      - \([^ #]*\).*/\1/p' "$file")
    if ! {
      "$installer" create --yes --prefix "$prefix" --override-channels --channel conda-forge \
        "${packages[@]}" &&
        { ((${#wheels[@]} == 0)) || "$prefix/bin/python" -m pip install "${wheels[@]}"; }
    } >"$prefix.log" 2>&1; then
      rm -rf "$prefix"
      tail -n 20 "$prefix.log"
      fail "cannot create the environment of $file; the whole log is $prefix.log"
    fi
    escape_gcc_specs "$prefix"
    touch "$prefix/.complete"
  fi
  ln -sfn "$prefix" "$build/$name"
) >&2

# build_targets TARGET... brings the environment, the configuration and those targets up to date.
build_targets() (
  [[ $(uname -sm) == "Linux x86_64" ]] || fail "this build needs x86-64 Linux, not $(uname -sm)"
  mkdir -p "$build" || fail "cannot write to $build"
  exec 9>"$build/lock"
  flock 9
  ensure_environment env "$root/environment.yml" || exit
  local prefix flags=${OPGRID_CXXFLAGS:--O2 -DNDEBUG}
  prefix=$(readlink "$build/env")
  local cmake=(env "PATH=$prefix/bin:$PATH" "CCACHE_BASEDIR=$root" CCACHE_NOHASHDIR=1 cmake)
  unset CXXFLAGS CPPFLAGS LDFLAGS CPATH CPLUS_INCLUDE_PATH LD_LIBRARY_PATH

  # CMake's cache holds absolute paths, so a new environment or a moved checkout starts afresh.
  if [[ $(cat "$build/configured" 2>/dev/null) != "$flags $prefix $root" ]]; then
    "${cmake[@]}" --fresh -S "$root" -B "$build" -G Ninja --log-level=WARNING \
      -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS="$flags" \
      -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_BUILD_RPATH="$prefix/lib" \
      -DCMAKE_CXX_COMPILER="${OPGRID_CXX:-$prefix/bin/x86_64-conda-linux-gnu-c++}" \
      -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DCMAKE_LINKER_TYPE=MOLD || fail "CMake failed"
    echo "$flags $prefix $root" >"$build/configured"
  fi
  "${cmake[@]}" --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$@" ||
    fail "the build failed"
) >&2
