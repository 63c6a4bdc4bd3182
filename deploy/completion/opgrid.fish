function __opgrid_candidates
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l current (commandline --current-token --cut-at-cursor)
    set -l launcher (path resolve (command --search -- (string replace --regex '^~/' "$HOME/" $words[1])))
    set -l helpers (path dirname $launcher)/{,../share/opgrid/}deploy/completion/candidates
    set -l helper (path filter --perm exec $helpers)[1]
    or return

    for candidate in ($helper $launcher $words[2..] "$current" </dev/null 2>/dev/null)
        switch $candidate
            case :files
                __fish_complete_path "$current"
            case :folders
                __fish_complete_directories "$current"
            case '*'
                echo $candidate
        end
    end
end

complete --command opgrid --no-files --arguments '(__opgrid_candidates)'
