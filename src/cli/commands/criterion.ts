import { type Command, Option } from "commander";
import { addCriterion, type CriterionInput, editCriterion, removeCriterion } from "../../control/criteria/edit.js";
import { giveVerdict, type VerdictGiven } from "../../control/criteria/verdict.js";
import { listCriteria } from "../../control/criteria/view.js";
import { criterionLabel } from "../../kernel/criteria.js";
import { badInput } from "../../kernel/errors.js";
import { label } from "../../kernel/state/todo.js";
import { action, type Invocation } from "../action.js";
import { criteriaText } from "../criteria-text.js";

const ID = "the criterion: 3, C3 or criterion_3";

export default function criterionCommand(criterion: Command): void {
  action(
    criterion
      .command("add")
      .description("Say what must be true in the end. It is judged when no todo is left")
      .argument("<text>", "what a user could see to be true")
      .option("--check <command>", "exits 0 when it is met. With none, a fresh agent tries the product"),
    async ({ session, args: [text = ""], options }: Invocation<{ check?: string }>) =>
      addCriterion(await session(), { text, check: options.check }),
    ({ criterion_id, added, draft }) =>
      `${added ? "Added" : "That is there already, as"} ${criterionLabel(criterion_id)}${draft ? ", in the draft of the plan" : ""}.`,
  );

  action(
    criterion.command("list").description("List the criteria, with their verdicts and evidence"),
    async ({ session }) => listCriteria(await session()),
    criteriaText,
  );

  action(
    criterion
      .command("edit")
      .description("Reword a criterion, or change its command. It is judged afresh")
      .argument("<id>", ID)
      .option("--text <text>", "what must be true")
      .option("--check <command>", 'its command; "" leaves it to an agent'),
    async ({ session, args: [id = ""], options: { text, check } }: Invocation<Partial<CriterionInput>>) => {
      if ((text ?? check) === undefined) throw badInput("bad_usage", "Say what to change.", "Give --text or --check.");
      return editCriterion(await session(), id, { text, check });
    },
    ({ criterion_id, changed }) => `${criterionLabel(criterion_id)} is ${changed ? "changed" : "as it was"}.`,
  );

  action(
    criterion
      .command("verdict")
      .description("Judge a criterion, in an acceptance turn or as a person. What fails becomes a todo")
      .argument("<id>", ID)
      .addOption(new Option("--pass", "it is met. A person's pass stands, whatever lands later").conflicts("fail"))
      .option("--fail", "it is not met")
      .option("--evidence <text>", "what you ran, and what you saw"),
    async ({ session, args: [id = ""], options }: Invocation<{ pass?: true; fail?: true; evidence?: string }>) => {
      const { pass = false, fail, evidence } = options;
      if (!pass && !fail) throw badInput("bad_usage", "Give the verdict.", "Add --pass or --fail.");
      if (evidence === undefined)
        throw badInput(
          "evidence_required",
          "A verdict needs evidence.",
          'Add --evidence "what you ran, and what you saw".',
        );
      return giveVerdict(await session(), { id, met: pass, evidence });
    },
    verdictText,
  );

  action(
    criterion.command("remove").description("Stop asking for it").argument("<id>", ID),
    async ({ session, args: [id = ""] }) => removeCriterion(await session(), id),
    ({ criterion_id }) => `Removed ${criterionLabel(criterion_id)}.`,
  );
}

function verdictText({ criterion_id, state, applied, remaining, todo_id }: VerdictGiven): string {
  const said = `${criterionLabel(criterion_id)} is ${state === "met" ? "met" : "not met"}.`;
  if (applied) return todo_id ? `${said} ${label(todo_id)} is to meet it.` : said;
  return `${said} ${remaining.length > 0 ? `Still to judge: ${remaining.map(criterionLabel).join(", ")}` : "That was the last; end your turn."}`;
}
