#compdef opgrid

local program=${${(Q)words[1]}/#\~\//$HOME/}
local launcher=${${commands[$program]:-$program}:A} candidate found=1
local helper=${launcher:h}/deploy/completion/candidates
[[ -x $helper ]] || helper=${launcher:h:h}/share/opgrid/deploy/completion/candidates

for candidate in ${(f)"$("$helper" "$launcher" "${(@)words[2,CURRENT-1]}" "$PREFIX" </dev/null 2>/dev/null)"}; do
  case $candidate in
    :files) _files ;;
    :folders) _path_files -/ ;;
    *) compadd -- "$candidate" ;;
  esac && found=0
done
return found
