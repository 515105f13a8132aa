/** While the terminal is lent: lets the person read what a program has printed, before the dashboard covers it. */
export function waitForEnter(): Promise<void> {
  const { stdin, stdout } = process;
  if (!stdin.isTTY) return Promise.resolve();
  stdout.write("\nPress Enter to return to loopx.");
  return new Promise((resolve) => {
    const done = (): void => {
      stdin.off("data", done).off("end", done).setRawMode(false).pause();
      stdout.write("\n");
      resolve();
    };
    stdin.setRawMode(true).on("data", done).on("end", done).resume();
  });
}
