import type { Command } from "commander";
import { addCriterion, type CriterionInput, editCriterion, removeCriterion } from "../../control/criteria/edit.js";
import { listCriteria } from "../../control/criteria/view.js";
import { criterionLabel } from "../../kernel/criteria.js";
import { badInput } from "../../kernel/errors.js";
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
    criterion.command("remove").description("Stop asking for it").argument("<id>", ID),
    async ({ session, args: [id = ""] }) => removeCriterion(await session(), id),
    ({ criterion_id }) => `Removed ${criterionLabel(criterion_id)}.`,
  );
}
