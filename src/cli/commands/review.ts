import { type Command, Option } from "commander";
import { badInput } from "../../kernel/errors.js";
import { label } from "../../kernel/state/todo.js";
import { listOf } from "../../kernel/text.js";
import { markReviewed, reviewOne, reviewWork } from "../../review/list.js";
import { action, type Invocation } from "../action.js";
import { reviewText, todoReviewText } from "../review-text.js";
import { proseWidth } from "../wrap.js";

interface ReviewOptions {
  mark?: boolean;
  unmark?: boolean;
  all?: boolean;
}

export default function reviewCommand(command: Command): void {
  action(
    command
      .argument("[ids...]", "a todo to show in full, or those to mark")
      .addOption(new Option("--mark", "mark them as reviewed, until more of their work lands").conflicts("unmark"))
      .option("--unmark", "take that mark off")
      .addOption(new Option("--all", "show every todo in full").conflicts(["mark", "unmark"])),
    async ({ session, args, options: { mark = false, unmark } }: Invocation<ReviewOptions>) => {
      const ids = args.filter((id) => id !== undefined);
      const [id] = ids;
      if (mark || unmark) {
        if (id === undefined)
          throw badInput("todo_required", "Name the todos to mark.", "For example: loopx review 14 15 --mark");
        return { ...(await markReviewed(await session(), ids, mark)), reviewed: mark };
      }
      if (ids.length > 1)
        throw badInput("bad_usage", "It shows one todo at a time.", "Name one, or see them all with --all.");
      return id === undefined ? reviewWork(await session()) : reviewOne(await session(), id);
    },
    (result) => {
      if ("todos" in result) return reviewText(result, proseWidth(), command.opts<ReviewOptions>().all);
      if ("todo_id" in result) return todoReviewText(result, proseWidth());
      return `Marked ${listOf(result.todo_ids.map(label), 10)} as ${result.reviewed ? "" : "not "}reviewed.`;
    },
  );
}
