import type { Command } from "commander";

export function addRevertCommand(_todo: Command): void {}
