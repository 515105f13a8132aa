import { Box } from "ink";
import type { ReactNode } from "react";
import type { Form } from "../dialog.js";
import { dialogHeight } from "../layout.js";
import type { Size } from "../state.js";
import { fit, line, wrap } from "../text.js";
import { bold, dim, good } from "../theme.js";
import { DialogView } from "./dialog.js";
import { Footer } from "./footer.js";
import { LOGO } from "./header.js";
import { Lines } from "./lines.js";

export interface WelcomeProps {
  size: Size;
  folder: string;
  /** The completed steps, each with its answer. */
  answers: [string, string][];
  form: Form;
}

export function Welcome({ size: { columns, rows }, folder, answers, form }: WelcomeProps): ReactNode {
  const width = Math.min(columns, 100);
  const formHeight = dialogHeight(form, width, rows - 2);
  const intro = "This folder has no team yet. Four questions set one up; nothing is written before the last.";
  const before = [
    [],
    ...(answers.length === 0 ? wrap(line(" ", intro), width - 1, 1) : []),
    ...answers.map(([name, answer]) => line(good(" ✓ "), fit(dim(name), 11), answer)),
    [],
  ];
  const beforeHeight = Math.min(before.length, rows - 2 - formHeight);
  const isOnLanes = form.fields[0]?.choices !== undefined;
  const hints = [
    { key: "Enter", word: form.verb },
    ...(form.fields.length > 1 ? [{ key: "↑↓", word: isOnLanes ? "next agent" : "next field" }] : []),
    ...(form.fields[form.focus]?.choices ? [{ key: "←→", word: isOnLanes ? "how many" : "choose" }] : []),
    { key: "Esc", word: answers.length > 0 ? "back" : "quit" },
  ];
  return (
    <Box flexDirection="column" width={columns} height={rows}>
      <Lines width={columns} height={1} lines={[line(LOGO, " ", bold("Set up "), folder)]} />
      <Lines width={width} height={beforeHeight} lines={before} />
      <DialogView dialog={form} width={width} height={formHeight} />
      <Footer hints={hints} width={width} height={1} />
    </Box>
  );
}
