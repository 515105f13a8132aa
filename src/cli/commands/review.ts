import type { Command } from "commander";

export default function reviewCommand(_command: Command): void {}
