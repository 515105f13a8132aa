// Draws what a headless terminal shows as a PNG, through rsvg-convert. Lines and blocks are shapes, so they join in any font.
import { execFileSync } from "node:child_process";

const CELL = { width: 9, height: 19 };
const MARGIN = 14;
const FONT = 'font-family="DejaVu Sans Mono, Menlo, monospace" font-size="15"';

export const THEMES = {
  dark: {
    ground: "#15171e",
    text: "#d5d8e2",
    palette: ["#30343f", "#f0717d", "#93cf7b", "#e8bd6d", "#74a7f7", "#c792ea", "#62c6d9", "#d5d8e2"],
  },
  light: {
    ground: "#ffffff",
    text: "#24292f",
    palette: ["#24292f", "#cf222e", "#1a7f37", "#9a6700", "#0969da", "#8250df", "#1b7c83", "#6e7781"],
  },
};

/** Paths within one cell, where 0 is the left or top edge and 1 the right or bottom. */
const STROKES = {
  "─": "M0 .5H1",
  "│": "M.5 0V1",
  "┃": "M.42 0V1M.5 0V1M.58 0V1",
  "━": "M0 .46H1M0 .5H1M0 .54H1",
  "╭": "M.5 1V.74Q.5 .5 1 .5",
  "╮": "M.5 1V.74Q.5 .5 0 .5",
  "╰": "M.5 0V.26Q.5 .5 1 .5",
  "╯": "M.5 0V.26Q.5 .5 0 .5",
  "┬": "M0 .5H1M.5 .5V1",
  "┴": "M0 .5H1M.5 .5V0",
  "┤": "M.5 0V1M0 .5H.5",
};
const SHADES = { "░": 0.3, "▒": 0.6 };

export function savePng(svg, path) {
  execFileSync("rsvg-convert", ["--zoom", "1.5", "--output", path], { input: svg });
}

export function svgOf(terminal, theme = THEMES.dark) {
  const [grounds, marks] = [[], []];
  for (let row = 0; row < terminal.rows; row++) {
    const line = terminal.buffer.active.getLine(terminal.buffer.active.baseY + row);
    for (let column = 0; column < terminal.cols; column++) {
      const cell = line.getCell(column);
      const [x, y] = [MARGIN + column * CELL.width, MARGIN + row * CELL.height];
      const own = [
        cell.isFgDefault() ? theme.text : colorOf(cell.getFgColor(), cell.isFgRGB(), theme),
        cell.isBgDefault() ? theme.ground : colorOf(cell.getBgColor(), cell.isBgRGB(), theme),
      ];
      const [ink, ground] = cell.isInverse() ? own.reverse() : own;
      if (ground !== theme.ground) grounds.push(block(x, y, 1, ground, 1));
      if (cell.getChars().trim()) marks.push(mark(cell, x, y, ink));
    }
  }
  const [width, height] = [terminal.cols * CELL.width + 2 * MARGIN, terminal.rows * CELL.height + 2 * MARGIN];
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" ${FONT}>
<rect width="100%" height="100%" rx="8" fill="${theme.ground}"/>${grounds.join("")}${marks.join("")}</svg>`;
}

function mark(cell, x, y, color) {
  const character = cell.getChars();
  const opacity = cell.isDim() ? 0.55 : 1;
  const eighths = "▁▂▃▄▅▆▇█".indexOf(character) + 1;
  if (eighths || SHADES[character]) return block(x, y, eighths / 8 || 1, color, opacity * (SHADES[character] ?? 1));
  if (STROKES[character]) {
    const placed = STROKES[character].replace(
      /([MQ]|(?<=\d) )([\d.]+) ([\d.]+)|H([\d.]+)|V([\d.]+)/g,
      (_, lead, a, b, h, v) => {
        const [across, down] = [x + (a ?? h) * CELL.width, y + (b ?? v) * CELL.height];
        if (lead) return `${lead}${across} ${down}`;
        return h ? `H${across}` : `V${down}`;
      },
    );
    return `<path d="${placed}" fill="none" stroke="${color}" stroke-width="1.2" opacity="${opacity}"/>`;
  }
  const text = character.replace(/[<>&]/g, (unsafe) => `&#${unsafe.charCodeAt(0)};`);
  return `<text x="${x}" y="${y + 14.5}" fill="${color}" opacity="${opacity}"${cell.isBold() ? ' font-weight="bold"' : ""}>${text}</text>`;
}

function block(x, y, share, color, opacity) {
  const place = `x="${x}" y="${y + CELL.height * (1 - share)}" width="${CELL.width}" height="${CELL.height * share}"`;
  return `<rect ${place} fill="${color}" opacity="${opacity}" shape-rendering="crispEdges"/>`;
}

function colorOf(number, isRgb, theme) {
  if (isRgb) return `#${number.toString(16).padStart(6, "0")}`;
  if (number < 16) return theme.palette[number % 8];
  if (number >= 232) return `rgb(${Array(3).fill(8 + (number - 232) * 10)})`;
  return `rgb(${[36, 6, 1].map((unit) => Math.floor((number - 16) / unit) % 6).map((level) => level && 55 + level * 40)})`;
}
