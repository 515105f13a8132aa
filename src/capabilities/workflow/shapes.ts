import * as z from "zod/mini";

export const filled = z.string().check(z.trim(), z.minLength(1));

export const chain = z.object({
  /** False if all of it was on the board already. */
  added: z.boolean(),
  todos: z.array(z.object({ todo_id: z.string(), text: z.string() })),
  /** What a person must do before it can move. */
  advice: z.array(z.string()),
});
export type Chain = z.output<typeof chain>;

/** What an approval leads to: a pull request, a local branch, or a landing on the integration branch. */
export const publishMode = z.enum(["pr", "branch", "land"]);
export type PublishMode = z.output<typeof publishMode>;
