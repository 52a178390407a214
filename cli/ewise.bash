# Bash completion for ewise. It reads the options and their choices from --help.
# shellcheck shell=bash

_ewise() {
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} help choices
    # Bash splits NAME=FILE and --option=value at the equals sign.
    if [[ $word == = ]]; then
        word=
    elif [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]}
    fi

    if ((COMP_CWORD == 1)); then
        choices="run gen explain bench devices cache --help --version"
    elif [[ ${COMP_WORDS[1]} == cache ]]; then
        choices=clear
    elif [[ $word == -* || $previous == --* ]]; then
        help=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n '/^Options:/,/^$/p')
        if [[ $word == -* ]]; then
            choices=$(grep -o -- '--[a-z-]*' <<<"$help")
        elif [[ $help =~ "$previous "([a-z]+\|[a-z|]+) ]]; then
            choices=${BASH_REMATCH[1]//|/ }
        fi
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _ewise ewise
