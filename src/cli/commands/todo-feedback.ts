import type { Command } from "commander";

export function addFeedbackCommands(_todo: Command): void {}
