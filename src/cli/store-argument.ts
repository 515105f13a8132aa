export const STORE_HELP = "sqlite, or postgres://USER@HOST/DATABASE[?schema=NAME&sslmode=MODE]";

/** Takes a URL from the command line, and hides that line from `ps` in case it has a password. */
export function storeArgument(value: string): string {
  process.title = "loopx";
  return value;
}

export function passwordNotice(file: string | null): string | false {
  return file !== null && `\nThe password is kept outside the project, where only you can read it: ${file}`;
}
