import type { Command } from "commander";
import { allowTodo } from "../../control/checks/held-work.js";
import { releaseClaim } from "../../control/claims/claims.js";
import { type WrittenBack, writeBack } from "../../control/completion/write-back.js";
import type { TodoChanges } from "../../control/todos/changes.js";
import { cancelTodo, editTodo, retryTodo, supersedeTodo, type TodoChanged } from "../../control/todos/edit.js";
import { isAgent } from "../../kernel/authority.js";
import { badInput } from "../../kernel/errors.js";
import { describeFlag } from "../../kernel/state/findings.js";
import { label } from "../../kernel/state/todo.js";
import { action, type Invocation, onTodo, repeated, requiredTodoId, todoIdIn } from "../action.js";
import { lines } from "../output.js";
import { CAVEAT, CHANGES_CHECKS, withClaimToken, writtenBackText } from "./todo-claim.js";

type UpdateInput = TodoChanges & {
  todo_id?: string;
  claim_token?: string;
  evidence?: string;
  changes_checks?: string;
  caveat?: string[];
};

interface SupersedeOptions {
  todoId?: string;
  by?: string;
  text?: string;
}

export function addEditCommands(todo: Command): void {
  action(
    withClaimToken(
      onTodo(todo, "update", "Edit a todo, or write back progress. Bare, write back the result of codex-cli run"),
    )
      .option("--evidence <text>", "validated progress: spends a slot, and leaves the todo open")
      .option(...CAVEAT)
      .option(...CHANGES_CHECKS)
      .option("--text <text>", "new text")
      .option("--detail <text>", "new detail")
      .option("--note <text>", "add a note, which reaches the next attempt")
      .option("--priority <P0..P4>", "new priority")
      .option("--after <ids>", 'wait for these todos instead, as 3,4; repeats; "" for none', repeated)
      .option("--write-scope <glob>", 'the paths that it may change instead; repeats; "" for any', repeated)
      .option("--criterion <ids>", 'the criteria that it serves instead, as C1,C2; repeats; "" for none', repeated)
      .option("--assign <lane>", 'hand it to this lane; "" for any')
      .option("--for-role <role>", 'hand it to this role; "" for any')
      .option("--run <command>", "what a shell lane executes")
      .option("--validate <command>", "the todo's own check")
      .option("--status <status>", "open, blocked, deferred or cancelled"),
    update,
    (result) => ("completed" in result ? writtenBackText(result) : changedText(result, "is updated")),
  );

  for (const [name, change, summary, note, done] of [
    ["retry", retryTodo, "Reopen a blocked todo with fresh attempts", "reaches the next attempt", "is open again"],
    ["cancel", cancelTodo, "Cancel a todo, stop its turn, and block what waits for it", "why", "is cancelled"],
  ] as const) {
    action(
      onTodo(todo, name, summary).option("--note <text>", note),
      async (call: Invocation<{ todoId?: string; note?: string }>) =>
        change(await call.session(), requiredTodoId(call), call.options.note),
      (result) => changedText(result, done),
    );
  }

  action(
    onTodo(todo, "allow", "Let the work that the guard stopped go on as it is"),
    async (call: Invocation<{ todoId?: string }>) => allowTodo(await call.session(), requiredTodoId(call)),
    ({ todo_id, flags }) =>
      lines(
        `${label(todo_id)} is allowed. The next free lane checks it again and delivers it, with no agent.`,
        ...flags.map((flag) => `  ${describeFlag(flag)}`),
      ),
  );

  action(
    onTodo(todo, "supersede", "Cancel a todo, and move what waits for it to a successor")
      .argument("[successor]", "an existing todo's id, or the text of a new one")
      .option("--by <id>", "the successor, if it exists")
      .option("--text <text>", "the successor, if it is new"),
    async (call: Invocation<SupersedeOptions>) => {
      const successor = successorIn(call);
      const result = await supersedeTodo(await call.session(), requiredTodoId(call), successor);
      return { ...result, successor_todo_ids: [result.successor_todo_id] };
    },
    (result) => changedText(result, `is superseded by ${label(result.successor_todo_id)}`),
  );
}

function successorIn({ args: [, given], options }: Invocation<SupersedeOptions>): { id: string } | { text: string } {
  const isId = given !== undefined && /^(#?\d+|todo_\w+)$/.test(given);
  const id = options.by ?? (isId ? given : undefined);
  if (id !== undefined) return { id };
  const text = options.text ?? given;
  if (text !== undefined) return { text };
  throw badInput("bad_usage", "Name the successor.", 'Use --by ID, or --text "…" for a new todo.');
}

async function update(
  call: Invocation<{ todoId?: string; release?: string }>,
): Promise<WrittenBack | Pick<TodoChanged, "todo_id" | "changed">> {
  const {
    evidence,
    claim_token: token,
    changes_checks: changesChecks,
    caveat: caveats,
    todo_id: _,
    ...changes
  } = call.input<UpdateInput>();
  const [session, id] = [await call.session(), todoIdIn(call)];
  const isEdit = Object.values(changes).some((value) => value !== undefined);
  if (isEdit && evidence === undefined && (changesChecks ?? caveats) !== undefined)
    throw badInput(
      "bad_usage",
      `${caveats ? "--caveat" : "--changes-checks"} goes with a report of work.`,
      'Add --evidence "what was done".',
    );
  const edited = isEdit ? await editTodo(session, id, changes, token) : undefined;
  if (call.options.release) {
    const released = await releaseClaim(session, { id, token });
    // What Python LoopX calls a claim is an assignment here, so a person clears both.
    if (isAgent(session.actor) || changes.assign !== undefined) return released;
    const { changed } = await editTodo(session, released.todo_id, { assign: "" });
    return { ...released, changed: changed || released.changed };
  }
  if (edited && evidence === undefined) return edited;
  return writeBack(session, {
    id,
    token,
    evidence,
    changesChecks,
    caveats,
    kind: evidence === undefined ? undefined : "progress",
    signal: call.interrupted(),
  });
}

function changedText({ todo_id, changed }: Pick<TodoChanged, "todo_id" | "changed">, what: string): string {
  return `${label(todo_id)} ${changed ? what : "needed no change"}.`;
}
