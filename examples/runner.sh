#!/bin/sh
# Works a loopx board with any program, and no tmux. Needs jq.
#   runner.sh AGENT_ID PROGRAM [ARGUMENT…]
# The program gets each todo on standard input. The script ends when nothing can run, which suits cron.
# With WAIT=1 it sleeps as the scheduler hints, until the board is finished.
set -eu
export LOOPX_AGENT_ID="$1"
shift
field() { printf '%s' "$1" | jq -r "$2"; }

while :; do
  packet=$(loopx quota should-run --json)
  field "$packet" '.user_actions[] | "For you: \(.text) (\(.command))"'
  # Another runner may win the claim. Then this one only asks again.
  if [ "$(field "$packet" .should_run)" = true ] && claim=$(loopx todo claim --json); then
    id=$(field "$claim" .todo_id)
    token=$(field "$claim" .claim_token)
    if ! loopx todo show "$id" | "$@"; then
      loopx todo release "$id" --claim-token "$token"
      exit 1
    fi
    # A failed validation keeps the claim, so the next round retries it, with the failure in the todo.
    if loopx todo complete "$id" --claim-token "$token" --evidence "$1 finished."; then
      loopx refresh-state
      loopx quota spend-slot
    fi
  fi
  $(field "$packet" .scheduler_hint.ack_command) >/dev/null
  action=$(field "$packet" .scheduler_hint.action)
  if [ "$action" = stop ] || { [ "$action" != run_now ] && [ -z "${WAIT:-}" ]; }; then break; fi
  sleep "$(field "$packet" .scheduler_hint.next_wake_seconds)"
done
field "$packet" .reason
