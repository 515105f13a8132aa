import { fit, type Line, line } from "../text.js";
import { dim } from "../theme.js";

export const LABEL_WIDTH = 11;

export function labelled(name: string, lines: Line[]): Line[] {
  return lines.map((each, index) => line(fit(dim(index === 0 && name), LABEL_WIDTH), each));
}

/** With an empty line between those that are not empty. */
export function sectioned(sections: Line[][]): Line[] {
  return sections
    .filter((section) => section.length > 0)
    .flatMap((section, index) => (index > 0 ? [[], ...section] : section));
}
