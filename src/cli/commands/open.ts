import type { Command } from "commander";

export default function openCommand(_command: Command): void {}
