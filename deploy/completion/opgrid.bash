# shellcheck shell=bash
# Completion of opgrid for bash. It does not need the bash-completion package.

_opgrid() {
  local program launcher helper candidate current glued=false at word words=()
  program=${1/#\~\//$HOME/}
  launcher=$(readlink -f "$(type -P "$program")") || return
  helper=${launcher%/*}/deploy/completion/candidates
  [[ -x $helper ]] || helper=${launcher%/*/*}/share/opgrid/deploy/completion/candidates

  # Bash splits opencv@4.13.0:target into five words. Join what has no space between.
  local line=${COMP_LINE:0:COMP_POINT}
  for ((at = 0; at <= COMP_CWORD; ++at)); do
    [[ $line == [[:space:]]* || $at == 0 ]] && glued=false || glued=true
    line=${line#"${line%%[![:space:]]*}"}
    word=${COMP_WORDS[at]}
    ((at < COMP_CWORD)) || word=$line
    line=${line:${#word}}
    if $glued; then words[-1]+=$word; else words+=("$word"); fi
  done
  current=${words[-1]}

  # Only the part in $2 is replaced.
  COMPREPLY=()
  while IFS= read -r candidate; do
    case $candidate in
      :files) compopt -o default 2>/dev/null ;;
      :folders) compopt -o dirnames 2>/dev/null ;;
      *) COMPREPLY+=("${candidate:${#current}-${#2}}") ;;
    esac
  done < <("$helper" "$launcher" "${words[@]:1}" </dev/null 2>/dev/null)
}

complete -F _opgrid opgrid
