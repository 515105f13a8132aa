export const STYLE = `
:root { color-scheme: light dark;
  --page: #f5f6f8; --card: #fff; --well: #f0f2f5; --line: #e0e3e8; --text: #1a1f27; --dim: #5d6675; --on-bar: #fff;
  --good: #1a7f55; --bad: #cf3a3a; --warn: #96600a; --warn-well: #fff8e8; --busy: #3569d6; --idle: #737d8c; }
@media (prefers-color-scheme: dark) { :root {
  --page: #0e1116; --card: #161b22; --well: #1f252e; --line: #2b323d; --text: #e4e8ee; --dim: #97a1b0; --on-bar: #0e1116;
  --good: #45b885; --bad: #f07575; --warn: #e6b04f; --warn-well: #221e14; --busy: #6c9bf5; --idle: #7d8796; } }
* { box-sizing: border-box; margin: 0; min-width: 0; }
body { max-width: 1180px; margin: auto; padding: 36px 24px; display: grid; gap: 16px; background: var(--page);
  color: var(--text); font: 14px/1.5 system-ui, -apple-system, "Segoe UI", sans-serif; overflow-wrap: anywhere; }
header { margin-bottom: 6px; }
h1 { font-size: 26px; line-height: 1.25; letter-spacing: -.015em; margin-top: 2px; }
h2 { display: flex; flex-wrap: wrap; gap: 2px 16px; justify-content: space-between; align-items: baseline;
  font-size: 15px; margin-bottom: 12px; }
h3 { font-size: 13px; margin-bottom: 8px; }
small, .dim, footer { color: var(--dim); font-size: 13px; font-weight: 400; }
footer { text-align: center; margin-top: 8px; }
code, pre { font: 12px/1.5 ui-monospace, SFMono-Regular, Menlo, Consolas, monospace; }
code { background: var(--well); padding: 2px 6px; border-radius: 5px; }
pre { background: var(--well); padding: 8px 10px; border-radius: 6px; margin-top: 6px; white-space: pre-wrap; }
summary { cursor: pointer; color: var(--dim); font-size: 13px; width: fit-content; }
.card { background: var(--card); border: 1px solid var(--line); border-radius: 10px; padding: 16px 18px; }
.attention { background: var(--warn-well); border-color: color-mix(in srgb, var(--warn) 40%, transparent); }
.attention code { background: var(--card); user-select: all; }
.figures, .board { display: grid; gap: 16px; grid-template-columns: repeat(4, 1fr); }
.figures strong { display: block; font-size: 28px; line-height: 1.3; font-variant-numeric: tabular-nums; }
.pair { display: grid; gap: 16px; grid-template-columns: 1fr 1fr; }
.good { color: var(--good); } .bad { color: var(--bad); } .warn { color: var(--warn); }
ul { list-style: none; padding: 0; }
.rows li { display: grid; grid-template-columns: 3em 1fr auto; gap: 0 8px; align-items: baseline; padding: 8px 0;
  border-top: 1px solid color-mix(in srgb, var(--text) 9%, transparent); }
.rows li:last-child { padding-bottom: 0; }
.rows + details > summary { margin: 12px 0 0; }
.id { color: var(--dim); font-variant-numeric: tabular-nums; white-space: nowrap; }
a { color: inherit; text-decoration-color: color-mix(in srgb, currentColor 35%, transparent); text-underline-offset: 2px; }
li:target { background: var(--well); }
.work { display: grid; gap: 4px; padding-bottom: 4px; } .work .title { font-weight: 600; }
blockquote, .verdict { white-space: pre-wrap; max-width: 100ch; }
blockquote { border-left: 2px solid var(--line); padding-left: 10px; }
mark { color: inherit; background: color-mix(in srgb, var(--warn) 22%, transparent); border-radius: 3px; }
.diff { padding: 0 0 6px; overflow: hidden; tab-size: 4; } .diff span { display: block; padding: 0 10px; }
.diff .file { font-weight: 600; background: var(--line); padding-block: 4px; } .diff .hunk { color: var(--dim); }
.added { background: color-mix(in srgb, var(--good) 16%, transparent); }
.removed { background: color-mix(in srgb, var(--bad) 16%, transparent); }
.board + details { margin-top: 8px; }
.board { gap: 12px; }
.board li { background: var(--well); border-radius: 7px; padding: 7px 10px; margin-bottom: 6px; font-size: 13px; }
.board li p { overflow: hidden; display: -webkit-box; -webkit-box-orient: vertical; -webkit-line-clamp: 2; }
.board li p.dim { font-size: 12px; -webkit-line-clamp: 1; }
i { font-style: normal; }
i.accepted { background: var(--good); } i.failed { background: var(--bad); } i.stopped { background: var(--idle); }
i.running, i.spent, .share i { background: var(--busy); }
i.failed { background-image: repeating-linear-gradient(135deg, transparent 0 4px, #ffffff30 4px 6px); }
.legend { display: flex; flex-wrap: wrap; gap: 0 14px; }
.legend i { display: inline-block; width: 10px; height: 10px; border-radius: 3px; margin-right: 5px; }
.timeline { display: grid; grid-template-columns: fit-content(25%) 1fr; gap: 6px 12px; align-items: center; }
.name { font-size: 13px; overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.track { position: relative; height: 26px; background: var(--well); border-radius: 5px; overflow: hidden; }
.track i { position: absolute; inset-block: 3px; min-width: 3px; border-radius: 3px; container-type: inline-size;
  box-shadow: -1px 0 var(--well); }
.track b { display: none; color: var(--on-bar); font-size: 11px; line-height: 20px; text-align: center; white-space: nowrap; }
@container (min-width: 30px) { .track b { display: block; } }
.ticks { position: relative; height: 20px; color: var(--dim); font-size: 11px; }
.ticks span { position: absolute; padding: 3px 0 0 4px; border-left: 1px solid var(--line); white-space: nowrap; }
.columns { display: flex; height: 120px; border-bottom: 1px solid var(--line); }
.columns div { flex: 1; display: flex; flex-direction: column-reverse; padding: 0 1px; }
.columns i:last-child { border-radius: 3px 3px 0 0; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 7px 0 7px 20px; text-align: right; white-space: nowrap; }
th:first-child { padding-left: 0; text-align: left; font-weight: 400; }
thead th { color: var(--dim); font-size: 12px; font-weight: 400; padding-top: 0; }
tbody tr { border-top: 1px solid var(--line); }
.share { width: 55%; } .share i { display: block; height: 10px; border-radius: 3px; }
@media (max-width: 760px) {
  body { padding: 20px 12px; gap: 12px; } h1 { font-size: 21px; } .card { padding: 14px; }
  .figures, .board { grid-template-columns: 1fr 1fr; gap: 12px; } .pair { grid-template-columns: 1fr; gap: 12px; }
  .rows li { grid-template-columns: 2.6em 1fr; } .rows li > :nth-child(3) { grid-column: 2; justify-self: start; margin-top: 3px; }
  .wide, .timeline .ticks span:nth-child(even) { display: none; }
  th:first-child { white-space: normal; }
}`;
