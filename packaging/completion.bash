# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# Completion for softhca(1). Where it offers nothing, bash offers the names of files.

# The words for COMMAND:OPTION, for an operand (COMMAND:) and for an option (COMMAND:-).
declare -gA _softhca_words

_softhca() {
	local word=${COMP_WORDS[COMP_CWORD]} last=$((COMP_CWORD - 1)) command='' words each

	COMPREPLY=()
	for each in "${COMP_WORDS[@]:1:last}"; do
		[[ $each != -- ]] || return 0
	done
	((COMP_CWORD == 1)) || command=${COMP_WORDS[1]}
	# bash makes three words of --option=value.
	if [[ $word == = ]]; then
		word=
	elif [[ ${COMP_WORDS[last]} == = ]]; then
		last=$((last - 1))
	fi

	if [[ ${COMP_WORDS[last]} == -?* && ${_softhca_words[$command:${COMP_WORDS[last]}]+set} ]]; then
		words=${_softhca_words[$command:${COMP_WORDS[last]}]}
	elif [[ $word == -* ]]; then
		words=${_softhca_words[$command:-]-}
	else
		words=${_softhca_words[$command:]-}
	fi

	if [[ $words == DEVICE ]]; then
		for each in /sys/class/infiniband/"$word"*/softhca; do
			each=${each%/*}
			[[ ! -d $each ]] || COMPREPLY+=("${each##*/}")
		done
	else
		mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
	fi
}

complete -o default -F _softhca softhca
