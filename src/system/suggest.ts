import { closest, distance } from "fastest-levenshtein";

/** A hint for a name that is not in `valid`: the nearest match, or else the list. */
export function suggest(given: string, valid: readonly string[]): string {
  const meant = nearest(given, valid);
  return meant ? `Did you mean "${meant}"?` : `Use one of: ${valid.slice(0, 30).join(", ")}.`;
}

/** The valid name that `given` is likely a typo for. */
export function nearest(given: string, valid: readonly string[]): string | undefined {
  const lowered = given.toLowerCase().slice(0, 100);
  const swapped = valid.find((name) => hasSameLetters(name, lowered));
  const best = swapped ?? (valid.length > 0 ? closest(lowered, valid) : undefined);
  if (best && distance(lowered, best.toLowerCase()) <= Math.max(2, best.length / 3)) return best;
  return lowered.length > 2 ? valid.find((name) => name.startsWith(lowered) || lowered.startsWith(name)) : undefined;
}

/** Two swapped letters count as two edits, but are the most likely typo. */
export function hasSameLetters(a: string, b: string): boolean {
  return a.length === b.length && [...a].sort().join("") === [...b].sort().join("");
}
