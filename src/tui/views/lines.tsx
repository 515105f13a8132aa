import { Box, type DOMElement, Text } from "ink";
import { createContext, type ReactNode, useContext } from "react";
import { paint } from "../ansi.js";
import { fit, type Line, line, truncate } from "../text.js";

export interface Area {
  width: number;
  height: number;
}

/**
 * Puts blocks of lines together where Ink has placed them. Ink would do that cell by cell, which costs many times as
 * much as all the rest of a frame, and would keep every text that it has measured, and a dashboard runs for days.
 */
export class Canvas {
  private readonly blocks = new Map<DOMElement, Line[]>();

  /** A ref for the box that these lines fill. */
  holding(lines: Line[]): (box: DOMElement) => () => void {
    return (box) => {
      this.blocks.set(box, lines);
      return () => this.blocks.delete(box);
    };
  }

  rows(height: number): Line[] {
    const rows: Line[] = Array.from({ length: height }, () => []);
    const placed = [...this.blocks].map(([box, lines]) => ({ ...positionOf(box), lines }));
    for (const { x, y, lines } of placed.sort((a, b) => a.x - b.x)) {
      for (const [index, each] of lines.slice(0, Math.max(0, height - y)).entries())
        rows[y + index] = x === 0 ? each : line(fit(rows[y + index], x), each);
    }
    return rows;
  }
}

export const CanvasContext = createContext<Canvas | undefined>(undefined);

/** A block of lines that are already laid out, as one Ink node. With no canvas above it, Ink draws it. */
export function Lines({ lines, width, height }: Area & { lines: Line[] }): ReactNode {
  const canvas = useContext(CanvasContext);
  if (height <= 0) return null;
  const shown = lines.slice(0, height).map((each) => truncate(each, width));
  return (
    <Box ref={canvas?.holding(shown)} width={width} height={height} flexShrink={0}>
      {!canvas && <Text>{shown.map((each) => paint(each, { color: true, unicode: true })).join("\n")}</Text>}
    </Box>
  );
}

function positionOf(box: DOMElement | undefined): { x: number; y: number } {
  if (!box?.yogaNode) return { x: 0, y: 0 };
  const { x, y } = positionOf(box.parentNode);
  return { x: x + box.yogaNode.getComputedLeft(), y: y + box.yogaNode.getComputedTop() };
}
