import type { Command } from "commander";
import { addTodoAddCommand } from "./todo-add.js";
import { addClaimCommands } from "./todo-claim.js";
import { addEditCommands } from "./todo-edit.js";
import { addReadCommands } from "./todo-read.js";

export function todoCommand(todo: Command): void {
  addTodoAddCommand(todo);
  addReadCommands(todo);
  addClaimCommands(todo);
  addEditCommands(todo);
}
