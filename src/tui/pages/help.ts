import { activeBindings, type KeyTable, labelOf, type Scope } from "../bindings.js";
import type { Dashboard } from "../dashboard.js";
import type { Menu } from "../dialog.js";
import { type Content, viewOf } from "../state.js";
import { fit, type Line, line, widthOf, wrap } from "../text.js";
import { accent, badge, bold, type Mark, TODO_MARKS, WORKER_MARKS } from "../theme.js";

const COLUMN_WIDTH = 38;

export function openHelp(dashboard: Dashboard, table: KeyTable): void {
  const { page } = dashboard.state;
  if (page?.kind === "help") dashboard.set({ page: page.back });
  else {
    const content = helpContent(page && viewOf(page) ? ownFirst(table, page.kind) : table);
    dashboard.set({ page: { kind: "help", title: "Help", content, top: 0, back: page } });
  }
}

function ownFirst(table: KeyTable, scope: Scope): KeyTable {
  const isOwn = ({ bindings }: KeyTable[number]): boolean => bindings.some(({ scopes }) => scopes.includes(scope));
  return [...table.filter(isOwn), ...table.filter((group) => !isOwn(group))];
}

/** Every command of the boards, whichever panel has the focus, by name. */
export function openPalette(dashboard: Dashboard, table: KeyTable): Menu {
  // In a review or a diff, its own commands come first and act on what it shows.
  const own = viewOf(dashboard.state.page) ? activeBindings(table, dashboard.state) : [];
  const onBoards = { ...dashboard.state, page: undefined, inbox: undefined };
  const here = activeBindings(table, onBoards);
  const otherFocus = onBoards.focus === "todos" ? "lanes" : "todos";
  const bindings = new Set([...own, ...here, ...activeBindings(table, { ...onBoards, focus: otherFocus })]);
  const items = [...bindings]
    .filter(({ keyOnly }) => !keyOnly)
    .map((binding) => ({
      label: binding.title,
      key: labelOf(binding),
      whyNot: binding.whyNot?.(own.includes(binding) ? dashboard.state : onBoards),
      run: () => {
        if (!own.includes(binding))
          dashboard.set({ page: undefined, inbox: undefined, ...(!here.includes(binding) && { focus: otherFocus }) });
        return binding.run(dashboard, binding.keys[0] ?? "");
      },
    }));
  return { kind: "menu", title: "Commands", items, index: 0, query: "" };
}

function helpContent(table: KeyTable): Content {
  return (width) => {
    const count = Math.max(1, Math.min(3, Math.floor(width / COLUMN_WIDTH)));
    const each = Math.floor(width / count);
    const blocks = [
      ...table.map(({ title, bindings }) => {
        const keyWidth = Math.max(7, ...bindings.map((binding) => widthOf(labelOf(binding)))) + 2;
        const rows = bindings.flatMap((binding) =>
          wrap(line(accent(labelOf(binding).padEnd(keyWidth - 2)), "  ", binding.title), each - 1, keyWidth),
        );
        return [bold(title), ...rows];
      }),
      [bold("A lane is"), ...legend(Object.values(WORKER_MARKS), each)],
      [
        bold("A todo is"),
        ...legend(Object.values(TODO_MARKS), each),
        ...wrap("Proven: its checks fail without it.", each - 1),
        ...wrap("Flagged: open it, and have a look.", each - 1),
      ],
    ];
    return inColumns(blocks, count, each);
  };
}

function legend(marks: Mark[], width: number): Line[] {
  const size = Math.max(...marks.map((mark) => widthOf(badge(mark)))) + 2;
  const across = Math.max(1, Math.floor(width / size));
  return Array.from({ length: Math.ceil(marks.length / across) }, (_, row) =>
    line(...marks.slice(row * across, (row + 1) * across).map((mark) => fit(badge(mark), size))),
  );
}

/** Blocks of lines, down one column and then the next, with the columns about equally long. */
function inColumns(blocks: Line[][], count: number, width: number): Line[] {
  const total = blocks.reduce((sum, block) => sum + block.length + 1, 0);
  const columns: Line[][] = Array.from({ length: count }, () => []);
  let before = 0;
  for (const block of blocks) {
    columns[Math.floor(((before + block.length / 2) / total) * count)]?.push(...block, []);
    before += block.length + 1;
  }
  const height = Math.max(...columns.map((column) => column.length)) - 1;
  return Array.from({ length: height }, (_, row) => line(...columns.map((column) => fit(column[row], width))));
}
