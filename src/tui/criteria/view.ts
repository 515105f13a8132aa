import type { ServedCriterion } from "../../control/criteria/outcome.js";
import { criterionLabel, describeMet } from "../../kernel/criteria.js";
import { oneLine } from "../../kernel/text.js";
import type { Frame, PageView } from "../page-view.js";
import { fit, type Line, line, spread } from "../text.js";
import { dim, good, selected } from "../theme.js";
import type { Area } from "../views/lines.js";
import { splitArea, withDetail } from "../views/list-and-detail.js";
import { advice, inside, panelLines, topFor } from "../views/panel.js";
import { criterionDetail, criterionMark, criterionRemark } from "./detail.js";

const EMPTY =
  "This goal has no criteria, so it is done when its todos are. A criterion says what must be true in the end, and is judged once no todo is left. {n} adds one.";

/** The criteria, and the selected one in full. It never changes. */
export class CriteriaView implements PageView {
  readonly cursor: number;

  constructor(
    readonly criteria: ServedCriterion[],
    cursor = 0,
    private readonly detailTop = 0,
  ) {
    this.cursor = Math.max(0, Math.min(cursor, criteria.length - 1));
  }

  get selected(): ServedCriterion | undefined {
    return this.criteria[this.cursor];
  }

  /** The cursor stays on its criterion, unless `id` names another. */
  updated(criteria: ServedCriterion[], id = this.selected?.criterion_id): CriteriaView {
    const index = criteria.findIndex(({ criterion_id }) => criterion_id === id);
    const isSame = index >= 0 && id === this.selected?.criterion_id;
    return new CriteriaView(criteria, index < 0 ? this.cursor : index, isSame ? this.detailTop : 0);
  }

  moved(steps: number): CriteriaView {
    return new CriteriaView(this.criteria, this.cursor + steps);
  }

  paged(direction: number, area: Area): CriteriaView {
    return this.moved(direction * Math.max(1, this.split(area).list.height - 3));
  }

  detailScrolled(steps: number, area: Area): CriteriaView {
    const { lines, top, height } = this.detail(area);
    return new CriteriaView(this.criteria, this.cursor, Math.max(0, Math.min(top + steps, lines.length - height)));
  }

  scrolled(steps: number, x: number, y: number, area: Area): CriteriaView {
    const { list } = this.split(area);
    return x < list.width && y < list.height ? this.moved(steps) : this.detailScrolled(3 * steps, area);
  }

  clicked(x: number, y: number, area: Area): CriteriaView {
    const { list } = this.split(area);
    const index = this.top(list) + y - 1;
    const isRow = x < list.width && y > 0 && y < list.height - 1 && index < this.criteria.length;
    return isRow ? this.moved(index - this.cursor) : this;
  }

  draw({ title, tone, ...area }: Frame): Line[] {
    if (!this.selected) return panelLines({ ...area, title, tone, lines: advice(EMPTY, area.width - 4) });
    const { list, detail } = this.split(area);
    const top = this.top(list);
    const approved = this.criteria.filter(({ draft }) => !draft);
    const count = { total: approved.length, met: approved.filter(({ state }) => state === "met").length };
    const listLines = panelLines({
      ...list,
      title,
      note: count.total > 0 && (count.met === count.total ? good : dim)(describeMet(count)),
      tone,
      flush: true,
      lines: this.criteria.slice(top, top + list.height - 2).map((each) => this.row(each, list.width - 2)),
      scroll: { top, total: this.criteria.length },
    });
    return withDetail(
      listLines,
      { whole: area, detail },
      criterionLabel(this.selected.criterion_id),
      this.detail(area),
    );
  }

  private split(area: Area): { list: Area; detail: Area } {
    return splitArea(area, this.criteria.length, 0.45);
  }

  private top({ height }: Area): number {
    return topFor(this.cursor, this.criteria.length, height - 2);
  }

  private row(criterion: ServedCriterion, width: number): Line {
    const { glyph, tone } = criterionMark(criterion);
    const isSelected = criterion === this.selected;
    const name = dim(fit(criterionLabel(criterion.criterion_id), 4));
    const start = line(isSelected ? "›" : " ", tone(glyph), " ", name, oneLine(criterion.text));
    const whole = spread(start, line(" ", tone(criterionRemark(criterion))), width - 1);
    return isSelected ? selected(fit(whole, width)) : whole;
  }

  private detail(area: Area): { lines: Line[]; top: number; height: number } {
    const { width, height } = inside(this.split(area).detail);
    const lines = this.selected ? criterionDetail(this.selected, width) : [];
    return { lines, height, top: Math.max(0, Math.min(this.detailTop, lines.length - height)) };
  }
}
