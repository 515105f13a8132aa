import { expect } from "vitest";
import { eventually, type Sandbox } from "./sandbox.js";

/** A running lane, as a person in its tmux session sees and works it. */
export function laneIn(box: Sandbox, id: string) {
  const row = async () => (await box.loopx("lane", "list")).lanes.find(({ lane_id }) => lane_id === id);
  const pane = () =>
    box.tmux("list-panes", "-a", "-f", `#{==:#{@loopx_lane_id},${id}}`, "-F", "#{pane_id}").split("\n")[0];
  const screen = () => box.tmux("capture-pane", "-p", "-J", "-t", pane());
  const format = (text: string) => box.tmux("display-message", "-p", "-t", pane(), text);
  const press = (...keys: string[]) => box.tmux("send-keys", "-t", pane(), ...keys);
  const sees = (text: string | RegExp) => eventually(() => expect(screen()).toMatch(text));
  const type = async (text: string) => {
    press("-l", text);
    await sees(text.slice(-20));
  };
  return {
    ...{ row, pane, screen, press, sees, type },
    border: () => format("#{E:pane-border-format}"),
    status: () => format("#{E:status-right}"),
    is: (wanted: object) =>
      eventually(async () => {
        const now = await row();
        expect(now, `${JSON.stringify(now)}\n${screen()}`).toMatchObject(wanted);
        return now;
      }),
    /** Codex takes an Enter that follows at once for part of a paste, and End ends the paste. */
    async say(text: string) {
      await type(text);
      press("End", "Enter");
    },
    /** Waits for a todo, and shows this pane if it does not get there. */
    finishes: (todo: number) =>
      eventually(async () => expect(await box.todo(todo), screen()).toMatchObject({ status: "done" })),
  };
}
