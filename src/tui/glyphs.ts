/** Every symbol that the dashboard draws, each one cell wide, and what stands for it where the locale is not UTF-8. */
const STAND_INS: [symbols: string, ascii: string][] = [
  ["╭╮╰╯┬┴├┤┼┌┐└┘", "+++++++++++++"],
  ["─│┃━═", "-|##="],
  ["█▒░▁▂▃▄▅▆▇", "#=._..::||"],
  ["●◐○◌◷■‖▲✓✗≈", "*%o:@#=!vx~"],
  ["›·…→←↑↓⏎−–—•", ">-~><^v$---*"],
  ["▶±★⚑◆↺↗", ">+PFC<^"],
  ["‘’“”", "''\"\""],
];

export const ASCII_FOR = new Map(
  STAND_INS.flatMap(([symbols, ascii]) => [...symbols].map((symbol, index) => [symbol, ascii.charAt(index)])),
);

/** Finds a character whose width has to be looked up. */
export const UNUSUAL = new RegExp(`[^ -~${[...ASCII_FOR.keys()].join("")}]`);
