import type { Sandbox } from "../support/sandbox.js";

export function sessions(box: Sandbox): string[] {
  return box.tmux("list-sessions", "-F", "#{session_name}").split("\n");
}

/** The panes of lanes, by lane id. */
export function lanePanes(box: Sandbox) {
  const format = "#{@loopx_lane_id} #{pane_id} #{window_id} #{pane_dead} #{pane_width} #{pane_height}";
  return box
    .tmux("list-panes", "-a", "-F", format)
    .split("\n")
    .map((line) => line.split(" "))
    .filter(([laneId]) => laneId)
    .map(([laneId, id, window, dead, width, height]) => ({
      laneId,
      id,
      window,
      dead: dead === "1",
      width: Number(width),
      height: Number(height),
    }))
    .sort((a, b) => a.laneId.localeCompare(b.laneId, "en", { numeric: true }));
}
