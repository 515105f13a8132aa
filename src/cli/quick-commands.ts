/** The commands in the quick bundle. Each has a file of the same name in `commands/`. */
export const QUICK_COMMANDS = ["status", "todo", "gate", "quota"];
