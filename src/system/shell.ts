export function isPlainWord(word: string): boolean {
  return /^[\w@%+:,./-]+$/.test(word);
}

/** One word for a POSIX shell, which reads it back exactly. */
export function quote(word: string): string {
  return isPlainWord(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

export function shellLine(argv: string[]): string {
  return argv.map(quote).join(" ");
}

/** The argv that runs a command line which a person wrote. */
export function shellArgv(command: string): string[] {
  return ["/bin/sh", "-c", "--", command];
}
