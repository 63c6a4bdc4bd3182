// A tree grid that makes elements only for the rows in sight. A row has a `title`, a `note()`, and
// `children` that `childRow` makes rows of. It can `summarise` a column, and tell whether it `holds`
// an open cell. Unless it only folds, `choiceAt` gives the cell to open.

const ROW_HEIGHT = 44;
const SPARE_ROWS = 2;

class Matrix {
  #element = byId("matrix");
  #body = byId("matrix-body");
  #columns = [];
  #groups = [];
  /** The groups, each followed by its children if it is unfolded. */
  #rows = [];
  #drawn = new Map();
  /** `at` counts the row's cells, of which the first is its label. */
  #cursor = { row: 0, at: 0 };
  #openCell = null;

  constructor() {
    this.#element.style.setProperty("--row-height", `${ROW_HEIGHT}px`);
    this.#element.addEventListener("scroll", () => this.#draw(), { passive: true });
    this.#element.addEventListener("keydown", (event) => this.#onKey(event));
    window.addEventListener("resize", () => this.#draw());
  }

  show(heading, groups, columns, isUnfolded) {
    for (const group of groups) group.isUnfolded = isUnfolded;
    this.#groups = groups;
    this.#columns = columns;
    this.#cursor = { row: 0, at: 0 };
    this.#element.style.setProperty("--columns", columns.length);
    this.#element.scrollTop = 0;
    const header = (title, kind, ...lines) =>
      html("div", { role: "columnheader", class: kind, title }, lines);
    fill(
      byId("matrix-head"),
      header(heading, "", html("b", {}, heading)),
      columns
        .map((column) => toolchains[column])
        .map(({ id, family, version }, at) =>
          header(id, this.#edgeAt(at), html("small", {}, family), html("b", {}, version)),
        ),
    );
    this.#layOut();
  }

  /** Marks the cell that the panel shows, and brings its row into sight. Null marks none. */
  select(cell) {
    this.#openCell = cell;
    const holdsCell = (row) => row?.holds(cell);
    if (cell && this.#columns.includes(cell.column)) {
      const isHere = holdsCell(this.#rows[this.#cursor.row]);
      const row = isHere ? this.#cursor.row : this.#rows.findLastIndex(holdsCell);
      if (row >= 0) this.#cursor = { row, at: this.#columns.indexOf(cell.column) + 1 };
      // Only the top of the matrix may be in the window.
      if (row >= 0 && !isHere) this.#element.scrollTop = (row - 2) * ROW_HEIGHT;
    }
    this.#draw();
  }

  /** The class of a column that follows one of another family. */
  #edgeAt(at) {
    const [before, own] = [at - 1, at].map((each) => toolchains[this.#columns[each]]?.family);
    return at > 0 && before !== own ? "new-family" : "";
  }

  #layOut() {
    this.#rows = this.#groups.flatMap((group) =>
      group.isUnfolded ? [group, ...group.children.map(group.childRow)] : group,
    );
    this.#drawn.clear();
    fill(this.#body).style.height = `${this.#rows.length * ROW_HEIGHT}px`;
    this.#element.setAttribute("aria-rowcount", this.#rows.length + 1);
    this.#draw();
  }

  /** Rows that stay in sight are kept, since laying one out costs more than making it. */
  #draw() {
    const top = Math.floor(this.#element.scrollTop / ROW_HEIGHT);
    const start = Math.max(0, top - SPARE_ROWS);
    const end = Math.min(this.#rows.length, top + Math.ceil(window.innerHeight / ROW_HEIGHT));
    for (const [index, element] of this.#drawn) {
      if (index >= start && index < end) continue;
      element.remove();
      this.#drawn.delete(index);
    }
    for (let index = end - 1; index >= start; --index) {
      if (this.#drawn.has(index)) continue;
      this.#drawn.set(index, this.#renderRow(index));
      this.#body.insertBefore(this.#drawn.get(index), this.#drawn.get(index + 1) ?? null);
    }
    this.#markCursorAndOpenCell();
  }

  #markCursorAndOpenCell() {
    byId("cursor")?.removeAttribute("id");
    const cursor = this.#drawn.get(this.#cursor.row)?.children[this.#cursor.at];
    cursor?.setAttribute("id", "cursor");
    this.#element.setAttribute("aria-activedescendant", cursor ? "cursor" : "");

    for (const cell of this.#body.querySelectorAll("[aria-selected]")) cell.ariaSelected = null;
    const at = this.#columns.indexOf(this.#openCell?.column) + 1;
    for (const [index, element] of at > 0 ? this.#drawn : []) {
      if (!this.#rows[index].holds(this.#openCell)) continue;
      element.children[at].ariaSelected = "true";
    }
  }

  #renderRow(index) {
    const row = this.#rows[index];
    const clickAt = (at) => () => {
      this.#cursor = { row: index, at };
      this.#activate();
    };
    const note = row.note();
    const label = html(
      "div",
      { class: "label", role: "rowheader", title: `${row.title}\n${note}`, click: clickAt(0) },
      html(row.isNested ? "span" : "b", {}, row.title),
      html("small", {}, note),
    );
    const cells = this.#columns.map((column, at) => {
      const { tone, text, content } = row.summarise(column);
      const title = `${row.title} on ${toolchains[column].id}: ${text}`;
      return html(
        "div",
        {
          class: `cell ${tone} ${this.#edgeAt(at)}`.trim(),
          role: "gridcell",
          title,
          "aria-label": title,
          click: clickAt(at + 1),
        },
        content,
      );
    });
    const element = html(
      "div",
      {
        class: row.isNested ? "row nested" : "row",
        role: "row",
        "aria-rowindex": index + 2,
        "aria-level": row.isNested ? 2 : 1,
        "aria-expanded": row.children.length > 0 ? row.isUnfolded : undefined,
      },
      label,
      cells,
    );
    element.style.top = `${index * ROW_HEIGHT}px`;
    return element;
  }

  /** A label folds or unfolds its row. A cell opens. */
  #activate() {
    const row = this.#rows[this.#cursor.row];
    if ((this.#cursor.at === 0 || !row.choiceAt) && row.children.length > 0) {
      row.isUnfolded = !row.isUnfolded;
      this.#layOut();
    } else if (this.#columns.length > 0) {
      choose(row.choiceAt(this.#columns[this.#cursor.at - 1], this.#columns));
      // The panel takes room from the page, which may move the cell out of sight.
      this.#scrollToCursor();
    }
  }

  #onKey(event) {
    if (event.altKey || event.metaKey) return;
    const page = Math.floor(this.#element.clientHeight / ROW_HEIGHT) - 1;
    const all = this.#rows.length;
    const move = {
      ArrowUp: [-1, 0],
      ArrowDown: [1, 0],
      ArrowLeft: [0, -1],
      ArrowRight: [0, 1],
      PageUp: [-page, 0],
      PageDown: [page, 0],
      Home: [-all, 0],
      End: [all, 0],
    }[event.key];
    if (move) this.#move(...move);
    else if (event.key === "Enter" || event.key === " ") this.#activate();
    else return;
    event.preventDefault();
  }

  #move(down, right) {
    const clamp = (value, most) => Math.max(0, Math.min(value, most));
    this.#cursor = {
      row: clamp(this.#cursor.row + down, this.#rows.length - 1),
      at: clamp(this.#cursor.at + right, this.#columns.length),
    };
    // An open panel follows the cursor.
    const opens = this.#cursor.at > 0 && this.#rows[this.#cursor.row].choiceAt;
    if (this.#openCell && opens) this.#activate();
    this.#scrollToCursor();
  }

  #scrollToCursor() {
    const top = this.#cursor.row * ROW_HEIGHT;
    const least = top + 2 * ROW_HEIGHT - this.#element.clientHeight;
    this.#element.scrollTop = Math.max(least, Math.min(this.#element.scrollTop, top));
    this.#draw();
    byId("cursor")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }
}
