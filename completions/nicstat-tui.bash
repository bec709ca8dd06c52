# Bash completion for nicstat-tui, which itself says what can come next.
# shellcheck shell=bash

_nicstat_tui() {
    local cur words cword
    # shellcheck disable=SC2034 # bash-completion sets it, and it must stay local
    local prev
    _init_completion -n := || return

    local word plain=() answer
    for word in "${words[@]:0:cword}" "$cur"; do
        word=${word//[\'\"\\]/}
        plain+=("${word/#\~\//$HOME/}")
    done
    mapfile -t answer < <("${plain[0]}" --complete "${plain[@]:1}" 2>/dev/null)

    local number=${answer[0]#* }
    case ${answer[0]} in
    command*)
        # It counts words as bash does, which also breaks them at : and =.
        for ((number = 1; number < COMP_CWORD; number++)); do
            [[ ${COMP_WORDS[number]} == -- ]] && break
        done
        _command_offset $((number + 1))
        ;;
    files*)
        cur=${cur:number}
        _filedir
        ;;
    words)
        # Bash replaces what follows an open quote, or else the last : or =.
        local kept=${cur%%[\'\"]*}
        [[ $kept == "$cur" ]] && kept=${cur%"${cur##*[:=]}"}
        kept=${kept//\\/}
        for word in "${answer[@]:1}"; do
            word=${word%%$'\t'*}
            [[ $word == *: ]] && compopt -o nospace
            word=${word#"$kept"}
            if [[ $cur == *\'* ]]; then
                word=${word//\'/\'\\\'\'}
            elif [[ $cur == *\"* ]]; then
                [[ $word == *[\"\$\`\\!]* ]] && continue
            elif [[ $word ]]; then
                printf -v word %q "$word"
                word=${word//\\,/,}
            fi
            COMPREPLY+=("$word")
        done
        ;;
    esac
}

complete -F _nicstat_tui nicstat-tui
