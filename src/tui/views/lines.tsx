import { Box, Transform } from "ink";
import { createContext, type ReactNode, useContext } from "react";
import { type Look, paint } from "../ansi.js";
import { type Line, truncate } from "../text.js";

export const LookContext = createContext<Look>({ color: true, unicode: true });

export interface Area {
  width: number;
  height: number;
}

/**
 * A block of lines that are already laid out, as one Ink node. They go in through a transform, because Ink keeps the
 * size of every text that it has ever measured, and a dashboard shows new text for days.
 */
export function Lines({ lines, width, height }: Area & { lines: Line[] }): ReactNode {
  const look = useContext(LookContext);
  if (height <= 0) return null;
  return (
    <Box width={width} height={height} flexShrink={0}>
      <Transform transform={(_, row) => paint(truncate(lines[row], width), look)}>
        {Array(height).fill(".").join("\n")}
      </Transform>
    </Box>
  );
}
