import type { Command } from "commander";
import { addCreateCommands } from "./todo-add.js";
import { addClaimCommands } from "./todo-claim.js";
import { addEditCommands } from "./todo-edit.js";
import { addFeedbackCommands } from "./todo-feedback.js";
import { addReadCommands } from "./todo-read.js";
import { addRevertCommand } from "./todo-revert.js";

export default function todoCommand(todo: Command): void {
  addCreateCommands(todo);
  addReadCommands(todo);
  addClaimCommands(todo);
  addEditCommands(todo);
  addFeedbackCommands(todo);
  addRevertCommand(todo);
}
