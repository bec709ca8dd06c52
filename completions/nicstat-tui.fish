# Fish completion for nicstat-tui, which itself says what can come next.

function __nicstat_tui_complete
    set -l words (commandline --tokenize --cut-at-cursor --current-process)
    set -l raw (commandline --cut-at-cursor --current-token)
    set -l typed (string replace --all --regex '["\'\\\\]' '' -- "$raw")
    set -l program (string replace --regex '^~/' $HOME/ -- $words[1])
    type -q $program; or return
    set -l answer ($program --complete $words[2..] "$typed" 2>/dev/null)
    set -l kind (string split ' ' -- "$answer[1]")

    switch $kind[1]
        case command
            complete --do-complete (string join ' ' -- (string escape -- $words[(math $kind[2] + 2)..]) "$raw")
        case files
            set -l kept (string sub --length $kind[2] -- "$typed")
            set -l path (string sub --start (math $kind[2] + 1) -- "$typed")
            string join \n -- "$kept"(__fish_complete_path "$path")
        case words
            string join \n -- $answer[2..]
    end
end

complete --command nicstat-tui --no-files --arguments '(__nicstat_tui_complete)'
