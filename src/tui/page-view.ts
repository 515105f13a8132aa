import type { Line } from "./text.js";
import type { Tone } from "./theme.js";
import type { Area } from "./views/lines.js";

export interface Frame extends Area {
  title: string;
  /** At the right end of the top border. */
  note?: Line;
  /** The colour of its border while it has the focus. */
  tone?: Tone;
}

/** A page with a cursor and panels of its own. Its code is loaded when it is first opened. */
export interface PageView {
  draw(frame: Frame): Line[];
  moved(steps: number, area: Area): PageView;
  paged(direction: number, area: Area): PageView;
  clicked(x: number, y: number, area: Area): PageView;
  /** The wheel, where it does not just move the cursor. */
  scrolled?(steps: number, x: number, y: number, area: Area): PageView;
  /** What Esc leaves, if it has something to clear before the page closes. */
  escaped?(): PageView | undefined;
}
