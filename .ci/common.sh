# shellcheck shell=bash
# What the steps share.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/spectrad

# `cached MAKE WORD...` runs `MAKE FOLDER WORD...` once for those words, and prints the folder.
cached() {
  local folder
  folder=$cache/$(sha256sum <<<"${*:2}" | cut -c1-12)
  if [[ ! -e $folder/complete ]]; then
    rm -rf "$folder"
    mkdir -p "$cache"
    (
      set -e
      "$1" "$folder" "${@:2}" >&2
      touch "$folder/complete"
    )
  fi
  [[ -e $folder/complete ]] && echo "$folder"
}

# `conda PACKAGE...` prints the folder of an environment from conda-forge.
conda() {
  cached make_environment "$@"
}

make_environment() {
  micromamba create --yes --quiet --channel conda-forge --prefix "$@"
}
